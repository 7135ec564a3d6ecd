import { describe, expect, setDefaultTimeout, test } from "bun:test";
import assert from "node:assert";
import { join } from "node:path";
import { tool } from "../../scripts/toolbox.ts";
import { countsIn } from "../../src/checks/reports.ts";
import { go } from "../../src/checks/runners/compiled/go.ts";
import { filesIn } from "../../src/checks/runners/report-files.ts";
import { project } from "../support/system.ts";
import { gapsAfterDamage, goFile, NO_PASS, outcomes, pathWith, runWith } from "./support.ts";

// With an empty cache, the first test compiles the standard library.
setDefaultTimeout(300_000);

const program = tool("go");
const env = { ...pathWith(program), CGO_ENABLED: "0" };

const MODULE = { "go.mod": "module example.com/shop\n\ngo 1.21\n" };
const SHOP = {
  ...MODULE,
  "cart/cart.go": "package cart\n\nfunc Mean(sum, count int) int {\n\treturn sum / count\n}\n",
  "cart/cart_test.go": goFile(
    "cart",
    `func TestMean(t *testing.T) {
	t.Run("of one", func(t *testing.T) { t.Log("quiet") })
	t.Run("of two", func(t *testing.T) { t.Errorf("got %d, want <2>", Mean(2, 2)) })
}
func TestLater(t *testing.T) { t.Skip() }`,
  ),
  "tax/tax_test.go": goFile("tax", "func TestRate(t *testing.T) { time.Sleep(30 * time.Millisecond) }", "time"),
  "package.json": '{"scripts": {"test": "go test -json ./... > own.json; code=$?; cat own.json; exit $code"}}',
  Makefile: "test:\n\tcd cart && go test -v -timeout 1m . ../tax\n",
};

