import * as v from "valibot";
import { KEPT_BUILDS } from "../builds/parse/cutter.ts";
import { answerFor } from "../builds/verdict/answer.ts";
import { awaitBuild, baseline } from "../builds/verdict/await.ts";
import { exitedError, exitFields, versions, type Wording } from "../builds/verdict/failures.ts";
import { FORMATS, iso, MAX_CHARS, outputLength, reportBuild } from "../builds/verdict/report.ts";
import { catchUp } from "../builds/verdict/wait.ts";
import { BuildError } from "../errors.ts";
import { type Tool, toolDefiner } from "../mcp/definitions.ts";
import { choice, integer, MAX_WAIT_MS, text, texts } from "../mcp/fields.ts";
import { sliceWhole } from "../output/budget.ts";
import { optionalUrl } from "../tasks/http.ts";
import type { BackgroundWait } from "./background.ts";
import { MAX_LIVE_CHARS, type Watcher } from "./watcher.ts";

const defineTool = toolDefiner<Watcher>();
const HOUR_MS = 3_600_000;
const advice = "; page through them with get_build's offset";

const WORDING: Wording = {
  afterVersion: "afterVersion",
  unrecognised:
    "No known watcher has been recognised, so the output is read by general rules, which need changed. To have its builds cut exactly, start this server with --preset, or with --start-marker and --end-marker.",
};

const format = v.optional(
  choice(FORMATS, "raw (default with markers), text (cleaned; else the default) or summary (no output)"),
);
const maxChars = v.optional(
  integer("Longest output; the middle is left out (max 1000000)", 1, MAX_LIVE_CHARS),
  MAX_CHARS,
);
const afterVersion = v.optional(integer("Wait for the first build after this one (default: the latest completed)", 0));
const changed = v.optional(
  texts("Files just written or deleted. The answer is the newest build that started after that"),
);

const url = v.optional(text("A localhost URL to request after the edit, for a dev server"));

function waitJson({ id, afterVersion, startedAt, outcome }: BackgroundWait): string {
  if (outcome && "error" in outcome) throw outcome.error;
  return JSON.stringify({ id, afterVersion, status: outcome ? "completed" : "pending", startedAt, ...outcome });
}

const getBuildStatus = defineTool({
  name: "get_build_status",
  description: "The watcher's state (starting, running, idle or exited) and its latest completed version.",
  effect: "read",
  input: {},
  async handler(_args, { tracker, log, startedAt }, signal) {
    await catchUp(tracker, signal);
    const { latest, cutter, exit, task, host, missedBytes } = tracker;
    return JSON.stringify({
      state: tracker.state,
      pid: tracker.pid,
      latestCompletedVersion: latest?.version ?? 0,
      activeVersion: exit ? undefined : cutter.open?.version,
      startedAt: iso(startedAt),
      lastCompletedAt: latest && iso(latest.completedAt),
      latestVersion: latest && {
        version: latest.version,
        durationMs: latest.completedAt - latest.startedAt,
        outputLength: outputLength(tracker, latest),
      },
      ...exitFields(tracker),
      error: exit?.error ?? (exit && exit.outcome !== "exited" ? `The task was ${exit.outcome}.` : undefined),
      host: host.kind,
      taskId: task?.id,
      preset: cutter.rules?.preset ?? null,
      note: cutter.rules ? undefined : WORDING.unrecognised,
      logFileError: log?.error,
      missedBytes: missedBytes || undefined,
    });
  },
});

const getBuild = defineTool({
  name: "get_build",
  description: `One of the last ${KEPT_BUILDS} builds: ok, diagnostics and output. It does not wait, so after an edit use await_build.`,
  effect: "read",
  input: {
    version: v.optional(integer("Which build (default: the latest)", 0)),
    format,
    maxChars,
    offset: v.optional(integer("Read maxChars characters from here, instead of the start and the end", 0)),
  },
  async handler({ version, ...view }, { tracker }, signal) {
    await catchUp(tracker, signal);
    const build = version === undefined ? tracker.latest : tracker.builds.find((kept) => kept.version === version);
    if (build) return JSON.stringify(await reportBuild(tracker, await answerFor(tracker, build), { ...view, advice }));
    if (!tracker.latest && tracker.exit?.error) throw exitedError(tracker);
    const problem =
      version === undefined ? "No build has completed yet" : `Version ${version} has expired, or has not completed`;
    throw new BuildError(
      `${problem}. The last ${KEPT_BUILDS} are kept; await_build waits for the next.`,
      "INVALID_ARGUMENT",
      versions(tracker),
    );
  },
});

const awaitNextBuild = defineTool({
  name: "await_build",
  description:
    'Did my edit pass? After writing files, pass them as changed, with format "summary": you get ok and diagnostics (file, line, message) of a build that started after the edit, at once if it has finished. Without changed, it waits for the first build after afterVersion.',
  effect: "read",
  input: {
    changed,
    afterVersion,
    timeoutMs: v.optional(integer(`Limit of the wait (max ${MAX_WAIT_MS})`, 0, MAX_WAIT_MS), 30_000),
    format,
    maxChars,
    url,
  },
  async handler(given, { tracker }, signal) {
    const args = { ...given, url: optionalUrl(given.url, "url") };
    return JSON.stringify(
      await reportBuild(tracker, await awaitBuild(tracker, args, WORDING, signal), { ...args, advice }),
    );
  },
});

const startBuildWait = defineTool({
  name: "start_build_wait",
  description:
    "await_build in the background, for a build that takes longer than a call may. Returns an id for get_build_wait.",
  effect: "read",
  input: {
    changed,
    afterVersion,
    timeoutMs: v.optional(integer("Limit of the wait (max 1 hour)", 0, HOUR_MS), HOUR_MS),
    url,
  },
  async handler(given, { tracker, waits }, signal) {
    const args = { ...given, url: optionalUrl(given.url, "url") };
    await catchUp(tracker, signal);
    const after = baseline(tracker, args);
    const wait = waits.start(after, async (life) =>
      reportBuild(tracker, await awaitBuild(tracker, { ...args, afterVersion: after }, WORDING, life), { advice }),
    );
    return waitJson(wait);
  },
});

const getBuildWait = defineTool({
  name: "get_build_wait",
  description: "The state of a background wait: pending, or completed with the build as result.",
  effect: "read",
  input: { id: text("The id from start_build_wait") },
  handler: async ({ id }, { waits }) => waitJson(waits.get(id)),
});

const getLiveOutput = defineTool({
  name: "get_live_output",
  description: "The watcher's most recent raw output, with any open build. For a build that seems stuck.",
  effect: "read",
  input: { tailChars: v.optional(integer("How many characters (max 1000000)", 1, MAX_LIVE_CHARS), 50_000) },
  async handler({ tailChars }, { live, tracker }, signal) {
    await catchUp(tracker, signal);
    const window = 3 * tailChars + 3;
    const recent = live.last(window);
    const whole = sliceWhole(recent, Math.max(0, recent.length - tailChars));
    const output = whole.length > tailChars ? whole.slice(2) : whole;
    const truncated = output.length < recent.length || live.size > window;
    return JSON.stringify({ output, outputLength: output.length, truncated, totalBytes: live.size });
  },
});

export const TOOLS: Tool<Watcher>[] = [
  getBuildStatus,
  getBuild,
  awaitNextBuild,
  startBuildWait,
  getBuildWait,
  getLiveOutput,
];
