// A reporter for `node --test` that writes the journal, and prints nothing.

const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const run = require("./run.cjs");

const MAX_STDERR = 10_000;

const pathOf = (file) => (file?.startsWith("file:") ? fileURLToPath(file) : file && resolve(file));

/** Node shows a file as a test of its own when it has no tests, or when its process fails. */
const isWholeFile = ({ nesting, name, file }) => nesting === 0 && resolve(name) === pathOf(file);

function fileFault({ exitCode, signal, message }, printed) {
  if (signal) return `Its process was ended by ${signal}.`;
  return printed.trim() || (exitCode ? `Its process exited with code ${exitCode}.` : message);
}

function entryOf(event, titles, printed) {
  const { details, skip, todo, line } = event;
  const file = pathOf(event.file);
  const thrown = details.error;
  if (isWholeFile(event)) {
    if (thrown) return { kind: "fault", file, error: fileFault(thrown, printed), isOutput: true };
    return { kind: "test", file, name: "(the whole file)", status: "passed", ms: details.duration_ms };
  }
  const error = thrown && run.errorText(thrown.cause ?? thrown);
  if (details.type === "suite") {
    const isOwnFault = thrown && !["subtestsFailed", "cancelledByParent"].includes(thrown.failureType);
    return isOwnFault ? { kind: "fault", file, error, line } : undefined;
  }
  const status = skip !== undefined || todo !== undefined ? "skipped" : thrown ? "failed" : "passed";
  return { kind: "test", file, name: titles.join(" > "), status, ms: details.duration_ms, error, line };
}

// biome-ignore lint/correctness/useYield: Node wants a generator, and there is nothing to print.
module.exports = async function* report(events) {
  const titles = [];
  const printed = new Map();
  for await (const { type, data } of events) {
    const file = pathOf(data?.file);
    if (type === "test:start") titles.splice(data.nesting, titles.length, data.name);
    else if (type === "test:stderr") printed.set(file, `${printed.get(file) ?? ""}${data.message}`.slice(-MAX_STDERR));
    else if (type === "test:diagnostic" && /^Error: .* after the test ended/.test(data.message))
      printed.set("late", data.message);
    else if (type === "test:complete" && isWholeFile(data))
      run.record({ kind: "file", file, ms: data.details.duration_ms });
    else if (type === "test:pass" || type === "test:fail") {
      const output = printed.get("late") ?? printed.get(file) ?? "";
      const entry = entryOf(data, [...titles.slice(0, data.nesting), data.name], output);
      if (entry) run.record(entry);
      if (isWholeFile(data)) printed.delete("late");
    }
  }
  run.record({ kind: "end" });
};
