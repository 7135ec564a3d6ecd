// What the hook costs an agent that has edited nothing, for speed.ts.

import assert from "node:assert/strict";
import { SILENT } from "../tests/support/agent.ts";
import { start } from "../tests/support/system.ts";
import { addCheck, agentIn, checkout, PASSES } from "./checkout.ts";
import { alternate, timed } from "./measure.ts";
import { range } from "./stage.ts";
import { VERSION, version } from "./verdicts.ts";
import { compared, type Row } from "./works.ts";

const COMMAND = "grep -rn TODO src | head -20";
const FILES_IN_A_FOLDER = 50;

function event(dir: string, name: string): () => Promise<number> {
  const { call } = agentIn(dir);
  return () => timed(async () => assert.deepEqual(await call(name, COMMAND), SILENT));
}

export async function hookAlone(): Promise<Row[]> {
  const dir = checkout({ "a.c": "" });
  const [before = 0, after = 0, own = 0] = await alternate(61, [
    event(dir, "PreToolUse"),
    event(dir, "PostToolUse"),
    version,
  ]);
  return [
    compared("The hook before a command", [before, own], 1.3, VERSION),
    compared("The hook after a command, with no task and no check", [after, own], 1.3, VERSION),
  ];
}

export async function hookUnchanged(files: number): Promise<Row[]> {
  const pathOf = (index: number): string => {
    const folder = Math.floor(index / FILES_IN_A_FOLDER);
    return `packages/p${folder >> 6}/f${folder}/file${index}.c`;
  };
  const dir = checkout(Object.fromEntries(range(files).map((index) => [pathOf(index), "int x;\n"])));
  const status = (): Promise<number> => timed(() => start(["git", "status"], { cwd: dir }).done);
  // Until its index is newer than the files, git reads their content at each look.
  await Bun.sleep(1100);
  await status();
  await addCheck(dir, "lint", "edit", PASSES);
  const after = async (): Promise<number> => event(dir, "PreToolUse")().then(event(dir, "PostToolUse"));
  const both = async (): Promise<number> => (await version()) + (await status());
  const work = `The hook after a command that changed nothing, in ${files.toLocaleString("en")} files`;
  return [
    compared(work, await alternate(files > 50_000 ? 11 : 31, [after, both]), 1.5, `${VERSION} and \`git status\``),
  ];
}
