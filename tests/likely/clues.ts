import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { stepsOf } from "../../src/project/commands/steps.ts";
import { Tree } from "../../src/project/folder.ts";
import { git, project, write } from "../support/system.ts";

const RUNNERS = [
  ["vitest", /\.test\.[jt]s$/],
  ["pytest", /test_\w+\.py$/],
  ["go test", /_test\.go$/],
  ["cargo test", /tests\/\w+\.rs$/],
  ["mvn", /Test\.java$/],
].map(([name, files]) => ({
  name,
  isStartedBy: ({ words }) => `${words.join(" ")} `.startsWith(`${name} `),
  isTestFile: (path) => files.test(path),
}));

export const scripts = (scripts, more = {}) => JSON.stringify({ scripts, ...more }, null, 2);

/** Commits files. The result makes edits, and gives the clues for a command after them. */
export function committed(files) {
  const home = project(files);
  git(home, "init", "-b", "main");
  git(home, "add", ".");
  git(home, "commit", "-m", "files");
  const cache = project();
  return (command, edits = {}, { dir = ".", ...more } = {}) => {
    write(home, edits);
    const cmd = typeof command === "string" ? command.split(" ") : command;
    const steps = stepsOf(cmd, new Tree(home).top.at(dir));
    const listed = execFileSync("git", ["ls-files", "-co", "--exclude-standard"], { cwd: home, encoding: "utf8" });
    return {
      home,
      check: { cmd, dir },
      steps,
      runners: RUNNERS.filter((runner) => steps.some(runner.isStartedBy)),
      env: process.env,
      edited: Object.keys(edits),
      files: listed.trim().split("\n"),
      testMs: new Map(),
      failed: [],
      wholeMs: 60_000,
      cache,
      ...more,
    };
  };
}

/** Runs a part, or a check. */
export function run({ home }, { cmd: [program, ...args], dir, env }) {
  const options = { cwd: join(home, dir), env: { ...process.env, NO_COLOR: "1", ...env }, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(program, args, options);
  return { status, output: stdout + stderr };
}

/** A part as "folder: command", without the variables of a package manager. */
export function shown({ cmd, dir }) {
  const line = cmd[0] === "sh" ? cmd[2] : cmd.join(" ");
  return `${dir}: ${line.replace(/export \w+='[^']*' && /g, "")}`;
}
