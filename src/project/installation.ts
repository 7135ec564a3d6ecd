// The command that installs what a check needs.

import { shellLine } from "../output/shell.ts";
import type { Step } from "./commands/steps.ts";
import { toolOf } from "./commands/tools.ts";
import type { Installer } from "./ecosystem.ts";
import { ECOSYSTEMS } from "./ecosystems/index.ts";
import type { Folder } from "./folder.ts";

export interface Installation extends Pick<Installer, "isMissing" | "programs" | "explains"> {
  /** A shell line for the top of the checkout. */
  line: string;
}

/** That of the projects in which a check's steps run. Of several, the first that has nothing installed. */
export function installationOf(cmd: string[], start: Folder, steps: Step[]): Installation | undefined {
  const languages = steps.map((step) => toolOf(step)?.language);
  const isScript = (name: string): boolean =>
    name === "npm" && steps.some(({ via }) => via.some((one) => /^(?:p?np[mx]|yarn|bunx?)$/.test(String(one))));
  const used = ECOSYSTEMS.filter(({ name, language }) => (language && languages.includes(language)) || isScript(name));
  const folders = [...new Set([start, ...steps.map(({ folder }) => folder)])];
  const installers = folders.flatMap((folder) =>
    (used.length > 0 ? used : ECOSYSTEMS).flatMap(({ installer, manifests = [] }) => {
      const project = folder.lineage.find((above) => above.has(...manifests));
      return (project && installer?.(project, cmd)) || [];
    }),
  );
  const first = installers.find(({ isMissing }) => isMissing) ?? installers[0];
  if (!first) return undefined;
  const { dir } = first.folder;
  return {
    line: [...(dir === "." ? [] : [["cd", dir]]), ...first.commands].map(shellLine).join(" && "),
    isMissing: first.isMissing,
    programs: first.programs,
    explains: first.explains,
  };
}
