// Listens to mocha's runner beside the project's reporter, since mocha takes only one.

const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { inspect } = require("node:util");

const SCRIPT = /^(.*\/mocha)\/(?:bin\/_?mocha(?:\.js)?|lib\/cli\/cli\.js)$/;
const DEFINES_TESTS = /^[ \t]*(?:describe|context|suite|it|specify|test)(?:\.\w+)?\s*\(/m;
const DEFINES_ROOT_HOOK = /^(?:before|after|(?:before|after)Each|setup|teardown|suiteSetup|suiteTeardown)\s*\(/m;

let run;

/** Files share one process, and a project's set-up is often just another of them. */
function maySetUp(file) {
  if (!run.isPart || run.isInOtherWorktree(file)) return false;
  const source = readFileSync(file, "utf8");
  return !DEFINES_TESTS.test(source) || DEFINES_ROOT_HOOK.test(source);
}

function errorText(error) {
  const isComparison = error?.showDiff !== false && error?.expected !== undefined && !error.message?.includes("\n");
  // The project's reporter may have turned the values into text already.
  const shown = (value) => (typeof value === "string" ? value.replace(/\s*\n\s*/g, " ") : inspect(value));
  const notes = isComparison ? [`expected: ${shown(error.expected)}`, `actual: ${shown(error.actual)}`] : [];
  return run.errorText(error, notes);
}

/** One start of mocha. */
class Start {
  /** The file that is loading, or whose tests are running. */
  current;
  #since = 0;

  constructor(mocha) {
    run.begin();
    if (run.isPart && !mocha.files.some(run.isSelected)) run.endWithNothingToRun();
    mocha.files = mocha.files.filter((file) => run.isSelected(file) || maySetUp(file));
    if (run.namePattern && !mocha.options.grep) mocha.grep(run.namePattern);
    run.blameEarlyExit(() => (this.current ? [this.current] : []));
    mocha.suite.on("pre-require", (_, file) => this.enter(file));
    mocha.suite.on("post-require", () => this.enter(undefined));
  }

  enter(file) {
    const now = performance.now();
    if (this.current) run.record({ kind: "file", file: this.current, ms: now - this.#since });
    this.current = file;
    this.#since = now;
  }

  listen(runner, { bail, parallel }) {
    const recordTest = (test, status, error) => {
      const name = test.titlePath().join(" > ");
      run.record({ kind: "test", file: test.file, name, status, ms: test.duration, error });
    };
    // A parallel run's events come all at once, when a file has ended.
    if (!parallel) runner.on("suite", (suite) => suite.parent?.root && this.enter(suite.file));
    if (!parallel) runner.on("test", (test) => test.file !== this.current && this.enter(test.file));
    runner.on("pass", (test) => recordTest(test, "passed"));
    runner.on("pending", (test) => recordTest(test, "skipped"));
    runner.on("fail", (test, error) => {
      if (test.type === "test" && test.file) recordTest(test, "failed", errorText(error));
      else run.record({ kind: "fault", file: test.file ?? undefined, error: errorText(error) });
      if (bail) run.record(run.BAILED);
    });
    runner.once("end", () => {
      this.enter(undefined);
      run.record({ kind: "end" });
    });
  }

  fail(error) {
    const file = this.current;
    this.enter(undefined);
    run.record(
      { kind: "fault", file, error: errorText(error) },
      { kind: "gap", why: "Mocha runs no tests when one of its files does not load." },
    );
  }
}

function hook({ prototype }) {
  const { loadFilesAsync, run: runTests } = prototype;
  // A test may make a Mocha of its own.
  let first;
  let start;
  const startOf = (mocha) => {
    first ??= mocha;
    start ??= new Start(mocha);
    return mocha === first ? start : undefined;
  };
  prototype.loadFilesAsync = async function (...args) {
    const own = startOf(this);
    try {
      await loadFilesAsync.apply(this, args);
    } catch (error) {
      own?.fail(error);
      throw error;
    }
    if (!own || !run.isPart) return;
    const isWanted = ({ file }) => !file || run.isSelected(file);
    this.suite.suites = this.suite.suites.filter(isWanted);
    this.suite.tests = this.suite.tests.filter(isWanted);
  };
  prototype.run = function (...args) {
    const own = startOf(this);
    const runner = runTests.apply(this, args);
    own?.listen(runner, this.options);
    return runner;
  };
}

exports.attach = (script) => {
  const folder = SCRIPT.exec(script)?.[1];
  if (!folder) return;
  run = require("./run.cjs");
  const load = createRequire(script);
  const isModule = load(`${folder}/package.json`).type === "module";
  hook(load(`${folder}/lib/mocha.${isModule ? "cjs" : "js"}`));
};
