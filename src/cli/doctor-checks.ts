// What `doctor` says of the checkout's checks. It runs none.

import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import { checkoutOf } from "../checkout.ts";
import { type Check, readChecks } from "../checks/config.ts";
import { describeChoice } from "../checks/confine/choose.ts";
import { readSaved } from "../checks/saved/read.ts";
import { folderOf, writeJson } from "../checks/state-folder.ts";
import { suggestChecks } from "../checks/suggestions.ts";
import { explain } from "../errors.ts";
import { findProgram } from "../hosts/local/program.ts";
import { listSome } from "../output/budget.ts";
import { shellLine } from "../output/shell.ts";
import { checkDirectory } from "../tasks/directory.ts";
import { meansHere } from "./checks-allow.ts";

export interface Observation {
  name: string;
  /** `info` is no fault, such as a provider with nothing to offer in this directory. */
  status: "ok" | "info" | "fail";
  /** For a failure, the cause and the fix. */
  detail: string;
}

function startability(top: string, { name, cmd, dir }: Check): Observation {
  try {
    checkDirectory(resolve(top, dir));
    findProgram(cmd[0] ?? "", resolve(top, dir), process.env.PATH ?? "", "this shell's PATH");
    return { name: "check", status: "ok", detail: `${name} is on: ${shellLine(cmd)}` };
  } catch (error) {
    return { name: "check", status: "fail", detail: `${name} is on, and cannot start. ${explain(error)}` };
  }
}

/** The run folder is tried with the means. */
function ensureWritable(top: string): void {
  const path = join(folderOf(top), `trial-${process.pid}`);
  try {
    writeJson(path, {});
  } finally {
    for (const one of [path, `${path}.${process.pid}`]) if (existsSync(one)) rmSync(one);
  }
}

async function confinement(top: string, checks: Check[]): Promise<Observation> {
  const choice = await meansHere(top);
  const isNeeded = checks.some(({ allow }) => !allow?.includes("all"));
  const isWhole = choice.means && choice.failures.length + choice.gaps.length === 0;
  const status = isWhole ? "ok" : !choice.means && isNeeded ? "fail" : "info";
  return { name: "confinement", status, detail: describeChoice(choice) };
}

export async function* observeChecks(): AsyncGenerator<Observation> {
  const top = checkoutOf(process.cwd());
  if (!top) return;
  try {
    const { checks } = readChecks(top);
    yield* checks.map((check) => startability(top, check));
    if (checks.length > 0) ensureWritable(top);
    yield await confinement(top, checks);
    await readSaved(top);
    if (checks.length > 0) return;
    const names = listSome((await suggestChecks(top)).suggestions.map(({ name }) => name));
    const next = names ? `\`overseer-mcp checks on\` turns on ${names}.` : "`overseer-mcp checks add` turns one on.";
    yield { name: "checks", status: "info", detail: `None is on. ${next}` };
  } catch (error) {
    yield { name: "checks", status: "fail", detail: explain(error) };
  }
}