describe.skipIf(!program)("go test", () => {
  test("subtests beyond the limit are counted, and those that fail are still told", async () => {
    const corpus = `func TestCorpus(t *testing.T) {
	for i := 0; i < 50010; i++ {
		t.Run(fmt.Sprint(i), func(t *testing.T) { if i == 50005 { t.Error("bad input") } else if i == 50006 { t.Skip() } })
	}
}`;
    const home = project({ ...MODULE, "a_test.go": goFile("a", corpus, "fmt") });
    const { report = assert.fail() } = await runWith(go, home, "go test ./...", { env });
    expect([report.gap, report.tests.length]).toEqual([undefined, 50_002]);
    expect(countsIn(report)).toEqual({ passed: 50_008, failed: 2, skipped: 1 });
    expect(report.tests.at(-1)).toMatchObject({ name: "TestCorpus/50005", failure: { message: "bad input" } });
  });

  test("a test that logs megabytes of errors is told", async () => {
    const flood = 'func TestFlood(t *testing.T) { for i := 0; i < 90000; i++ { t.Errorf("%*d", i*i%61, i) } }';
    const home = project({ ...MODULE, "some/folder/a_test.go": goFile("a", flood) });
    const { report = assert.fail() } = await runWith(go, home, "go test ./...", { env });
    expect([report.gap, report.tests]).toMatchObject([undefined, [{ name: "TestFlood", status: "failed" }]]);
  });

  test.each([
    ["go test ./...", /^ok {2}\texample.com\/shop\/tax/m, /quiet|=== RUN/],
    ["make test", /=== RUN {3}TestRate/, /"Action"/],
    ["npm test", /"Action":"pass"/, /^ok /m],
  ])("%s reports each test, and prints what it would have", async (command, printed, notPrinted) => {
    const { report, setting, code, output, lines } = await runWith(go, project(SHOP), command, { env });
    expect([setting.steps.length, code === 0, report?.gap, report?.loadFailures]).toEqual([1, false, undefined, []]);
    expect(outcomes(report)).toEqual([
      "failed cart/cart_test.go: TestMean",
      "failed cart/cart_test.go: TestMean/of_two",
      "passed cart/cart_test.go: TestMean/of_one",
      "passed tax/tax_test.go: TestRate",
      "skipped cart/cart_test.go: TestLater",
    ]);
    const named = (name: string) => report?.tests.find((one) => one.name === name);
    expect(named("TestMean/of_two")?.failure).toMatchObject({
      place: { file: "cart/cart_test.go", line: 5 },
      message: "got 1, want <2>",
    });
    expect(named("TestRate")?.ms).toBeGreaterThanOrEqual(30);
    expect(output).toMatch(printed);
    expect(output).not.toMatch(notPrinted);
    expect(go.showsPass(lines, { tests: 1, files: [] })).toBe(false);
  });

  test("a part runs only its tests, a rerun passes by the cache, and a harmed report has a gap", async () => {
    const home = project(SHOP);
    const run = (more: object) => runWith(go, home, "go test ./...", { env, ...more });
    const named = await run({ only: [{ file: "cart/cart_test.go", names: ["TestLater"] }] });
    expect(outcomes(named.report)).toEqual(["skipped cart/cart_test.go: TestLater"]);
    const only = [{ file: "tax/tax_test.go" }];
    const [first, cached, rerun] = [await run({ only }), await run({ only }), await run({ only, isRerun: true })];
    expect([cached, rerun].map(({ output }) => output.includes("(cached)"))).toEqual([true, false]);
    expect(cached.report).toEqual(first.report);
    const sizes = [["tax/tax_test.go"], ["tax/tax_test.go", "cart/cart_test.go"]];
    expect(sizes.map((files) => go.showsPass(first.lines, { tests: 1, files }))).toEqual([true, false]);
    expect(gapsAfterDamage(go, first, join(filesIn(first.setting.scratch, ".start")[0] ?? "", "events"))).toEqual(
      NO_PASS,
    );
  });

  test("a test that ends its process fails, whatever the exit code", async () => {
    const ending = (name: string, code: string, ...imports: string[]) => ({
      [`${name}/a_test.go`]: goFile(
        name,
        `func TestEnd(t *testing.T) { ${code} }\nfunc TestNever(t *testing.T) {}`,
        ...imports,
      ),
    });
    const home = project({
      ...MODULE,
      ...ending("fatal", 'log.Fatal("no database")', "log"),
      ...ending("panics", "var none []int; _ = none[1]"),
      ...ending("zero", "syscall.Exit(0)", "syscall"),
    });
    const { report } = await runWith(go, home, "go test ./...", { env });
    expect(report?.tests).toMatchObject([
      { file: "fatal/a_test.go", name: "TestEnd", failure: { detail: expect.stringContaining("no database") } },
      { file: "panics/a_test.go", failure: { place: { line: 3 }, message: expect.stringContaining("out of range") } },
      { file: "zero/a_test.go", failure: { message: "The process ended during this test" } },
    ]);
    expect(report?.gap).toContain("ended before");
  });

  // The setting makes Go print a build's errors as it did before 1.24.
  test.each(["", "gotestjsonbuildtext=1"])("each error of a build is told once (GODEBUG=%s)", async (GODEBUG) => {
    const home = project({
      ...SHOP,
      "cart/cart.go": "package cart\n\nfunc Mean(sum, count int) int {\n\treturn total / number\n}\n",
      "till/till_test.go": goFile("till", "func TestTill(t *testing.T) { cart.Mean(1, 1) }", "example.com/shop/cart"),
    });
    const { report, output } = await runWith(go, home, "go test ./...", { env: { ...env, GODEBUG } });
    expect(outcomes(report)).toEqual(["passed tax/tax_test.go: TestRate"]);
    expect(report?.loadFailures).toMatchObject([
      { file: "cart/cart.go", place: { line: 4 }, message: "undefined: total", isBuildError: true },
      { file: "cart/cart.go", message: "undefined: number" },
    ]);
    expect(output).toContain("cart/cart.go:4:9: undefined: total");
  });
});
