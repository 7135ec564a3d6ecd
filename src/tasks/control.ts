import { UserError, unlessBusy } from "../errors.ts";
import { quote } from "../output/budget.ts";
import { Pattern } from "../output/pattern.ts";
import { Urls } from "../output/urls.ts";
import { callersEnvironment, isInAgentsShell, keptEnvironmentNote, viteDefaults } from "./environment.ts";
import type { Launch, Task, TaskHost } from "./host.ts";
import { shareSecrets } from "./marks.ts";
import { observe, settle } from "./observe.ts";
import { checkPort, isTaken, portTaken } from "./port.ts";
import { lingeringServers, presence, processesUnder } from "./processes.ts";
import type { Observation, Started } from "./results.ts";
import { findTask, label } from "./select.ts";
import { prepareTemplate } from "./templates.ts";
import { awaitsReadiness, type Conditions, isWaiting, type Waited, wait } from "./wait.ts";

export interface Readiness extends Conditions {
  /** Applies when nothing is waited for. */
  settleMs: number;
  /** Wait for the exit even without a condition. */
  untilExit: boolean;
}

export interface RunRequest {
  cmd?: string[];
  template?: string;
  params?: Record<string, unknown>;
  name?: string;
  cwd?: string;
  env?: Record<string, string>;
  defaults?: Record<string, string>;
  terminal?: boolean;
}

export interface RestartRequest {
  env?: Record<string, string>;
  graceMs: number;
}

export const SETTLE_MS = 1500;
const START_READING = { forward: false, count: 20, maxBytes: 6000, view: true };
const SEND_READING = { forward: false, count: 50, maxBytes: 9000, view: true };
// A server announces its address just after it opens its port or says that it is ready.
const URL_GRACE_MS: Partial<Record<Waited["waited"], number>> = { listening: 200, responding: 25, matched: 25 };

const PIPE_NOTE = "This runtime has no terminal to give, so the task runs on a pipe. The standalone binary has one";
const BACKGROUND_NOTE = "The command has exited, and left processes running. Stopping the task ends them";

function joinNotes(...notes: (string | undefined)[]): string | undefined {
  return notes.filter(Boolean).join(". ") || undefined;
}

function checkText(request: RunRequest): void {
  const env = Object.entries(request.env ?? {});
  const texts = [...(request.cmd ?? []), ...env.flat(), request.cwd ?? "", request.name ?? ""];
  const withNul = texts.find((text) => text.includes("\0"));
  if (withNul !== undefined) throw new UserError(`${quote(withNul)} has a NUL character, which no process can take.`);
  const badName = env.find(([name]) => name === "" || name.includes("="));
  if (badName)
    throw new UserError(`${quote(badName[0])} is not the name of a variable. Write env as {"NAME": "value"}.`);
}

async function resolveSource(
  host: TaskHost,
  { cmd, template, params, cwd }: RunRequest,
): Promise<Pick<Launch, "source" | "cwd">> {
  if (template !== undefined && cmd === undefined) return prepareTemplate(host, template, params ?? {}, cwd);
  if (cmd === undefined || template !== undefined) throw new UserError("Pass exactly one of cmd and template.");
  if (!cmd[0]) throw new UserError('cmd needs a program as its first item, as in ["npm", "run", "dev"].');
  if (params && Object.keys(params).length > 0) {
    throw new UserError("params belong to a template. With cmd, put the values in cmd or env.");
  }
  return { source: { cmd }, cwd };
}

/** overseer keeps a template's command to itself, but names a package's script as in `npm dev (app)`. */
function scriptOf(template: string): string[] {
  const [, manager, script] = /^(npm|pnpm|yarn|bun) (\S+)/.exec(template) ?? [];
  return manager && script ? [manager, "run", script] : [];
}

async function awaitReady(
  host: TaskHost,
  task: Task,
  readiness: Readiness,
  signal: AbortSignal,
  isNew = true,
): Promise<Started> {
  const start = { after: 0, urls: new Urls() };
  let waited: Waited | undefined;
  // Of a task that was running already, only what it prints from now on counts.
  const crashesAfter = awaitsReadiness(readiness) && !readiness.failOn ? (isNew ? 0 : task.end.line) : undefined;
  if (isWaiting(readiness) || readiness.untilExit) {
    waited = await wait(host, task, { ...readiness, ...start, crashesAfter }, signal);
    const timeoutMs = URL_GRACE_MS[waited.waited];
    if (timeoutMs !== undefined && start.urls.list().length === 0) {
      const after = waited.match?.number ?? 0;
      await wait(host, task, { ...start, after, waitFor: new Pattern("://", "url"), timeoutMs }, signal);
    }
  } else if (readiness.settleMs > 0) await settle(host, task, start, readiness.settleMs, signal);
  const seen = await observe(host, task, START_READING, waited, readiness);
  start.urls.scan(seen.block.rows.filter((row) => row.number <= seen.task.end.line).map((row) => row.text));
  const children = await Promise.all(seen.task.children.map((id) => findTask(host, id)));
  const processes = seen.disposed ? undefined : await unlessBusy(processesUnder(host, seen.task));
  const present = presence(seen.task, processes);
  return {
    ...seen,
    note: seen.note ?? (present.background.length > 0 ? BACKGROUND_NOTE : undefined),
    presence: present,
    urls: start.urls.list(),
    children: children.filter((child) => child !== undefined),
  };
}

