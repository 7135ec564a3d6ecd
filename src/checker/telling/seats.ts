// Which checkers an agent's event is for.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkoutOf, checkoutsAround, isWithin, realPath, submodulesOf } from "../../checkout.ts";
import { NvimHost } from "../../hosts/nvim/host.ts";
import { RepositoryHost } from "../../hosts/shared/repository-host.ts";
import { hasChecks } from "../../project/checks.ts";
import type { Task } from "../../tasks/host.ts";
import { type Seat, socketOf } from "../process/address.ts";
import { tasksOf } from "../roster.ts";

const MAX_HOMES = 8;

function ancestorsOf(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestorsOf(dirname(path))];
}

/** The checkouts that an event may touch: the agent's own, those around and inside it, and those of the files. */
function checkoutsOf(cwd: string, files: string[]): string[] {
  const own = checkoutOf(cwd);
  const isAround = (outer: string): boolean =>
    outer === own || submodulesOf(outer).some((path) => join(outer, path) === own);
  const inside = own ? submodulesOf(own).map((path) => join(own, path)) : [];
  const ofFiles = [...new Set(files.map(dirname))].flatMap(checkoutsAround);
  return [...new Set([...checkoutsAround(cwd).filter(isAround).reverse(), ...inside, ...ofFiles])];
}

/** Each list has the candidates for one seat. Outside git, that is the nearest directory that has tasks. */
function candidatesOf(cwd: string, files: string[]): string[][] {
  return [...(checkoutOf(cwd) ? [] : [ancestorsOf(cwd)]), ...checkoutsOf(cwd, files).map((home) => [home])];
}

/** It has work, whatever tasks there are. */
const isServed = (seat: Seat): boolean => existsSync(socketOf(seat)) || hasChecks(seat.home);

async function supervisorsTasks(home: string): Promise<Task[]> {
  const host = new RepositoryHost(home);
  return host.list().finally(() => host.close());
}

/** The seats on the `shared` host that have something to follow. */
export async function sharedSeats(cwd: string, files: string[]): Promise<Seat[]> {
  const seats: Seat[] = [];
  for (const homes of candidatesOf(cwd, files)) {
    for (const home of homes) {
      if (!isServed({ home }) && tasksOf(home, await supervisorsTasks(home)).length === 0) continue;
      seats.push({ home });
      break;
    }
  }
  return seats.slice(0, MAX_HOMES);
}

/** The same in an editor. It throws if that does not answer, and no checker has been following it. */
export async function editorSeats(cwd: string, files: string[], editor: string): Promise<Seat[]> {
  const host = new NvimHost(editor, "user");
  let listing: Promise<Task[]> | undefined;
  const homes: string[] = [];
  for (const candidates of candidatesOf(cwd, files)) {
    const [first = cwd] = candidates;
    // The checker of a checkout follows the editor's tasks in its submodules too.
    const isCovered = homes.some((home) => submodulesOf(home).some((path) => join(home, path) === first));
    if (isCovered && !hasChecks(first)) continue;
    const served = candidates.find((home) => existsSync(socketOf({ home, editor })));
    if (!served) listing ??= host.list();
    const tasks = served ? [] : ((await listing) ?? []);
    const isTasksOwn = (home: string): boolean =>
      tasks.some((task) => realPath(task.cwd) === home && isWithin(home, cwd));
    const home = served ?? candidates.find(isTasksOwn) ?? first;
    if (served || hasChecks(home) || tasksOf(home, tasks).length > 0) homes.push(home);
  }
  await host.close();
  return homes.slice(0, MAX_HOMES).map((home) => ({ home, editor }));
}
