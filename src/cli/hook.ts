import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { tasksOf } from "../checker/check.ts";
import { tell as news } from "../checker/telling.ts";
import { type HookEvent, readEvent } from "../hook/input.ts";
import { endlessCommand } from "../hook/script.ts";
import { hostKinds } from "../hosts/choose.ts";
import { editorAddress } from "../hosts/nvim/address.ts";
import { quote } from "../output/budget.ts";
import { MIB } from "../output/capture.ts";
import { usersHost } from "./hosts.ts";
import { type ShellFlags, signal } from "./options.ts";
import { EXIT, print, tell } from "./terminal.ts";

const BLOCK = 2;
const MAX_INPUT = 32 * MIB;
// A host that has not listed its tasks by then is busy.
const CONTACT_MS = 800;
// From the start of this process. The rest of the ten seconds is for saying what was found.
const WAIT_MS = 9000;
const LIMIT_MS = 9900;

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size <= MAX_INPUT) chunks.push(chunk);
  }
  return size <= MAX_INPUT ? new TextDecoder().decode(Buffer.concat(chunks)) : "";
}

/** It never answers "allow", which would skip the user's permission prompt. */
async function beforeCommand(script: string, { host, socket }: ShellFlags): Promise<number> {
  const command = endlessCommand(script);
  const inNeovim = editorAddress(socket) !== undefined;
  const hasTools = inNeovim || (host !== undefined && hostKinds(host).some((kind) => kind !== "nvim"));
  if (command === undefined || !hasTools) return EXIT.ok;
  await tell(
    `${quote(command)} does not exit. Start it with the overseer_run tool instead, with wait_for or wait_port: the user then sees it${inNeovim ? " in Neovim" : ""}, and overseer_tail reads it.`,
  );
  return BLOCK;
}

async function afterWork(event: Exclude<HookEvent, { kind: "command" }>, flags: ShellFlags): Promise<number> {
  if (event.cwd) process.chdir(event.cwd);
  const cwd = process.cwd();
  const contact = usersHost(flags, { visits: true, quiet: true }).then(async (host) => ({
    host,
    tasks: await tasksOf(host, cwd),
  }));
  const { host, tasks = [] } = (await Promise.race([contact, sleep(CONTACT_MS, undefined)])) ?? {};
  if (!host || tasks.length === 0) return EXIT.ok;
  const text = await news(host, tasks, { ...event, cwd, timeoutMs: WAIT_MS - performance.now() }, signal);
  if (text) await print([JSON.stringify(event.reply(text))]);
  return EXIT.ok;
}

async function act(flags: ShellFlags): Promise<number> {
  const event = process.stdin.isTTY ? undefined : readEvent(await readInput());
  if (!event) return EXIT.ok;
  return event.kind === "command" ? beforeCommand(event.command, flags) : afterWork(event, flags);
}

/** A hook is never in the way: whatever goes wrong or takes too long, it exits with 0 and says nothing. */
export function hookCommand(flags: ShellFlags): Promise<number> {
  process.on("uncaughtException", () => process.exit(EXIT.ok)).on("unhandledRejection", () => {});
  return Promise.race([act(flags).catch(() => EXIT.ok), sleep(LIMIT_MS - performance.now(), EXIT.ok)]);
}
