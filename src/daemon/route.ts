// Which checkers an agent's event is for.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Places } from "../checker/event-log.ts";
import { ancestorsOf, checkoutOf, checkoutsAround, realPath, submodulesOf } from "../checkout.ts";
import { hasChecks } from "../checks/config.ts";
import { NvimHost } from "../hosts/nvim/host.ts";
import { RepositoryHost } from "../hosts/shared/repository-host.ts";
import type { Task } from "../tasks/host.ts";
import { tasksOf } from "../watchers/followed-tasks.ts";
import { type CheckerAddress, socketOf } from "./address.ts";

const MAX_HOMES = 8;

/** A directory's own checkout, those of which that is a submodule, and its submodules. */
function checkoutsAt(cwd: string): string[] {
  const own = checkoutOf(cwd);
  const isAround = (outer: string): boolean =>
    outer === own || submodulesOf(outer).some((path) => join(outer, path) === own);
  const inside = own ? submodulesOf(own).map((path) => join(own, path)) : [];
  return [...checkoutsAround(cwd).filter(isAround).reverse(), ...inside];
}

/** Each list has the candidates for one address. Outside git, that is the nearest directory that has tasks. */
function candidatesOf({ directories, files }: Places): string[][] {
  const ofFiles = [...new Set(files.map(dirname))].flatMap(checkoutsAround);
  const checkouts = [...new Set([...directories.flatMap(checkoutsAt), ...ofFiles])];
  return [...directories.filter((cwd) => !checkoutOf(cwd)).map(ancestorsOf), ...checkouts.map((home) => [home])];
}

const addressesOf = (homes: string[], editor?: string): CheckerAddress[] =>
  [...new Set(homes)].slice(0, MAX_HOMES).map((home) => ({ home, editor }));

/** The addresses that have checks on, whatever the host has. */
export function checkedAddresses(places: Places, editor?: string): CheckerAddress[] {
  return addressesOf(
    candidatesOf(places).flatMap(([home]) => (home && hasChecks(home) ? home : [])),
    editor,
  );
}

/** It has work, whatever tasks there are. */
const isServed = (address: CheckerAddress): boolean => existsSync(socketOf(address)) || hasChecks(address.home);

async function supervisorsTasks(home: string): Promise<Task[]> {
  const host = new RepositoryHost(home);
  return host.list().finally(() => host.close());
}

/** The addresses on the `shared` host that have something to follow. */
export async function sharedAddresses(places: Places): Promise<CheckerAddress[]> {
  const found: string[] = [];
  for (const homes of candidatesOf(places)) {
    for (const home of homes) {
      if (!isServed({ home }) && tasksOf(home, await supervisorsTasks(home)).length === 0) continue;
      found.push(home);
      break;
    }
  }
  return addressesOf(found);
}

/** The same in an editor. It throws if that does not answer, and no checker has been following it. */
export async function editorAddresses(places: Places, editor: string): Promise<CheckerAddress[]> {
  const host = new NvimHost(editor, "user");
  let listing: Promise<Task[]> | undefined;
  const homes: string[] = [];
  for (const candidates of candidatesOf(places)) {
    const [first = "/"] = candidates;
    // The checker of a checkout follows the editor's tasks in its submodules too.
    const isCovered = homes.some((home) => submodulesOf(home).some((path) => join(home, path) === first));
    if (isCovered && !hasChecks(first)) continue;
    const served = candidates.find((home) => existsSync(socketOf({ home, editor })));
    if (!served) listing ??= host.list();
    const tasks = served ? [] : ((await listing) ?? []);
    const isTasksOwn = (home: string): boolean => tasks.some((task) => realPath(task.cwd) === home);
    const home = served ?? candidates.find(isTasksOwn) ?? first;
    if (served || hasChecks(home) || tasksOf(home, tasks).length > 0) homes.push(home);
  }
  await host.close();
  return addressesOf(homes, editor);
}
