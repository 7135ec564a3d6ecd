// Removes what is stored for repositories that no longer exist.

import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import * as v from "valibot";
import { isDeleted, statOrAbsent } from "./anchors.ts";
import { folderNameOf, stateDirectory } from "./state-folder.ts";

const DAY_MS = 24 * 3_600_000;
/** A repository that was moved away, or into the bin, may come back. */
const GRACE_MS = 30 * DAY_MS;
/** What a run makes again. */
const REMADE = /^(?:results-|cache-|copies-|runs$)/;

const Owner = v.object({ repository: v.string(), anchors: v.optional(v.array(v.string()), []) });

/** The time at which a stamp was made. One that is missing is made now. */
async function stampedAt(path: string): Promise<number> {
  const known = await statOrAbsent(path);
  if (!known) await writeFile(path, "");
  return known?.mtimeMs ?? Date.now();
}

async function prune(folder: string): Promise<void> {
  const [file, stamp] = [join(folder, "checks.json"), join(folder, "missing")];
  const { repository, anchors } = v.parse(Owner, JSON.parse(await readFile(file, "utf8")));
  const found = await statOrAbsent(repository);
  if (found && folderNameOf(repository, found) === basename(folder)) return rm(stamp, { force: true });
  if (Date.now() - (await stampedAt(stamp)) < GRACE_MS) return;
  // Only the user can turn checks on again, so they stay while their disk may only be unmounted.
  const isSure = await isDeleted(repository, anchors, await stampedAt(file));
  const names = isSure ? ["."] : (await readdir(folder)).filter((name) => REMADE.test(name));
  for (const name of names) await rm(join(folder, name), { recursive: true, force: true });
}

/** It does its work at most once a day, and leaves alone whatever it cannot read. */
export async function pruneState(): Promise<void> {
  const stamp = join(stateDirectory(), "pruned");
  if (Math.abs(Date.now() - ((await statOrAbsent(stamp))?.mtimeMs ?? 0)) < DAY_MS) return;
  await writeFile(stamp, "");
  for (const name of await readdir(stateDirectory())) await prune(join(stateDirectory(), name)).catch(() => {});
}
