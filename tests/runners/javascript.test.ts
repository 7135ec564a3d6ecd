import { describe, expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/toolbox.ts";
import { bunTest } from "../../src/checks/runners/javascript/bun-test.ts";
import { jest } from "../../src/checks/runners/javascript/jest.ts";
import { mocha } from "../../src/checks/runners/javascript/mocha.ts";
import { nodeTest } from "../../src/checks/runners/javascript/node-test.ts";
import { vitest } from "../../src/checks/runners/javascript/vitest.ts";
import { filesIn } from "../../src/checks/runners/report-files.ts";
import { onePerCause } from "../../src/diagnostics/causes.ts";
import { npmBin, project, start, worktree, write } from "../support/system.ts";
import { gapsAfterDamage, NO_PASS, outcomes, pathWith, runWith } from "./support.ts";

const env = pathWith(npmBin("vitest"));

/** `reporting` has the project's own reporter write own.txt, with `settings` or without. */
const RUNNERS = [
  {
    runner: vitest,
    command: "vitest run --globals",
    reporting: "vitest run --globals",
    settings: {
      "vitest.config.mjs": 'export default { test: { reporters: [["junit", { outputFile: "own.txt" }]] } };',
    },
  },
  { runner: jest, command: "jest -i", reporting: "jest -i --reporters=summary --json --outputFile=own.txt" },
  {
    runner: mocha,
    command: "mocha '**/*.test.js' --ignore 'node_modules/**'",
    reporting: "mocha test",
    settings: { ".mocharc.json": '{"reporter": "xunit", "reporter-option": ["output=own.txt"]}' },
  },
  {
    runner: nodeTest,
    head: 'const { describe, it } = require("node:test");',
    command: "node --test",
    reporting: "node --test --test-reporter=tap > own.txt",
  },
  {
    runner: bunTest,
    command: "bun test",
    reporting: "bun test",
    settings: { "bunfig.toml": '[test.reporter]\njunit = "own.txt"\n' },
  },
];

function installed(files: Record<string, string>): string {
  const home = project({ "package.json": "{}", ".gitignore": "node_modules\n", ...files });
  symlinkSync(join(ROOT, "node_modules"), join(home, "node_modules"));
  return home;
}

for (const { runner, head = "", command, reporting, settings } of RUNNERS) {
  const SHOP = {
    "cart.cjs": 'exports.mean = (prices) => {\n  throw new Error("no prices");\n};\n',
    "test/cart.test.js": `${head}
describe("cart", () => {
  it("waits", () => new Promise((resolve) => setTimeout(resolve, 40)));
  it("is empty", () => { require("../cart.cjs").mean([]); });
  it.skip("later", () => {});
});
`,
    "test/tax.test.js": `${head}\nit("has a rate", () => {});\n`,
  };
  const ALL = [
    "failed test/cart.test.js: cart > is empty",
    "passed test/cart.test.js: cart > waits",
    "passed test/tax.test.js: has a rate",
    "skipped test/cart.test.js: cart > later",
  ];

  describe(runner.name, () => {
    test("reports each test, and none of a worktree inside the checkout", async () => {
      const home = installed(SHOP);
      write(worktree(home), { "test/tax.test.js": 'throw new Error("of the other worktree");' });
      const { report, lines, output } = await runWith(runner, home, command, { env });
      expect([outcomes(report), report?.loadFailures, report?.gap]).toEqual([ALL, [], undefined]);
      expect(report?.tests.flatMap(({ failure }) => failure ?? [])).toMatchObject([
        { place: { file: "cart.cjs", line: 2 }, message: expect.stringContaining("no prices") },
      ]);
      expect(report?.tests.find(({ name }) => name === "cart > waits")?.ms).toBeGreaterThan(30);
      expect([output.includes("no prices"), output.includes("of the other worktree")]).toEqual([true, false]);
      expect(runner.showsPass(lines, { tests: 1, files: [] })).toBe(false);
    });

    test("does so behind make and a package script, beside the project's own reporter", async () => {
      const scripts = { "package.json": JSON.stringify({ scripts: { test: reporting } }) };
      const home = installed({ ...SHOP, ...settings, ...scripts, Makefile: "check:\n\tnpm test\n" });
      const { report, setting } = await runWith(runner, home, "make check", { env });
      expect([setting.steps.length, outcomes(report), report?.gap]).toEqual([1, ALL, undefined]);
      expect(readFileSync(join(home, "own.txt"), "utf8")).toContain("has a rate");
    });

    test("runs a part, whose report gives no pass once it is harmed", async () => {
      const only = [{ file: "test/tax.test.js", names: ["has a rate"] }];
      const ran = await runWith(runner, installed(SHOP), command, { env, only });
      expect([outcomes(ran.report), ran.code]).toEqual([["passed test/tax.test.js: has a rate"], 0]);
      expect([1, 2].map((tests) => runner.showsPass(ran.lines, { tests, files: [] }))).toEqual([true, false]);
      const [path = ""] = filesIn(ran.setting.scratch, runner === bunTest ? ".xml" : ".jsonl");
      expect(gapsAfterDamage(runner, ran, path)).toEqual(NO_PASS);
    });

    test("a file that does not load is an error of its own", async () => {
      const home = installed({ "test/a.test.js": `${head}\nconst a = ;\n` });
      expect((await runWith(runner, home, command, { env })).report?.loadFailures).toMatchObject([
        { file: "test/a.test.js", place: { file: "test/a.test.js", line: 2 } },
      ]);
    });

    test("an exit with 0 in the middle gives no pass", async () => {
      const tests = 'it("first", () => {});\nit("quits", () => { process.exit(0); });\nit("never", () => {});\n';
      const { report } = await runWith(runner, installed({ "test/a.test.js": head + tests }), command, { env });
      expect(report?.gap ?? report?.loadFailures[0] ?? report?.tests.find(({ failure }) => failure)).toBeDefined();
    });

    if ([vitest, jest, bunTest].includes(runner))
      test("a new snapshot is told with its cause, and a command that writes it", async () => {
        const source = 'const { it, expect } = globalThis;\nit("looks", () => { expect(1).toMatchSnapshot(); });\n';
        const config = { "vitest.config.mjs": "export default { test: { globals: true } };" };
        const home = installed({ ...config, "test/a.test.js": runner === vitest ? source : source.replace(/.*/, "") });
        const message = (await runWith(runner, home, command, { env })).report?.tests[0]?.failure?.message;
        const [, cure = ""] = /is new, and a check runs with CI=1.* run `(.*)`/.exec(message ?? "") ?? [];
        expect([message, cure]).toEqual([message, expect.stringContaining("test/a.test.js")]);
        await start(["sh", "-c", cure], { cwd: home, env: { ...env, CI: "1" } }).done;
        expect((await runWith(runner, home, command, { env })).code).toBe(0);
      });
  });
}

test("a type error that jest's transformer throws is placed where the compiler says, and listed once", async () => {
  const words = "sum.js:2:7 - error TS2322: It is no number.\n\n2 const a = 1;\n        ~";
  const home = project({
    "package.json": '{"jest": {"transform": {"sum\\\\.js$": "./compile.js"}}}',
    "compile.js": `exports.process = () => { throw Object.assign(new Error(${JSON.stringify(words)}), { stack: "" }); };`,
    "sum.js": "\nconst a = 1;\n",
    "a.test.js": 'require("./sum.js");',
    "b.test.js": 'require("./sum.js");',
  });
  const failures = (await runWith(jest, home, "jest -i", { env })).report?.loadFailures ?? [];
  const diagnostics = failures.map(({ place, message }) => ({ ...place, message }));
  const one = { file: "sum.js", line: 2, column: 7, message: "TS2322: It is no number." };
  expect([diagnostics, onePerCause(diagnostics)]).toEqual([[one, one], [one]]);
});

test("vitest has a report however long the module that our hook needs takes to load", async () => {
  const home = installed({
    "a.test.js": 'it("adds", () => {});',
    "slow-disk.cjs": `const files = require("node:fs/promises"), { readFile } = files;
      files.readFile = async (path, ...rest) => {
        if (String(path).endsWith("/vitest/dist/node.js")) await new Promise((done) => setTimeout(done, 3000));
        return readFile(path, ...rest);
      };`,
  });
  const slow = { ...env, NODE_OPTIONS: `--require ${join(home, "slow-disk.cjs")}` };
  const { report } = await runWith(vitest, home, "vitest run --globals", { env: slow });
  expect(outcomes(report)).toEqual(["passed a.test.js: adds"]);
});
