import { relative } from "node:path";
import { checkoutOf } from "../checkout.ts";
import type { Ecosystem, Parameter, Script } from "./ecosystem.ts";
import { ECOSYSTEMS } from "./ecosystems/index.ts";
import { type Folder, Tree } from "./folder.ts";

export interface DeclaredTemplate {
  name: string;
  provider: string;
  desc?: string;
  params: Parameter[];
  cmd: string[];
  cwd: string;
}

/** Those of the nearest folder that has any, as its runner would find them, and those of that folder's workspace. */
function nearest({ name: provider, scripts, members }: Ecosystem, start: Folder): DeclaredTemplate[] {
  const listed = (folder: Folder): Script[] => [...(scripts?.(folder).values() ?? [])].filter(({ hidden }) => !hidden);
  const template = ({ desc, params = [], cmd, folder }: Script, name: string): DeclaredTemplate => ({
    name,
    provider,
    desc,
    params,
    cmd,
    cwd: folder.path,
  });
  for (const folder of start.lineage) {
    const own = listed(folder).map((script) => template(script, script.title));
    const others = (members?.(folder) ?? [])
      .flatMap(listed)
      .map((script) =>
        template(script, `${script.cmd[0]}[${relative(folder.path, script.folder.path)}] ${script.name}`),
      );
    if (own.length + others.length > 0) return own.concat(others);
  }
  return [];
}

/** What the project around a directory declares. `dir` is a real path. */
export function declaredTemplates(dir: string): { templates: DeclaredTemplate[]; problems: string[] } {
  const tree = new Tree(checkoutOf(dir) ?? dir);
  const start = tree.folderAt(dir) ?? tree.top;
  const templates = ECOSYSTEMS.flatMap((ecosystem) => start.attempt(".", () => nearest(ecosystem, start)) ?? []);
  return { templates, problems: [...tree.problems] };
}
