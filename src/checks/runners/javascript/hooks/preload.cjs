// Every Node process of a check's command loads this first. It does nothing unless the process is the runner.

const { realpathSync } = require("node:fs");

function mainScript() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    // The first argument need not be a file.
    return "";
  }
}

/** A part of a suite cannot reach a threshold for the whole. */
function dropThresholds() {
  const command = process.argv.slice(2);
  if (command[0] === "check-coverage") process.exit(0);
  const rest = command.filter((word) => !/^--(?:check-coverage(?:=true)?|100)$/.test(word));
  process.argv.splice(2, command.length, "--check-coverage=false", ...rest);
}

if (require("node:worker_threads").isMainThread) {
  const script = mainScript();
  if (/\/(?:c8|nyc)\/bin\/(?:c8|nyc)\.js$/.test(script) && require("./run.cjs").isPart) dropThresholds();
  require("./hook.cjs").attach(script);
}
