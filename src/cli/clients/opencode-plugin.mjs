// An opencode plugin. opencode runs no command as a hook, so this passes its events on to `overseer-mcp hook`.

import { spawn } from "node:child_process";

const HOOK = ["overseer-mcp", "hook"];
const EDITS = /^(?:edit|multiedit|write|patch|apply_patch)$/;
// Any other tool may write a file.
const READS = /^(?:read|grep|glob|list|lsp|codesearch|webfetch|websearch|todoread|todowrite|task|skill|question)$/;

/** The hook's reply. Whatever goes wrong, opencode goes on. */
function runHook(input, cwd) {
  return new Promise((resolve) => {
    const [program, ...args] = input.hook_event_name === "Stop" ? [...HOOK, "--wait", "120"] : HOOK;
    const child = spawn(program, args, { cwd, stdio: ["pipe", "pipe", "ignore"], timeout: 130_000 });
    const chunks = [];
    child.stdout.on("data", (chunk) => chunks.push(chunk));
    child.on("error", () => resolve("")).on("close", () => resolve(Buffer.concat(chunks).toString()));
    child.stdin.on("error", () => {}).end(JSON.stringify({ ...input, cwd }));
  })
    .then(JSON.parse)
    .catch(() => ({}));
}

/** A call in the terms of Claude Code. */
function callOf(tool, { command, filePath, patchText } = {}) {
  if (tool === "bash") return { tool_name: "Bash", tool_input: { command } };
  if (EDITS.test(tool)) return { tool_name: "Edit", tool_input: { file_path: filePath, patch: patchText } };
  return { tool_name: "mcp__tool" };
}

export const OverseerPlugin = async ({ client, directory }) => {
  const sessions = new Map();
  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  const rootOf = (id) => (sessionOf(id).parent ? rootOf(sessionOf(id).parent) : id);
  const fire = async (hook_event_name, id, more) => {
    const agent = { session_id: rootOf(id), agent_id: sessionOf(id).parent && id };
    const reply = await runHook({ hook_event_name, ...agent, ...more }, directory);
    if (reply.systemMessage) {
      client.tui
        .showToast({ body: { message: reply.systemMessage, variant: "info", duration: 15_000 } })
        .catch(() => {});
    }
    return { ...reply, context: reply.hookSpecificOutput?.additionalContext };
  };

  /** opencode cannot hold a finish, so the agent gets a new message. A parent answers for its subagents. */
  const finish = async (id) => {
    const session = sessionOf(id);
    const { turn } = session;
    if (session.parent || !turn || turn.isOver) return;
    turn.isOver = true;
    const { reason } = await fire("Stop", id, { stop_hook_active: turn.isRepeat });
    if (!reason) return;
    session.reason = reason;
    const body = { agent: session.turn.agent, model: session.turn.model, parts: [{ type: "text", text: reason }] };
    await client.session.promptAsync({ path: { id }, body });
  };

  return {
    async "chat.message"({ sessionID, agent, model }, { parts }) {
      const session = sessionOf(sessionID);
      if (!session.turn && !session.parent) session.greeting = (await fire("SessionStart", sessionID)).context;
      const isRepeat = parts.some(({ text }) => text !== undefined && text === session.reason);
      session.turn = { agent, model, isRepeat };
      await fire("UserPromptSubmit", sessionID);
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const greeting = sessions.get(sessionID)?.greeting;
      if (greeting) system.push(greeting);
    },
    async "tool.execute.before"({ tool, sessionID }, { args }) {
      if (READS.test(tool) || EDITS.test(tool)) return;
      const { permissionDecisionReason } = await fire("PreToolUse", sessionID, callOf(tool, args));
      if (permissionDecisionReason) throw new Error(permissionDecisionReason);
    },
    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (READS.test(tool)) return;
      const { context } = await fire("PostToolUse", sessionID, callOf(tool, args));
      if (!context) return;
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context });
      else result.output += `\n\n${context}`;
    },
    async event({ event: { type, properties } }) {
      if (type === "session.created") sessionOf(properties.info.id).parent = properties.info.parentID;
      if (type === "session.deleted") sessions.delete(properties.info.id);
      // A turn that the user has interrupted, or that has failed, is not started again.
      const broken = type === "session.error" && sessions.get(properties.sessionID)?.turn;
      if (broken) broken.isOver = true;
      if (type === "session.idle") await finish(properties.sessionID).catch(() => {});
    },
  };
};
