// Adds a reporter to jest's configuration once that is read. A `--reporters` flag would replace the project's own.

const Module = require("node:module");

const STATUS = { passed: "passed", failed: "failed" };

let run;
let projects = [];

/** What tells a project's tests from another's in the same file. */
function labelOf({ displayName, rootDir, id }) {
  if (displayName) return `[${displayName.name}] `;
  const alike = projects.filter((project) => !project.displayName && project.rootDir === rootDir);
  return alike.length > 1 ? `[project ${alike.findIndex((project) => project.id === id) + 1}] ` : "";
}

function loadError({ testExecError, failureMessage }) {
  // Only the formatted message has the place of the import that failed.
  const formatted = failureMessage?.replace(/^.*Test suite failed to run.*\n/, "");
  return formatted ? run.bounded(formatted) : run.errorText(testExecError);
}

module.exports = class Reporter {
  #running = new Set();
  #finished = 0;

  constructor() {
    run.blameEarlyExit(() => (this.#running.size === 1 ? [...this.#running] : []));
  }

  onTestFileStart({ path }) {
    this.#running.add(path);
  }

  onTestFileResult({ path: file, context }, result) {
    this.#running.delete(file);
    this.#finished++;
    const label = labelOf(context.config);
    for (const { ancestorTitles, title, status, duration, failureMessages } of result.testResults) {
      const name = label + [...ancestorTitles, title].join(" > ");
      const error = status === "failed" ? run.bounded(failureMessages[0] ?? "") : undefined;
      run.record({ kind: "test", file, name, status: STATUS[status] ?? "skipped", ms: duration ?? undefined, error });
    }
    if (result.testExecError) run.record({ kind: "fault", file, error: loadError(result), isOutput: true });
    const { start, end, loadTestEnvironmentStart } = result.perfStats;
    run.record({ kind: "file", file, ms: end - (loadTestEnvironmentStart || start) });
  }

  onRunComplete(_, { numTotalTestSuites, runExecError }) {
    this.#running.clear();
    if (runExecError) run.record({ kind: "fault", error: run.errorText(runExecError) });
    if (this.#finished < numTotalTestSuites) run.record(run.BAILED);
    run.record({ kind: "end" });
  }
};

/** The sequencer sorts what is left after every filter and shard of the command. */
function narrow(Sequencer) {
  const { sort } = Sequencer.prototype;
  Sequencer.prototype.sort = function (all) {
    const tests = all.filter(({ path }) => run.isSelected(path));
    if (tests.length === 0 && run.isPart) run.endWithNothingToRun();
    if (tests.length === 0) run.record({ kind: "end" });
    return sort.call(this, tests);
  };
}

async function withReporter({ globalConfig, ...rest }, requester) {
  if (globalConfig.listTests) return { globalConfig, ...rest };
  run.begin();
  projects = rest.configs;
  narrow(await requester.require("jest-util").requireOrImportModule(globalConfig.testSequencer));
  const changed = { ...globalConfig, reporters: [...(globalConfig.reporters ?? [["default", {}]]), [__filename, {}]] };
  if (run.isPart) changed.collectCoverage = false;
  if (run.namePattern) changed.testNamePattern ||= run.namePattern.source;
  return { ...rest, globalConfig: Object.freeze(changed) };
}

module.exports.attach = (script) => {
  if (!/\/jest(?:-cli)?\/bin\/jest\.js$|\/react-scripts\/scripts\/test\.js$/.test(script)) return;
  run = require("./run.cjs");
  const load = Module._load;
  Module._load = function (request, requester, ...rest) {
    const loaded = load.call(this, request, requester, ...rest);
    if (request !== "jest-config" || !requester.filename.includes("/@jest/core/")) return loaded;
    const readConfigs = async (...args) => withReporter(await loaded.readConfigs(...args), requester);
    return { ...loaded, readConfigs };
  };
};
