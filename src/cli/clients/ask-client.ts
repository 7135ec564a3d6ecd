// Runs a client's own commands.

import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import * as v from "valibot";
import { messageOf, UserError } from "../../errors.ts";
import { clip } from "../../output/budget.ts";
import { shellLine } from "../../output/shell.ts";
import { VERSION } from "../../version.ts";

const LIMIT_MS = 60_000;
const MAX_OUTPUT = 16 * 1024 * 1024;
const ABSENT = /not (?:found|registered|configured|installed)/i;

const failure = (words: string[], cause: string): UserError =>
  new UserError(`\`${shellLine(words)}\` failed: ${clip(cause.trim(), 600).replace(/\.?$/, ".")}`);

/** What it has printed. Gemini prints its lists on stderr. */
export async function runClient(...words: string[]): Promise<string> {
  const [program = "", ...args] = words;
  const running = promisify(execFile)(program, args, { timeout: LIMIT_MS, maxBuffer: MAX_OUTPUT });
  running.child.stdin?.end();
  const { stdout, stderr } = await running.catch(
    (error: Error & { killed?: boolean; stdout?: string; stderr?: string }) => {
      const cause = error.killed
        ? `It did not end in ${LIMIT_MS / 1000} s`
        : error.stderr || error.stdout || error.message;
      throw failure(words, cause);
    },
  );
  return stdout || stderr;
}

/** For a command that removes what may not be there. */
export async function removeWith(...words: string[]): Promise<void> {
  await runClient(...words).catch((error: unknown) => (ABSENT.test(messageOf(error)) ? "" : Promise.reject(error)));
}

/** The JSON list that it prints, after any warnings. */
export async function listFrom<T>(item: v.GenericSchema<unknown, T>, ...words: string[]): Promise<T[]> {
  const json = /^\[(?:\]|$.*^\])/ms.exec(await runClient(...words))?.[0];
  const list = v.safeParse(v.pipe(v.string(), v.parseJson(), v.array(item)), json);
  if (!list.success) throw failure(words, "Its list has a form that this version does not know");
  return list.output;
}

const CodexHook = v.object({
  pluginId: v.nullish(v.string()),
  sourcePath: v.string(),
  enabled: v.boolean(),
  trustStatus: v.string(),
});
const CodexReply = v.pipe(v.string(), v.parseJson(), v.looseObject({ id: v.number() }));
const CodexHooks = v.object({ result: v.object({ data: v.array(v.object({ hooks: v.array(CodexHook) })) }) });

/** The hooks that Codex loads in a directory. Only its app server tells which of them the user has trusted. */
export async function codexHooks(cwd: string): Promise<v.InferOutput<typeof CodexHook>[]> {
  const server = spawn("codex", ["app-server"], { stdio: ["pipe", "pipe", "ignore"], timeout: LIMIT_MS });
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify(message)}\n`);
  for (const emitter of [server, server.stdin]) emitter.on("error", () => server.stdout.push(null));
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "overseer-mcp", version: VERSION } } });
  try {
    for await (const line of createInterface({ input: server.stdout })) {
      const { success, output: reply } = v.safeParse(CodexReply, line);
      if (!success) continue;
      if (v.is(CodexHooks, reply)) return reply.result.data.flatMap(({ hooks }) => hooks);
      if (reply.id !== 1) break;
      send({ method: "initialized" });
      send({ id: 2, method: "hooks/list", params: { cwds: [cwd] } });
    }
    throw failure(["codex", "app-server"], "It did not list its hooks");
  } finally {
    server.stdin.end();
  }
}
