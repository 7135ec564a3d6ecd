// Hands each of an agent's events to what answers it.

import { basename, dirname, join } from "node:path";
import type { Checker } from "../checker/checker.ts";
import { LATE } from "../checker/sync-edits.ts";
import { realPath } from "../checkout.ts";
import { EditorBusy } from "../errors.ts";
import { secretsIn, secretsOfEnvFiles } from "../tasks/secrets.ts";
import { Wording } from "./agent-message.ts";
import { onPrompt, onTool } from "./on-edit.ts";
import { isLetGo, onLate } from "./on-late.ts";
import { onStart } from "./on-start.ts";
import { onStop } from "./on-stop.ts";
import type { HookReply, HookRequest } from "./request.ts";
import { notChecked } from "./user-summary.ts";

const HANDLERS = { prompt: onPrompt, after: onTool, finish: onStop, late: onLate };

/** Git lists the ignored and the new `.env*` files. A committed one is looked for where a check runs. */
function envFoldersOf({ home, stored, checks }: Checker): string[] {
  const listed = [...(stored.tree?.repositories ?? [])].flatMap(([prefix, { unseen, files }]) =>
    [...unseen, ...files.keys()].flatMap((path) => (basename(path).startsWith(".env") ? dirname(prefix + path) : [])),
  );
  return [...new Set([".", ...checks.all.map(({ dir }) => dir), ...listed])].map((folder) => join(home, folder));
}

async function answer(checker: Checker, request: HookRequest, signal: AbortSignal): Promise<HookReply> {
  const { kind, deadline, cwd, env } = request;
  let inFiles: string[] | undefined;
  const wording = new Wording(checker.home, realPath(cwd), () => {
    inFiles ??= secretsOfEnvFiles(envFoldersOf(checker));
    return [...secretsIn(env), ...inFiles, ...checker.watchers.secrets];
  });
  // Also at a start or a prompt: what is edited from then on can be told from what came before.
  const isCurrent = await checker.refresh(deadline);
  if (kind === "start") return onStart(checker, wording);
  if (!isCurrent) return kind === "finish" ? { line: notChecked(LATE) } : {};
  if (kind === "late" && !(await isLetGo(checker, request, signal))) return {};
  const agent = checker.stored.ledger.agents.get(request.agent);
  return agent ? HANDLERS[kind]({ checker, request, agent, wording, signal }) : {};
}

export async function answerHook(checker: Checker, request: HookRequest, signal: AbortSignal): Promise<HookReply> {
  const isFinish = request.kind === "finish";
  if (isFinish) checker.finishing.add(request.agent);
  try {
    return await answer(checker, request, signal);
  } catch (error) {
    if (!(error instanceof EditorBusy)) throw error;
    return isFinish ? { line: notChecked("Neovim did not answer") } : {};
  } finally {
    if (isFinish) checker.finishing.delete(request.agent);
    checker.scheduler.bell.ring();
    checker.saveSoon();
  }
}
