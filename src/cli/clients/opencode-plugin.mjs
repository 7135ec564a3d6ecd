// A plugin for opencode 1 and 2. opencode runs no command as a hook, so this passes its events on to `overseer-mcp hook`.

import { spawn } from "node:child_process";

const HOOK = ["overseer-mcp", "hook"];
// The command of the MCP server, where opencode's settings are not to hold it.
const SERVER = undefined;
const SHELLS = /^(?:bash|shell)$/;
const EDITS = /^(?:edit|multiedit|write|patch|apply_patch)$/;
// Any other tool may write a file.
const READS =
  /^(?:read|grep|glob|list|lsp|codesearch|webfetch|websearch|todoread|todowrite|task|subagent|skill|question)$/;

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
function callOf(tool, args) {
  const { command, path, filePath = path, patchText } = args ?? {};
  if (SHELLS.test(tool)) return { tool_name: "Bash", tool_input: { command } };
  if (EDITS.test(tool)) return { tool_name: "Edit", tool_input: { file_path: filePath, patch: patchText } };
  return { tool_name: "mcp__tool" };
}

/** The steps of a session, in either version. `show` gives the user a line. */
function stepsOf(directory, parentOf, show) {
  const greetings = new Map();
  const rootOf = async (id) => {
    const parent = await parentOf(id);
    return parent ? rootOf(parent) : id;
  };
  const fire = async (hook_event_name, id, more) => {
    const session_id = await rootOf(id);
    const agent_id = session_id === id ? undefined : id;
    const reply = await runHook({ hook_event_name, session_id, agent_id, ...more }, directory);
    if (reply.systemMessage) await show(reply.systemMessage, id);
    return { ...reply, context: reply.hookSpecificOutput?.additionalContext };
  };
  return {
    greetings,
    /** Gives what to add to the prompt. */
    async prompt(id) {
      if (!greetings.has(id) && !(await parentOf(id))) greetings.set(id, (await fire("SessionStart", id)).context);
      return (await fire("UserPromptSubmit", id)).context;
    },
    async before(id, tool, args) {
      if (READS.test(tool) || EDITS.test(tool)) return;
      const { permissionDecisionReason } = await fire("PreToolUse", id, callOf(tool, args));
      if (permissionDecisionReason) throw new Error(permissionDecisionReason);
    },
    /** Gives what to add to the tool's result. */
    async after(id, tool, args) {
      return READS.test(tool) ? undefined : (await fire("PostToolUse", id, callOf(tool, args))).context;
    },
    /** Gives why the agent is sent back. A parent answers for its subagents. */
    async finish(id, isRepeat) {
      return (await parentOf(id)) ? undefined : (await fire("Stop", id, { stop_hook_active: isRepeat })).reason;
    },
  };
}

async function version1({ client, directory }) {
  const [parents, turns] = [new Map(), new Map()];
  const toast = (message) => {
    client.tui.showToast({ body: { message, variant: "info", duration: 15_000 } }).catch(() => {});
  };
  const steps = stepsOf(directory, (id) => parents.get(id), toast);

  /** This version cannot hold a finish, so the agent gets a new message. */
  const finish = async (id) => {
    const turn = turns.get(id);
    if (!turn || turn.isOver) return;
    turn.isOver = true;
    const reason = await steps.finish(id, turn.isRepeat);
    if (!reason) return;
    const latest = Object.assign(turns.get(id), { reason });
    const body = { agent: latest.agent, model: latest.model, parts: [{ type: "text", text: reason }] };
    await client.session.promptAsync({ path: { id }, body });
  };

  return {
    async config(config) {
      if (SERVER) config.mcp = { overseer: { type: "local", command: SERVER }, ...config.mcp };
    },
    async "chat.message"({ sessionID, agent, model }, { parts }) {
      const texts = parts.filter(({ text }) => text !== undefined);
      const isRepeat = texts.some(({ text }) => text === turns.get(sessionID)?.reason);
      turns.set(sessionID, { agent, model, isRepeat });
      const context = await steps.prompt(sessionID);
      if (context && texts.length > 0) texts.at(-1).text += `\n\n${context}`;
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const greeting = steps.greetings.get(sessionID);
      if (greeting) system.push(greeting);
    },
    "tool.execute.before": ({ tool, sessionID }, { args }) => steps.before(sessionID, tool, args),
    async "tool.execute.after"({ tool, sessionID, args }, result) {
      const context = await steps.after(sessionID, tool, args);
      if (!context) return;
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context });
      else result.output += `\n\n${context}`;
    },
    async event({ event: { type, properties } }) {
      if (type === "session.created") parents.set(properties.info.id, properties.info.parentID);
      if (type === "session.deleted")
        for (const map of [parents, turns, steps.greetings]) map.delete(properties.info.id);
      // A turn that the user has interrupted, or that has failed, is not started again.
      const broken = type === "session.error" && turns.get(properties.sessionID);
      if (broken) broken.isOver = true;
      if (type === "session.idle") await finish(properties.sessionID).catch(() => {});
    },
  };
}

async function version2({ location, mcp, session, tool }) {
  const sentBack = new Set();
  const parentOf = async (sessionID) => (await session.get({ sessionID })).parentID;
  // This version has no way from its server to the user's screen but a message, which the model would read too.
  const steps = stepsOf(location.directory, parentOf, () => {});

  await mcp.transform((servers) => {
    if (SERVER && !servers.get("overseer")) servers.set("overseer", { type: "local", command: SERVER });
  });
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    sentBack.delete(sessionID);
    const context = await steps.prompt(sessionID);
    if (context) prompt.text += `\n\n${context}`;
  });
  await session.hook("context", ({ sessionID, system }) => {
    const text = steps.greetings.get(sessionID);
    if (text) system.push({ type: "text", text });
  });
  await tool.hook("execute.before", (call) => steps.before(call.sessionID, call.tool, call.input));
  await tool.hook("execute.after", async (call) => {
    // A failed call has no result to add to, so its errors are told at the next event.
    const text = call.status === "completed" && (await steps.after(call.sessionID, call.tool, call.input));
    if (!text) return;
    const { content = JSON.stringify(call.result.output) ?? "" } = call.result;
    const added = typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text", text }];
    call.result = { ...call.result, content: added };
  });
  await session.hook("experimental.idle", async ({ sessionID }) => {
    const text = await steps.finish(sessionID, sentBack.has(sessionID));
    if (!text) return;
    sentBack.add(sessionID);
    await session.synthetic({ sessionID, text, description: "overseer-mcp sent the agent back" });
  });
}

export default { id: "overseer-mcp", server: version1, setup: version2 };
