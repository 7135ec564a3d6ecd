import { dirname, resolve } from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { mentionOf } from "../blame/authors.ts";
import { type Note, writeNote } from "../checker/event-log.ts";
import { noteFinish } from "../checker/finish-log.ts";
import { agentLabel } from "../checker/status.ts";
import { realPath } from "../checkout.ts";
import { hasChecks } from "../checks/config.ts";
import { ownCommandOf, type ShellResult } from "../checks/own-run.ts";
import type { CheckerAddress } from "../daemon/address.ts";
import { CheckerLink } from "../daemon/client.ts";
import { digest } from "../digest.ts";
import { changedAt, stat } from "../edits/files.ts";
import { explain } from "../errors.ts";
import { type HookEvent, readEvent, readLargeEvent } from "../hook/input.ts";
import { offer } from "../hook/on-start.ts";
import { refusal, replyTo } from "../hook/output.ts";
import { HookReply } from "../hook/request.ts";
import { notChecked } from "../hook/user-summary.ts";
import { hostKinds } from "../hosts/choose.ts";
import { editorAddress } from "../hosts/nvim/address.ts";
import { quote } from "../output/budget.ts";
import { MIB } from "../output/capture.ts";
import { screenLines } from "../output/clean.ts";
import {
  endlessCommand,
  fileNamesIn,
  packagePathsIn,
  plainCommand,
  runsInBackground,
  runsTests,
} from "../shell/script.ts";
import { writesOf } from "../shell/writes.ts";
import { variablesOf } from "../tasks/environment.ts";
import { LATE_SECONDS } from "./clients/hook-settings.ts";
import { addressesFor } from "./hook-route.ts";
import type { ShellFlags } from "./options.ts";
import { signal } from "./options.ts";
import { EXIT, print, tell } from "./terminal.ts";

export type HookFlags = ShellFlags & { wait?: number; late?: boolean };

const BLOCK = 2;
const MAX_INPUT = 32 * MIB;
// From the start of this process. The rest of the ten seconds is for saying what was found.
const WAIT_MS = 8900;
const LATE_MS = 800;
const REPLY_MS = 1000;
const PATCHED_MS = 30_000;
// The end of a shell command's output, which has its closing lines.
const MAX_RESULT = 100_000;

/** The part past the limit is left out. */
async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size <= MAX_INPUT) chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** Why the command may not run. The hook never answers "allow", which would skip the user's permission prompt. */
function objectionTo(script: string | undefined, { host, socket }: ShellFlags): string | undefined {
  const inNeovim = editorAddress(socket) !== undefined;
  const hasTools = inNeovim || (host !== undefined && hostKinds(host).some((kind) => kind !== "nvim"));
  const command = hasTools && script !== undefined ? endlessCommand(script) : undefined;
  if (command === undefined) return undefined;
  return `${quote(command)} does not exit. Start it with the overseer_run tool instead, with wait_for or wait_port: the user then sees it${inNeovim ? " in Neovim" : ""}, and overseer_tail reads it.`;
}

/** The files of installed packages that a command has just patched. Git does not show them. */
function patchedBy({ kind, command = "" }: HookEvent, cwd: string): string[] {
  const paths = kind === "after" ? packagePathsIn(command) : [];
  return paths.filter(
    (path) => Date.now() - (stat(resolve(cwd, path))?.ctimeMs ?? 0) < PATCHED_MS && !writesOf(command),
  );
}

function noteOf(event: HookEvent): Note {
  const { kind, session, agentId, cwd: given, isCall, isBackground, command = "" } = event;
  const cwd = realPath(resolve(given ?? "."));
  const files = [...event.files, ...patchedBy(event, cwd)];
  const paths = files.map((file) => realPath(resolve(cwd, file))).filter((path) => !stat(path)?.isDirectory());
  const plain = kind === "before" ? plainCommand(command) : undefined;
  return {
    kind,
    at: Date.now(),
    agent: digest(agentId ? `${session}\0${agentId}` : session),
    session: digest(session),
    cwd,
    files: paths.map((path) => [path, changedAt(path, dirname(path))]),
    isCall,
    isBackground: isBackground || runsInBackground(command),
    writes: writesOf(command),
    mentions: fileNamesIn(command).map(mentionOf),
    runs:
      kind === "before" && command
        ? { command: plain && ownCommandOf(cwd, plain), hasTests: runsTests(command) }
        : undefined,
  };
}

function resultOf({ result, command = "", isBackground }: HookEvent): ShellResult | undefined {
  const plain = result && !isBackground ? plainCommand(command) : undefined;
  if (!result || !plain) return undefined;
  return { lines: screenLines(result.output.slice(-MAX_RESULT)), isSuccess: result.isSuccess && !plain.isPiped };
}

