// Changes when a check runs, or the files that it depends on. Its command stays, so it needs no new first run.

import { checkoutOf, worktreesOf } from "../checkout.ts";
import { allFiles } from "../edits/content.ts";
import { findChanges } from "../edits/working-tree.ts";
import { type Check, changeCheck, named, readChecks } from "./config.ts";
import { validate, validatePaths } from "./enable.ts";
import { commandOf, historyOf } from "./history.ts";
import { ResultStore } from "./result-store.ts";

/** Other paths make another history. It would not know which errors are old, how long a run takes, or what it writes. */
function carryHistory(worktree: string, from: Check, to: Check): void {
  const store = new ResultStore(worktree);
  store.load();
  if (store.historyOf(from).runs.length === 0) return;
  store.change((results) => {
    const old = historyOf(results, from);
    // Their contents are sums over other files, so none of them is a result any longer.
    const runs = old.runs.map((run) => ({ ...run, fingerprint: { ...run.fingerprint, content: "" } }));
    Object.assign(historyOf(results, to), { ...old, command: commandOf(to), runs });
  });
}

export async function adjust(top: string, name: string, terms: Pick<Check, "paths" | "when">): Promise<Check> {
  const old = named(readChecks(top), name);
  const check = { ...old, ...terms };
  validate(check, top);
  if (commandOf(check) !== commandOf(old)) {
    const { state } = await findChanges(top, undefined, [], Date.now());
    validatePaths(check, await allFiles(top, state), false);
    for (const worktree of worktreesOf(top).filter((one) => checkoutOf(one) === one))
      carryHistory(worktree, old, check);
  }
  await changeCheck(top, name, terms);
  return check;
}
