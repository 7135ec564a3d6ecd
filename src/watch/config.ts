import { resolve } from "node:path";
import * as v from "valibot";
import { makeRules, type Rules } from "../builds/parse/rules.ts";
import { UserError } from "../errors.ts";
import { quote } from "../output/budget.ts";
import type { Markers } from "../tasks/host.ts";

export interface Flags {
  cwd?: string;
  startMarker?: string;
  endMarker?: string;
  failMarker?: string;
  regex?: boolean;
  preset?: string;
  logFile?: string;
  task?: string;
  terminal?: boolean;
}

export interface Config {
  target: { task: string } | { cmd: string[]; cwd: string; terminal?: boolean };
  markers: Markers;
  rules: Rules | undefined;
  logFile: string | undefined;
}

const Arguments = v.pipe(v.string(), v.parseJson(), v.array(v.string()));

function command(env: Record<string, string | undefined>): string[] {
  const program = env.MARKER_WATCH_MCP_COMMAND;
  const json = env.MARKER_WATCH_MCP_ARGS?.trim() || "[]";
  const args = v.safeParse(Arguments, json);
  if (!args.success) {
    throw new UserError(
      `MARKER_WATCH_MCP_ARGS must be a JSON array of strings, such as ["--watch"], not ${quote(json)}.`,
    );
  }
  return program ? [program, ...args.output] : [];
}

/** Flags beat variables. */
export function configure(words: string[], flags: Flags, env: Record<string, string | undefined>): Config {
  const markers = {
    preset: flags.preset,
    start: flags.startMarker ?? env.MARKER_WATCH_MCP_START_MARKER,
    end: flags.endMarker ?? env.MARKER_WATCH_MCP_END_MARKER,
    fail: flags.failMarker,
    regex: flags.regex,
  };
  const rules = makeRules(markers);
  const logFile = flags.logFile ?? (env.MARKER_WATCH_MCP_LOG_FILE || undefined);
  if (flags.task !== undefined) {
    if (words.length > 0)
      throw new UserError("--task follows an existing task, so it takes no command. Give one of the two.");
    return { target: { task: flags.task }, markers, rules, logFile };
  }
  const cmd = words.length > 0 ? words : command(env);
  if (!cmd[0]) {
    throw new UserError("There is no command to watch. Put it after --, set MARKER_WATCH_MCP_COMMAND, or pass --task.");
  }
  return {
    target: { cmd, cwd: resolve(flags.cwd ?? env.MARKER_WATCH_MCP_CWD ?? "."), terminal: flags.terminal },
    markers,
    rules,
    logFile,
  };
}