/** Keeps a failure to look at a task from reading as a failure to change it. */
async function afterChange<T>(change: string, look: () => Promise<T>): Promise<T> {
  try {
    return await look();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${change}, but its output could not be read. ${error.message}`, error.code);
  }
}

export async function run(
  host: TaskHost,
  request: RunRequest,
  readiness: Readiness,
  signal: AbortSignal,
): Promise<Started> {
  checkText(request);
  const { source, cwd } = await resolveSource(host, request);
  // A template's params have become words of its command.
  if ("cmd" in source) checkText(source);
  const { name, env, terminal } = request;
  const cmd = "cmd" in source ? source.cmd : scriptOf(request.template ?? "");
  const isAgents = request.defaults !== undefined || isInAgentsShell();
  const defaults = { ...request.defaults, ...(isAgents ? await viteDefaults(cmd, cwd) : {}) };
  const { port } = readiness;
  const dryRun = await isTaken(port);
  signal.throwIfAborted();
  const policy = name === undefined ? "reuse" : "start";
  const inherited = callersEnvironment(host);
  const lingering = await lingeringServers(host);
  const {
    started,
    duplicate,
    notes = [],
  } = await host.start({
    source,
    name,
    cwd,
    inherited,
    defaults,
    env,
    duplicate: policy,
    terminal,
    lingering,
    dryRun,
  });
  if (started) {
    // An editor may be on another machine, which is given none of the caller's own variables.
    await shareSecrets(host, started, { ...(host.kind === "shared" ? inherited : {}), ...env });
    const ready = await afterChange(`Task ${label(started)} started`, () =>
      awaitReady(host, started, readiness, signal),
    );
    const lacksTerminal = !host.editor && !started.terminal && (terminal ?? host.kind === "shared");
    const note = joinNotes(ready.note ?? (lacksTerminal ? PIPE_NOTE : undefined), ...notes);
    return { ...ready, duplicateOf: duplicate?.id, note };
  }
  if (!duplicate) throw await portTaken(host, port ?? 0, "so nothing was started");
  await checkPort(host, duplicate, port);
  return { ...(await awaitReady(host, duplicate, readiness, signal, false)), alreadyRunning: true };
}

export async function restart(
  host: TaskHost,
  old: Task,
  request: RestartRequest,
  readiness: Readiness,
  signal: AbortSignal,
): Promise<Started> {
  checkText(request);
  await shareSecrets(host, old, request.env);
  const ended = await host.stop(old.id, "restarted", request.graceMs);
  const { port = 0 } = readiness;
  const consequence = `so task ${label(old)} was restarted but is not known to be ready`;
  const taken = (await isTaken(port)) ? await portTaken(host, port, consequence) : undefined;
  const { differs, ...task } = await host
    .rerun(old.id, request.env, callersEnvironment(host))
    .catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(`Task ${label(old)} is stopped, and did not start again. ${error.message}`, error.code);
    });
  if (taken) throw taken;
  const ready = await afterChange(`Task ${label(task)} restarted`, () => awaitReady(host, task, readiness, signal));
  return { ...ready, ended, note: joinNotes(ready.note, keptEnvironmentNote(differs)) };
}

export async function send(
  host: TaskHost,
  target: Task,
  input: { text: string; enter: boolean },
  conditions: Conditions,
  signal: AbortSignal,
): Promise<Observation> {
  if (target.status !== "RUNNING") {
    throw new UserError(`Task ${label(target)} is ${target.status}, so it takes no input. Restart it first.`);
  }
  const task = await host.send(target.id, input.text, input.enter);
  const echo = task.terminal ? input.text.split("\n") : undefined;
  const start = { after: task.end.line, offset: task.end.offset, echo };
  return afterChange("The text was sent", async () => {
    const waited = isWaiting(conditions) ? await wait(host, task, { ...conditions, ...start }, signal) : undefined;
    if (!waited) await settle(host, task, start, Math.min(SETTLE_MS, conditions.timeoutMs ?? SETTLE_MS), signal);
    return observe(host, task, { ...SEND_READING, after: start.after }, waited);
  });
}
