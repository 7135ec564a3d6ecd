// The released program, built from git history, and the comparison of its answers with this tree's.

import { describe, expect } from "bun:test";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { BINARY, ROOT } from "../../scripts/toolbox.ts";
import { connect } from "../support/client.ts";
import { NEOVIMS, startEditor } from "../support/editor.ts";
import { project, start } from "../support/system.ts";

const FIRST = "04b2020";
const FLAGS = ["--compile", "--bytecode", "--format=esm", "--compile-exec-argv=--expose-gc"];
const inClone = (await $`git cat-file -e ${`${FIRST}^{commit}`}`.cwd(ROOT).quiet().nothrow()).exitCode === 0;
if (!inClone)
  console.log(`The compatibility tests were skipped: this clone lacks ${FIRST}. Run git fetch --unshallow.`);

/** Test files run at once, so each builds in a folder of its own. Under .cache it finds this tree's packages. */
export async function programOf(commit: string): Promise<string> {
  const program = join(ROOT, `.cache/released-${commit}`);
  if (!inClone || existsSync(program)) return program;
  mkdirSync(join(ROOT, ".cache"), { recursive: true });
  const folder = mkdtempSync(join(ROOT, ".cache/released-"));
  try {
    await $`git archive --output ${join(folder, "source.tar")} ${commit} src package.json`.cwd(ROOT);
    await $`tar -xf source.tar`.cwd(folder);
    await $`${process.execPath} build src/main.ts ${FLAGS} --outfile program`.cwd(folder).quiet();
    renameSync(join(folder, "program"), program);
  } finally {
    rmSync(folder, { recursive: true });
  }
  return program;
}

export const RELEASED = [await programOf(FIRST)];
export const CURRENT = [BINARY];
export const withRelease = describe.skipIf(!inClone);
export const withReleaseAndNeovim = describe.skipIf(!inClone || NEOVIMS.length === 0);

/** Of these only the type has to stay: they differ from run to run, or are wording. */
const ANY_VALUE = /^(?:pid|time_start|time_end|durationMs|\w+At|error|note|detail|description|title|rules)$/;

/** What a later reply must match: every key of `value`, and any further ones. */
export function atLeast(value, key = "") {
  if (Array.isArray(value)) return value.map((item) => atLeast(item));
  if (value === null) return null;
  if (typeof value !== "object") return ANY_VALUE.test(key) ? expect.any(value.constructor) : value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, atLeast(item, name)]));
}

function keysIn(value): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [key, ...keysIn(item)]);
}

async function play(command: string[], story, { files, nvim }) {
  const dir = project(files);
  const editor = nvim ? await startEditor({ dir }) : undefined;
  const options = (env) => ({ cwd: dir, env: { NVIM: editor?.address, ...env } });
  const answers = await story({
    dir,
    editor,
    serve: (args, env) => connect(args, { command, ...options(env) }),
    shell: (args, { env, input } = {}) => start([...command, ...args], { ...options(env), input }).done,
  });
  return JSON.parse(JSON.stringify(answers).replaceAll(dir, "DIR"));
}

/**
 * Plays `story` with each program, in a project and an editor of its own. Whatever it returns for the released one, it
 * must return for the current one. `fields` are the keys that the story is there to bring out.
 */
export async function compare(story, { files = {}, nvim = false, fields = "" } = {}) {
  const [released, current] = await Promise.all([RELEASED, CURRENT].map((one) => play(one, story, { files, nvim })));
  const seen = new Set(keysIn(released));
  expect((fields.match(/\S+/g) ?? []).filter((field) => !seen.has(field))).toEqual([]);
  expect(current).toMatchObject(atLeast(released));
  return released;
}
