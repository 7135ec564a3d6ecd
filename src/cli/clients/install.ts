// `install` and `uninstall`.

import { lstatSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { stateDirectory } from "../../checks/state-folder.ts";
import { explain, UserError } from "../../errors.ts";
import { allSupervisors } from "../../hosts/shared/host.ts";
import { quote } from "../../output/budget.ts";
import { VERSION } from "../../version.ts";
import { downAll } from "../supervisors.ts";
import { EXIT, oneLine, print } from "../terminal.ts";
import { clientsOnPath, INSTALLERS, type Installer } from "./installers.ts";
import { hasProgram, isOnPath, onPath } from "./own-command.ts";
import { placeProgram } from "./place-program.ts";
import { dataFolder, pluginFolder, programPath, writeFiles } from "./places.ts";
import { pluginFiles } from "./plugin-files.ts";

type Client = [name: string, installer: Installer];

export const INSTALLER_NAMES: string = [...INSTALLERS.keys()].join(", ");

/** Those that are named, or else all that are on PATH. */
function clientsOf(given: string[]): Client[] {
  const names = new Set(given.flatMap((word) => word.toLowerCase().split(/[\s,]+/)).filter(Boolean));
  if (names.size === 0) return clientsOnPath();
  return [...names].map((name) => {
    const installer = INSTALLERS.get(name);
    if (!installer)
      throw new UserError(
        `There is no plugin for ${quote(name)}, only for ${INSTALLER_NAMES}. For others, see \`overseer-mcp setup --help\`.`,
      );
    if (!hasProgram(name)) throw new UserError(`${name} is not on PATH. Install that client first.`);
    return [name, installer];
  });
}

/** Prints each client's line as it comes, and says whether all went well. One that fails does not stop the others. */
async function forEach(clients: Client[], step: (installer: Installer) => Promise<string>): Promise<boolean> {
  const outcomes = clients.map(async ([name, installer]) => {
    const [isDone, text] = await step(installer).then(
      (line) => [true, line] as const,
      (error: unknown) => [false, explain(error)] as const,
    );
    await print([oneLine(`${name}: ${text}`)]);
    return isDone;
  });
  return (await Promise.all(outcomes)).every(Boolean);
}

function pathAdvice(program: string): string[] {
  if (isOnPath(program)) return [];
  const other = onPath();
  return other
    ? [`Your shell finds another copy first, ${other}. Remove that, so that you and your agents use one version.`]
    : [`To run it by name, add ${dirname(program)} to your PATH.`];
}

async function restartAdvice(): Promise<string[]> {
  const { found } = await allSupervisors();
  for (const supervisor of found) supervisor.close();
  return found.every(({ isCompatible }) => isCompatible)
    ? []
    : ["Tasks of another version are running. End them with `overseer-mcp down --all`, and start them again."];
}

export async function installCommand(names: string[]): Promise<number> {
  const clients = clientsOf(names);
  const program = placeProgram();
  writeFiles(pluginFolder(), pluginFiles(program));
  await print([`overseer-mcp ${VERSION} is at ${program}.`, ...pathAdvice(program)].map(oneLine));
  const isDone = await forEach(clients, async (installer) => {
    await installer.add(program);
    return `installed. ${installer.next ?? ""}`.trim();
  });
  const next =
    clients.length > 0
      ? "Restart your agents. Then, in a project, run `overseer-mcp checks on`."
      : `No client is on PATH (${INSTALLER_NAMES}). Run this again once one is, or see \`overseer-mcp setup --help\`.`;
  await print([...(await restartAdvice()), ...(isDone ? [next] : [])]);
  return isDone ? EXIT.ok : EXIT.failed;
}

export async function uninstallCommand(names: string[]): Promise<number> {
  const isDone = await forEach(clientsOf(names), async (installer) => {
    await installer.remove();
    return "the plugin is gone.";
  });
  // The program stays after a failure, so that the user can try again.
  if (!isDone) return EXIT.failed;
  if (names.length > 0) return EXIT.ok;
  if ((await downAll({})) !== EXIT.ok) return EXIT.failed;
  rmSync(dataFolder(), { recursive: true, force: true });
  // A link there is a package manager's.
  if (lstatSync(programPath(), { throwIfNoEntry: false })?.isFile()) rmSync(programPath());
  const other = onPath();
  const program = other
    ? `${other} is left. Remove it as you installed it, as with \`npm uninstall -g overseer-mcp\`.`
    : "The program is gone.";
  await print(
    [program, `Your checks and their results stay in ${stateDirectory()}. Delete it to forget them.`].map(oneLine),
  );
  return EXIT.ok;
}
