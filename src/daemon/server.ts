// The checker as a process of its own. It owns no task, so it is always safe to kill.

import type { Socket } from "node:net";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { answerCheck, answerEnable } from "../checker/answer-check.ts";
import { Checker } from "../checker/checker.ts";
import { sweepState } from "../checker/state-file.ts";
import { statusOf } from "../checker/status.ts";
import { pruneState } from "../checks/prune.ts";
import { statesOf } from "../checks/states.ts";
import { EditorBusy } from "../errors.ts";
import { answerHook } from "../hook/answer.ts";
import { Client, dispatcher, type Handlers } from "../hosts/shared/client.ts";
import { Post } from "../hosts/shared/post.ts";
import { Scope } from "../scope.ts";
import type { TaskHost } from "../tasks/host.ts";
import { type CheckerAddress, socketOf, statePathOf } from "./address.ts";
import { hostsOf } from "./hosts.ts";
import { REQUESTS } from "./protocol.ts";

const IDLE_MS = 30 * 60_000;
const LOOK_MS = 60_000;
const LAST_REPLIES_MS = 50;

/** A checker's answers. A reply travels as JSON, which is quicker than msgpack for thousands of diagnostics. */
export function handlersOf(checker: Checker, down: () => void): Handlers<typeof REQUESTS, unknown> {
  return {
    hello: () => JSON.stringify({ pid: process.pid, home: checker.home }),
    down: () => JSON.stringify(down() ?? null),
    check: async (request, _, signal) => JSON.stringify(await answerCheck(checker, request, signal)),
    enable: async (request, _, signal) => JSON.stringify(await answerEnable(checker, request, signal)),
    states: async ({ look, env }) => {
      if (look) await checker.refresh(Date.now() + LOOK_MS);
      return JSON.stringify(statesOf(checker.checks, checker.scheduler, env));
    },
    status: async () => JSON.stringify(await statusOf(checker)),
    hook: async (request, _, signal) => JSON.stringify(await answerHook(checker, request, signal)),
  };
}

/** Calls `onChange` whenever the set of tasks changes, until the host has gone. */
async function followHost(host: TaskHost, onChange: () => void, signal: AbortSignal): Promise<void> {
  for (let revision = -1; !signal.aborted; ) {
    try {
      const isFirst = revision < 0;
      revision = await host.nextList(revision, signal);
      if (!isFirst) onChange();
    } catch (error) {
      if (!(error instanceof EditorBusy)) return;
    }
  }
}

/** Serves until it is idle, told to end, or without its host or its checkout. `onReady` comes once the address has a checker. */
export async function serveChecker(address: CheckerAddress, onReady: () => Promise<void>): Promise<void> {
  const life = new Scope();
  const hosts = hostsOf(
    address,
    (host) => void followHost(host, () => checker.refreshSoon(), life.signal).then(life.close),
  );
  const checker: Checker = new Checker(address.home, hosts, statePathOf(address));
  const dispatch = dispatcher(REQUESTS, handlersOf(checker, life.close));
  let clients = 0;
  const endIfIdle = (): void => {
    if (checker.scheduler.isBusy) cancelIdle = life.after(IDLE_MS, endIfIdle);
    else life.close();
  };
  let cancelIdle = life.after(IDLE_MS, endIfIdle);
  const serve = async (client: Client): Promise<void> => {
    clients++;
    cancelIdle();
    await client.serve(dispatch);
    if (--clients === 0) cancelIdle = life.after(IDLE_MS, endIfIdle);
  };
  const events = { connection: (socket: Socket) => void serve(new Client(socket)), restored() {}, lost: life.close };
  const post = new Post(address.home, events, () => socketOf(address));
  const isFirst = await post.take();
  await onReady();
  if (!isFirst) return;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, life.close);
  sweepState(statePathOf(address));
  // With no state directory there is nothing to remove.
  pruneState().catch(() => {});
  await life.closed();
  post.leave();
  await sleep(LAST_REPLIES_MS);
}
