// Reads vitest's own state after its run. A `--reporter` flag would replace the reporters that the project configured.

const { subscribe } = require("node:diagnostics_channel");
const Module = require("node:module");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");

const STATUS = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped" };
const FILE_TIMES = ["prepareDuration", "environmentLoad", "setupDuration", "collectDuration"];

let run;

function errorText(error) {
  // These have been through the source maps.
  const frames = error.stacks?.map(({ file, line, column }) => `    at ${file}:${line}:${column}`) ?? [];
  const source = error.loc && error.id ? [`    at ${error.id}:${error.loc.line}:${error.loc.column}`] : [];
  const stack = [...source, ...frames, error.stack].join("\n");
  const lacksSnapshot = /^Snapshot `.*` mismatched/.test(error.message) && String(error.expected) === "undefined";
  const notes = lacksSnapshot ? ["New snapshot was not written"] : error.diff ? [error.diff] : [];
  return run.errorText({ ...error, name: error.name, message: error.message, cause: error.cause, stack }, notes);
}

function* entriesOf(task, titles, file) {
  const errors = task.result?.state === "fail" ? (task.result.errors ?? []) : [];
  const error = errors[0] && errorText(errors[0]);
  if (task.tasks) {
    if (error) yield { kind: "fault", file: file.filepath, error };
    for (const inner of task.tasks) yield* entriesOf(inner, [...titles, inner.name], file);
    return;
  }
  const status = STATUS[task.result?.state] ?? STATUS[task.mode];
  const name = `${file.projectName ? `[${file.projectName}] ` : ""}${titles.join(" > ")}`;
  if (status) yield { kind: "test", file: file.filepath, name, status, ms: task.result?.duration, error };
  else yield { kind: "gap", why: "The runner ended before all of its tests had run." };
}

function report(vitest, specs, thrown, signals) {
  const files = vitest.state.getFiles();
  let failures = 0;
  for (const file of files) {
    const entries = [...entriesOf(file, [], file)];
    const ms = FILE_TIMES.reduce((sum, part) => sum + (file[part] ?? 0), file.result?.duration ?? 0);
    failures += entries.filter(({ status }) => status === "failed").length;
    for (const entry of entries) run.record(entry);
    run.record({ kind: "file", file: file.filepath, ms });
  }
  const finished = new Set(
    files.filter((file) => STATUS[file.result?.state ?? file.mode]).map((file) => file.filepath),
  );
  const unfinished = specs.map(fileOf).filter((file) => !finished.has(file));
  for (const error of [...thrown, ...vitest.state.getUnhandledErrors()]) {
    const isCrash = /Worker exited unexpectedly|Channel closed/.test(`${error.message} ${error.cause?.message}`);
    if (isCrash) {
      const text = `A worker ended${signals.size > 0 ? ` by ${[...signals].join(", ")}` : ""} before its tests had finished.`;
      run.record({ kind: "fault", file: unfinished.length === 1 ? unfinished[0] : undefined, error: text });
    } else run.record({ kind: "fault", file: error.VITEST_TEST_PATH, error: errorText(error) });
  }
  if (vitest.config.bail > 0 && failures >= vitest.config.bail) run.record(run.BAILED);
  if (unfinished.length > 0) run.record({ kind: "gap", why: "The runner ended before all of its files had run." });
  run.record({ kind: "end" });
}

const fileOf = (spec) => spec.moduleId ?? spec[1];

/** Before vitest 5, a shard is cut from whatever files are passed on. */
async function shardOf(vitest, specs) {
  if (!vitest.config.shard || vitest._shardSpecifications) return specs;
  const shard = await new vitest.config.sequence.sequencer(vitest).shard(specs);
  vitest.config.shard = undefined;
  return shard;
}

function leaveOutCoverage(vitest) {
  for (const { config } of [vitest, ...vitest.projects]) config.coverage.enabled = false;
  if (Object.hasOwn(vitest, "coverageProvider")) vitest.coverageProvider = null;
}

function follow(vitest) {
  if (Object.hasOwn(vitest, "runFiles")) return;
  run.begin();
  if (run.isPart) leaveOutCoverage(vitest);
  if (run.namePattern && !vitest.config.testNamePattern) vitest.configOverride.testNamePattern = run.namePattern;
  // Vitest does not say which signal ended a worker.
  const signals = new Set();
  subscribe("child_process", ({ process: child }) =>
    child.once("exit", (_, signal) => signal && !child.killed && signals.add(signal)),
  );
  const endWithNoFiles = () => run.record({ kind: "end" });
  process.once("exit", endWithNoFiles);
  const { runFiles } = vitest;
  vitest.runFiles = async (all, ...rest) => {
    process.off("exit", endWithNoFiles);
    const specs = (await shardOf(vitest, all)).filter((spec) => run.isSelected(fileOf(spec)));
    if (specs.length === 0) run.endWithNothingToRun();
    const thrown = [];
    try {
      return await runFiles.call(vitest, specs, ...rest);
    } catch (error) {
      thrown.push(error);
      throw error;
    } finally {
      report(vitest, specs, thrown, signals);
    }
  };
}

function before(prototype, method, action) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    action(this, ...args);
    return original?.apply(this, args);
  };
}

async function hook(folder) {
  const load = (name) => import(pathToFileURL(join(folder, "dist", name)).href);
  const { Vitest } = await load("node.js");
  if (Vitest) return before(Vitest.prototype, "start", follow);
  // Vitest 2 shows its instance only to reporters.
  const { ReportersMap } = await load("reporters.js");
  for (const { prototype } of Object.values(ReportersMap)) before(prototype, "onInit", (_, vitest) => follow(vitest));
}

exports.attach = (script) => {
  if (!script.endsWith("/vitest/vitest.mjs")) return;
  run = require("./run.cjs");
  // A release that is built otherwise runs as it is, and leaves no report.
  const hooked = hook(dirname(script)).catch(() => {});
  // On a busy machine vitest could otherwise start before the hook is in place.
  const { runMain } = Module;
  Module.runMain = (...args) => hooked.then(() => runMain(...args));
};
