// The endurance trials of verdicts and hooks, under a real `tsc --watch`.

import assert from "node:assert/strict";
import fc from "fast-check";
import type { Connection } from "../tests/support/client.ts";
import { cli, npmBin, until, write } from "../tests/support/system.ts";
import { type HostKind, type Stage, seeded, stage } from "./stage.ts";

const BURSTS = 100;
const EDITS = 100;
const FILES = ["a.ts", "b.ts", "c.ts"];
const GOOD = "export {};\n";

/** An error whose message has a name that no other has. */
const wrong = (name: string): string => `export const value = ${name};\n`;
const namesIn = (text: string): string[] => text.match(/missing\w+/g) ?? [];

async function watched(host: HostKind): Promise<Stage & { s: Connection }> {
  const place = await stage(host, {
    "tsconfig.json": JSON.stringify({ compilerOptions: { noEmit: true, types: [], lib: ["es5"] } }),
    ...Object.fromEntries(FILES.map((file) => [file, GOOD])),
  });
  const s = await place.agent();
  await s.json("overseer_run", { cmd: [npmBin("tsc"), "--watch"], wait_for: "Watching", timeout_ms: 60_000 });
  return { ...place, s };
}

/** Saves that come faster than the builds. The verdict must be that of the last save. */
export async function rapid(): Promise<string> {
  const { dir, s } = await watched("shared");
  const save = fc.record({ pauseMs: fc.nat(150), good: fc.boolean() });
  const bursts = seeded(fc.array(save, { minLength: 1, maxLength: 4 }), BURSTS, 23);
  for (const [round, burst] of bursts.entries()) {
    let expected: string[] = [];
    for (const [index, { pauseMs, good }] of burst.entries()) {
      await Bun.sleep(pauseMs);
      const name = `missing${round}_${index}`;
      write(dir, { "a.ts": good ? `${GOOD}// ${round} ${index}\n` : wrong(name) });
      expected = good ? [] : [name];
    }
    const reply = await s.json(round % 2 ? "overseer_check" : "overseer_await_build", { changed: ["a.ts"] });
    const found = namesIn(JSON.stringify((reply.tasks?.[0] ?? reply).diagnostics ?? []));
    assert.deepEqual([reply.ok, found], [expected.length === 0, expected], JSON.stringify({ round, burst, reply }));
  }
  return `${bursts.flat().length} saves in ${BURSTS} bursts on the shared host gave no stale or false verdict`;
}

/** Returns how many errors were told, and how many of them only by a later hook. */
async function hooksOn(host: HostKind): Promise<{ told: number; late: number }> {
  const { dir, editor } = await watched(host);
  const fire = async (event: object): Promise<string> => {
    const input = JSON.stringify({ session_id: "endurance", cwd: dir, ...event });
    const { code, stdout, stderr } = await cli(["hook", "--host", host], { input, env: { NVIM: editor?.address } });
    assert.deepEqual([code, stderr], [0, ""]);
    return stdout;
  };
  const after = (file_path: string): Promise<string> =>
    fire({ hook_event_name: "PostToolUse", tool_name: "Write", tool_input: { file_path } });
  const plan = fc.record({
    file: fc.constantFrom(...FILES),
    change: fc.constantFrom("break", "mend", "move"),
    twice: fc.boolean(),
  });
  const texts = new Map<string, string>();
  const counts = { told: 0, late: 0 };
  for (const [round, { file, change, twice }] of seeded(plan, EDITS, 29).entries()) {
    const name = `missing${round}`;
    const text = { break: wrong(name), mend: `${GOOD}// ${round}\n`, move: `\n${texts.get(file) ?? GOOD}` }[change];
    texts.set(file, text);
    write(dir, { [file]: text });
    const replies = (await Promise.all(twice ? [after(file), after(file)] : [after(file)])).filter(Boolean);
    // A hook does not wait for a host that is busy, and leaves its news for the next.
    if (change === "break" && replies.length === 0) {
      counts.late++;
      replies.push(await until(() => after(file), 60_000));
    }
    const expected = change === "break" ? [[name]] : [];
    assert.deepEqual(replies.map(namesIn), expected, JSON.stringify({ host, round, file, change, replies }));
    counts.told += expected.length;
  }
  const standing = namesIn([...texts.values()].join());
  assert.deepEqual(namesIn(await fire({ hook_event_name: "Stop" })).sort(), standing.sort());
  const { reason, systemMessage } = JSON.parse((await fire({ hook_event_name: "Stop" })) || "{}");
  assert.deepEqual([reason, /still fails/.test(systemMessage)], [undefined, standing.length > 0]);
  return counts;
}

export async function hooks(): Promise<string> {
  const results: string[] = [];
  for (const host of ["shared", "nvim"] as const) {
    const { told, late } = await hooksOn(host);
    results.push(`${host}: ${told} errors, ${late} of them by a later hook`);
  }
  return `${EDITS} edits on each host: each new error was told once, and nothing else (${results.join("; ")})`;
}
