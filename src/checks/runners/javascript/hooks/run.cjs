// What the hooks share inside a runner's process: which tests to run, and the journal that journal.ts reads.

const { appendFileSync, realpathSync } = require("node:fs");
const { delimiter, join } = require("node:path");
const settings = require("./settings.json");

const MAX_ERROR = 20_000;
const only = settings.only && new Set(settings.only);
// A runner that is started again writes on in the journal of its first process.
const journal = process.env.OVERSEER_MCP_JOURNAL ?? join(__dirname, `${Date.now()}-${process.pid}.jsonl`);

function record(...entries) {
  appendFileSync(journal, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
}

/** Takes every runner's hook out of the environment, since a runner that a test starts is no part of the check. */
function leaveEnvironment() {
  const { env } = process;
  const options = env.NODE_OPTIONS?.replace(/ ?--require "(?:[^"\\]|\\.)*\/overseer-mcp-preload\.cjs"/g, "");
  if (options) env.NODE_OPTIONS = options;
  else delete env.NODE_OPTIONS;
  const folders = env.PATH?.split(delimiter).filter((folder) => !folder.endsWith(`/${settings.shims}`));
  if (folders) env.PATH = folders.join(delimiter);
}

/** From here on, a journal with no end means that the runner did not finish. */
function begin() {
  leaveEnvironment();
  record({ kind: "start", cwd: process.cwd() });
}

function endWithNothingToRun() {
  record({ kind: "end" });
  process.exit(0);
}

function realPath(file) {
  try {
    return realpathSync(file);
  } catch {
    // A plugin may make up a test file.
    return file;
  }
}

const isInOtherWorktree = (file) => settings.otherWorktrees.some((top) => realPath(file).startsWith(`${top}/`));
const isSelected = (file) => (only ? only.has(realPath(file)) : !isInOtherWorktree(file));

/** A stack is at the end, so the middle goes. */
function bounded(text) {
  return text.length > MAX_ERROR ? `${text.slice(0, MAX_ERROR / 2)}\n${text.slice(-MAX_ERROR / 2)}` : text;
}

/** What was thrown as text: its words, then `notes`, then its stack. */
function errorText(error, notes = []) {
  if (typeof error?.message !== "string") return bounded(String(error));
  const words = error.name && !error.message.startsWith(error.name) ? `${error.name}: ${error.message}` : error.message;
  const stack = String(error.stack ?? "").replace(error.message, "");
  const frames = stack.split("\n").filter((line) => /^\s+at /.test(line));
  // Node puts the place of a syntax error before its message.
  const source = /^(\S+:\d+)\n/.exec(stack)?.[1];
  const cause = error.cause?.message ? [`Caused by: ${error.cause.message}`] : [];
  return bounded([words, ...notes, ...cause, ...(source ? [`    at ${source}`] : []), ...frames].join("\n"));
}

/** Blames the files that were running if the process exits before the runner has finished. */
function blameEarlyExit(runningFiles) {
  process.on("exit", (code) => {
    const error = `The process exited with code ${code} before the tests of this file had finished.`;
    record(...runningFiles().map((file) => ({ kind: "fault", file, error })));
  });
}

module.exports = {
  isPart: only !== undefined,
  settings,
  journal,
  namePattern: settings.namePattern && new RegExp(settings.namePattern),
  BAILED: { kind: "gap", why: "The runner stopped at its limit of failures, so some tests may not have run." },
  record,
  leaveEnvironment,
  begin,
  endWithNothingToRun,
  isInOtherWorktree,
  isSelected,
  bounded,
  errorText,
  blameEarlyExit,
};
