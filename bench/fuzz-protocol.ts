// Seeded fuzzing of the supervisor's protocol, on a supervisor that the trial starts for itself.

import assert from "node:assert/strict";
import { connect } from "node:net";
import { encode } from "@msgpack/msgpack";
import fc from "fast-check";
import { NOTIFICATION, REQUEST } from "../src/hosts/remote/rpc.ts";
import type { Arguments, Method } from "../src/hosts/shared/protocol.ts";
import { alive, until } from "../tests/support/system.ts";
import { descriptors, figure, peakMb } from "./measure.ts";
import { seeded, stage, supervisorOf } from "./stage.ts";

const CONNECTIONS = 3000;
const MAX_MB = 200;
const KEPT = 1;
const SPARE = 2;
const ABSENT = 9999;
const PATIENCE_MS = 10;

// A well-formed `down` or `retire` is obeyed, so they are not here. Nor can anything here name a program that exists.
const CALLS = {
  hello: { agent: "fuzz", visitor: false },
  list: {},
  get: { id: KEPT },
  last_id: {},
  next_list: { revision: 0 },
  read: { id: KEPT, from: { offset: 0 }, to: { line: 5 } },
  next: { id: KEPT, run: 1, from: { offset: 0 }, revision: 0 },
  start: { cmd: ["/no/such"], cwd: "/", inherited: {}, env: {}, duplicate: "start", umask: 18, terminal: true },
  stop: { id: ABSENT, reason: "stopped", graceMs: 0 },
  rerun: { id: KEPT, env: {} },
  send: { id: SPARE, text: "x", enter: true },
  processes: { ids: [KEPT], details: true },
  mark: { id: SPARE, marks: { markers: { end: "x" }, dismissedRun: 1 } },
  remember: { name: "fuzz", add: ["a"] },
  holder: { port: 0 },
} satisfies { [M in Exclude<Method, "down" | "retire">]: Arguments<M> };

const number = fc.constantFrom(0, -1, 0.5, 2 ** 31, 2 ** 53, -(2 ** 53), 1e308, Number.NaN, Number.POSITIVE_INFINITY);
const word = fc.constantFrom("", "\0", "__proto__", "constructor", "\ud800", "é".repeat(6000));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    number,
    word,
    fc.constantFrom(null, true, new Uint8Array(3), new Date(0)),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(fc.constantFrom("offset", "line", "id", "", "=", "constructor"), tie("value"), { maxKeys: 2 }),
  ),
}));

/** A request that is right but for one field. */
const illTyped = fc
  .tuple(fc.constantFrom(...Object.entries(CALLS)), fc.nat(), value, fc.nat(3))
  .map(([[method, args], index, odd, id]) => {
    const fields = Object.keys(args);
    return encode([REQUEST, id, method, [{ ...args, [fields[index % fields.length] ?? "extra"]: odd }]]);
  });

/** A request with one wrong byte. Those that act on a task are left out: one byte could make them mean the kept one. */
const damaged = fc
  .tuple(fc.constantFrom("get", "read", "next", "processes", "remember", "hello"), fc.nat(), fc.nat(255))
  .map(([method, index, byte]) => {
    const bytes = encode([REQUEST, 1, method, [CALLS[method]]]).slice();
    bytes[index % bytes.length] = byte;
    return bytes;
  });

/** The head of a string, array or map that claims a large size, nested many times over. */
const boastful = fc
  .tuple(
    fc.constantFrom("91", "81a161", "dcffff", "dd000fffff", "ddffffffff", "df0000ffff", "db001fffff"),
    fc.nat(2000),
  )
  .map(([head, times]) => Buffer.from(head.repeat(times + 1), "hex"));

const message = fc.oneof(
  { arbitrary: illTyped, weight: 12 },
  { arbitrary: damaged, weight: 2 },
  fc.tuple(illTyped, fc.nat()).map(([bytes, end]) => bytes.subarray(0, end % bytes.length)),
  fc.tuple(fc.nat(3), value, word, value).map((parts) => encode(parts)),
  fc.nat(3).map((id) => encode([NOTIFICATION, "cancel", [id]])),
  fc.uint8Array({ maxLength: 200 }),
  boastful,
);

/** Sends the messages, and hangs up soon after, whatever is still unanswered. */
function say(path: string, messages: Uint8Array[]): Promise<unknown> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.write(Buffer.concat(messages), () => setTimeout(() => socket.destroy(), PATIENCE_MS));
    });
    socket.on("error", () => {}).on("close", resolve);
    socket.resume();
  });
}

export async function fuzzProtocol(): Promise<string> {
  const { dir, agent } = await stage("shared");
  const s = await agent();
  const { lines } = await s.sh("echo $$; exec sleep 3000", { wait_for: "^\\d+$" });
  await s.sh("stty raw -echo; echo spare; exec cat >/dev/null", { wait_for: "spare" });
  const { pid, socket } = await supervisorOf(dir);
  const before = descriptors(pid);
  const talks = seeded(fc.array(message, { minLength: 1, maxLength: 4 }), CONNECTIONS, 31);
  for (const [index, messages] of talks.entries()) {
    await say(socket, messages);
    const story = (): string =>
      `connection ${index}: ${messages.map((bytes) => Buffer.from(bytes).toString("hex", 0, 80))}`;
    const mb = await Promise.try(() => peakMb(pid)).catch(() => Number.NaN);
    assert(mb < MAX_MB, `The supervisor ${mb ? `held ${figure(mb, "MB")}` : "was gone"} after ${story()}`);
  }
  const { status, lines: now } = await s.tail({ task: KEPT });
  assert.deepEqual([status, now, alive(Number(lines[0]))], ["RUNNING", lines, true]);
  assert.equal((await s.json("overseer_list_tasks")).length, 2);
  await until(() => descriptors(pid) <= before, 10_000);
  return `${talks.flat().length} bad messages on ${CONNECTIONS} connections cost no task and no descriptor; the supervisor held at most ${figure(peakMb(pid), "MB")}`;
}