/** A finish that could not be checked must not look like one that has passed. */
function failure({ kind }: HookEvent, cause: string): HookReply {
  return kind === "finish" ? { line: notChecked(cause.replace(/\.$/, "")) } : {};
}

async function repliesTo(event: HookEvent, flags: ShellFlags, deadline: number): Promise<HookReply[]> {
  const note = noteOf(event);
  writeNote(note);
  const { kind, at, agent, cwd } = note;
  if (kind === "before" || event.isMute) return [];
  const request = {
    kind,
    at,
    agent,
    cwd,
    deadline,
    isRepeat: event.isRepeat,
    result: resultOf(event),
    env: variablesOf(process.env),
  };
  const ask = async (address: CheckerAddress): Promise<HookReply> => {
    const reply = await Promise.race([
      new CheckerLink(address).ask("hook", request, HookReply, signal).catch(explain),
      sleep(deadline + LATE_MS - Date.now(), "the checker did not answer in time"),
    ]);
    const isCause = typeof reply === "string";
    if (kind === "finish") {
      const outcome = isCause ? "unanswered" : reply.reason ? "sent back" : "let go";
      noteFinish(address.home, {
        at,
        agent: agentLabel(note.session),
        waited_ms: Math.round(performance.now()),
        outcome,
      });
    }
    return isCause ? failure(event, reply) : reply;
  };
  const offered = kind === "start" ? await offer(cwd).catch(() => undefined) : undefined;
  const notices: HookReply[] = [{ line: offered }];
  const addresses = await addressesFor(note, flags, ({ message }) => {
    if (kind === "start" || kind === "finish") notices.push({ line: `overseer-mcp: ${message}` });
  });
  return [...(await Promise.all(addresses.map(ask))), ...notices];
}

async function answer(event: HookEvent, flags: HookFlags): Promise<void> {
  const waitMs = Math.max(WAIT_MS, event.kind === "finish" ? (flags.wait ?? 0) * 1000 : 0) - performance.now();
  // Without checks, nothing shows that there was anything to check.
  const unanswered = (cause: string): HookReply[] => (hasChecks(event.cwd ?? ".") ? [failure(event, cause)] : []);
  const replies = await Promise.race([
    repliesTo(event, flags, Date.now() + waitMs).catch((error: unknown) => unanswered(explain(error))),
    sleep(waitMs + REPLY_MS).then(() => unanswered("the host did not answer in time")),
  ]);
  const all = (key: keyof HookReply, between: string): string =>
    [...new Set(replies.flatMap((one) => one[key] ?? []))].join(between);
  const reply = replyTo(event, { context: all("context", "\n"), reason: all("reason", "\n"), line: all("line", " ") });
  if (reply) await print([JSON.stringify(reply)]);
}

/** Other clients read Claude Code's settings and plugins too. They cannot be woken, and would hold the finish until this has ended. */
async function answerLate(event: HookEvent, flags: HookFlags): Promise<number> {
  if (event.kind !== "finish" || event.client !== undefined || process.env.COPILOT_CLI !== undefined) return EXIT.ok;
  const note = noteOf(event);
  const { at, agent, cwd } = note;
  const deadline = at + LATE_SECONDS * 1000;
  const request = {
    kind: "late",
    at,
    agent,
    cwd,
    deadline,
    isRepeat: event.isRepeat,
    env: variablesOf(process.env),
  } as const;
  const addresses = (await addressesFor(note, flags)).filter(({ home }) => hasChecks(home));
  // The first checkout that has a failure ends the wait.
  const reasons = addresses.map(
    async (address) =>
      (await new CheckerLink(address).ask("hook", request, HookReply, signal)).reason ?? Promise.reject(),
  );
  const reason = await Promise.any(reasons).catch(() => undefined);
  if (reason) await tell(reason);
  return reason ? BLOCK : EXIT.ok;
}

async function act(flags: HookFlags): Promise<number> {
  const input = process.stdin.isTTY ? "" : await Promise.race([readInput(), sleep(WAIT_MS, "")]);
  const event = readEvent(input) ?? (await readLargeEvent(input));
  if (!event || (event.kind === "before" && !event.isCall)) return EXIT.ok;
  if (flags.late) return answerLate(event, flags);
  const objection = event.kind === "before" && !event.isMonitor ? objectionTo(event.command, flags) : undefined;
  if (objection) {
    await Promise.all([tell(objection), print([JSON.stringify(refusal(event, objection))])]);
    return BLOCK;
  }
  await answer(event, flags);
  return EXIT.ok;
}

/** A hook is never in the way: whatever goes wrong or takes too long, it exits with 0. */
export function hookCommand(flags: HookFlags): Promise<number> {
  process.on("uncaughtException", () => process.exit(EXIT.ok)).on("unhandledRejection", () => {});
  return act(flags).catch(() => EXIT.ok);
}
