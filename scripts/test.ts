// Builds the product, finds what the tests need, runs them, and ends with the failures and a line of counts.

import { existsSync, mkdirSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { $ } from "bun";
import { readJunit } from "../src/checks/runners/junit.ts";
import { neovims, overseerNvim, ROOT, tool } from "./toolbox.ts";

const MAX_FAILURE = 2000;

process.chdir(ROOT);
if (!process.env.TEST_BINARY) await $`${process.execPath} build.ts`;
await $`${process.execPath} build.ts bundle`;

const overseer = overseerNvim();
const editors = overseer ? neovims() : [];
const runners = editors.length > 0 ? [tool("just"), tool("task", "go-task"), tool("watchexec")] : [];
const missing = !overseer
  ? "overseer.nvim was not found and could not be cloned; set OVERSEER_NVIM_PATH"
  : editors.length === 0 && "there is no Neovim 0.11 or later on PATH, and micromamba did not install one";

const report = join(ROOT, ".cache/tests.xml");
mkdirSync(dirname(report), { recursive: true });
rmSync(report, { force: true });
const { success } = Bun.spawnSync(
  [
    process.execPath,
    "test",
    "--timeout=90000",
    // Most tests wait on processes, so four files at once are needed to keep a core busy.
    `--parallel=${availableParallelism() * 4}`,
    // The slowest files start first, so that no core idles at the end.
    "--timings=tests/timings.json",
    "--reporter=junit",
    `--reporter-outfile=${report}`,
    ...process.argv.slice(2),
  ],
  {
    stdio: ["ignore", "inherit", "inherit"],
    env: {
      ...process.env,
      TEST_NVIM: editors.map(({ path }) => path).join(delimiter),
      OVERSEER_NVIM_PATH: overseer ?? "none",
      PATH: [process.env.PATH, ...runners.flatMap((path) => (path ? dirname(path) : []))].join(delimiter),
    },
  },
);

// Bun writes no report when no test file matches, and says so itself.
const totals = existsSync(report) ? (/<testsuites [^>]*>/.exec(await Bun.file(report).text())?.[0] ?? "") : "";
const count = (name: string): number => Number(new RegExp(` ${name}="(\\d+)"`).exec(totals)?.[1] ?? 0);
// They are far up among thousands of lines, and a CI may show only the end of its log.
if (totals)
  readJunit(report, ({ attributes: { file, name }, problem }) => {
    const text = (problem?.text || problem?.attributes.message)?.slice(0, MAX_FAILURE);
    if (problem) console.log(`\n${file}: ${name}\n${text}`);
  });
const required = missing && process.env.REQUIRE_OVERSEER === "1";
const failed = Math.max(count("failures"), success && totals && !required ? 0 : 1);
if (missing)
  console.log(`The Neovim tests were skipped${required ? ", which REQUIRE_OVERSEER forbids" : ""}: ${missing}.`);
else if (runners.includes(undefined))
  console.log("The tests of just, go-task or watchexec were skipped: they are not on PATH.");
console.log(
  `${count("tests") - count("failures") - count("skipped")} passed, ${failed} failed, ${count("skipped")} skipped`,
);
process.exit(failed > 0 ? 1 : 0);
