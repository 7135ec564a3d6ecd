import { describe, expect, test } from "bun:test";
import { renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { tool } from "../../scripts/toolbox.ts";
import { cargo } from "../../src/checks/runners/compiled/cargo.ts";
import { filesIn } from "../../src/checks/runners/report-files.ts";
import { project, worktree, write } from "../support/system.ts";
import { gapsAfterDamage, NO_PASS, outcomes, pathWith, runWith } from "./support.ts";

const program = tool("cargo", "rust");
const env = pathWith(program);

const manifest = (more = "") => `[package]\nname = "the-shop"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
const ONE = { "Cargo.toml": manifest("[lib]\ndoctest = false\n") };
const priced = (price: number) => `pub const PRICE: u8 = ${price};\n#[test]\nfn price() { assert_eq!(PRICE, 1) }\n`;

const SHOP = {
  "Cargo.toml": '[workspace]\nmembers = ["the shop"]\nresolver = "2"\n',
  "the shop/Cargo.toml": manifest('[[test]]\nname = "own"\nharness = false\n'),
  "the shop/src/lib.rs": "pub mod cart;\n#[test]\n#[ignore]\nfn later() {}\n",
  "the shop/src/cart.rs": `/// \`\`\`
/// assert_eq!(the_shop::cart::mean(2, 1), 3);
/// \`\`\`
pub fn mean(sum: u8, count: u8) -> u8 {
    sum / count
}
#[cfg(test)]
mod tests {
    #[test]
    fn none() { print!("no items"); super::mean(1, 0); }
    #[test]
    fn one() { std::thread::sleep(std::time::Duration::from_millis(30)) }
    #[test]
    #[should_panic]
    fn one_more() {}
}
`,
  "the shop/tests/own.rs": 'fn main() { assert!(std::env::args().all(|arg| !arg.contains("json"))) }\n',
  "package.json": '{"scripts": {"test": "cargo test --no-fail-fast -- --nocapture --format terse"}}',
  Makefile: "test:\n\tcargo -q test --manifest-path 'the shop/Cargo.toml'\n",
};

describe.skipIf(!program)("cargo test", () => {
  test("reports each test of each target, however it is started, and runs parts", async () => {
    const home = project(SHOP);
    for (const command of ["cargo test", "make test", "npm test"]) {
      const { report, setting, code, output, lines } = await runWith(cargo, home, command, { env });
      expect([setting.steps.length, code === 0, report?.gap, report?.loadFailures]).toEqual([1, false, undefined, []]);
      expect(outcomes(report)).toEqual([
        "failed the shop/src/cart.rs: cart::mean (doctest)",
        "failed the shop/src/cart.rs: cart::tests::none",
        "failed the shop/src/cart.rs: cart::tests::one_more",
        "passed the shop/src/cart.rs: cart::tests::one",
        "passed the shop/tests/own.rs: (the whole file)",
        "skipped the shop/src/lib.rs: later",
      ]);
      const named = (end: string) => report?.tests.find(({ name }) => name.endsWith(end));
      expect(["none", "one_more"].map((name) => named(name)?.failure)).toMatchObject([
        { place: { file: "the shop/src/cart.rs", line: 5 }, message: "attempt to divide by zero" },
        { place: { line: 15 }, message: expect.stringContaining("did not panic") },
      ]);
      expect(named("::one")?.ms).toBeGreaterThanOrEqual(30);
      expect(output).toContain("test result: FAILED. 1 passed; 2 failed; 1 ignored;");
      expect(output.includes("test cart::tests::one ... ok")).toBe(command === "cargo test");
      expect(output).not.toContain('"type"');
      expect(cargo.showsPass(lines, { tests: 1, files: [] })).toBe(false);
    }

    const file = "the shop/src/cart.rs";
    expect((await runWith(cargo, home, "cargo test", { env, only: [{ file }] })).report?.tests).toHaveLength(4);
    const part = await runWith(cargo, home, "cargo test", { env, only: [{ file, names: ["cart::tests::one"] }] });
    expect([outcomes(part.report), part.code]).toEqual([[`passed ${file}: cart::tests::one`], 0]);
    expect([1, 2].map((tests) => cargo.showsPass(part.lines, { tests, files: [] }))).toEqual([true, false]);
    const [run = ""] = filesIn(filesIn(part.setting.scratch, ".start")[0] ?? "", ".run");
    expect(gapsAfterDamage(cargo, part, join(run, "events"))).toEqual(NO_PASS);
  });

  test("an exit with 0 in the middle is an error, and so is each of the compiler's", async () => {
    const home = project({ ...ONE, "src/lib.rs": "#[test]\nfn quits() { std::process::exit(0) }\n" });
    const { report, code, lines } = await runWith(cargo, home, "cargo test", { env });
    expect([code, cargo.showsPass(lines, { tests: 0, files: [] })]).toEqual([0, false]);
    expect(report).toMatchObject({
      loadFailures: [{ file: "src/lib.rs", place: { line: 2 }, detail: "Running: quits" }],
      gap: expect.stringContaining("ended before"),
    });
    write(home, { "src/lib.rs": 'pub const A: u8 = "";\n' });
    expect((await runWith(cargo, home, "cargo test; echo done", { env })).report?.loadFailures).toMatchObject([
      { file: "src/lib.rs", code: "E0308", isBuildError: true },
    ]);
  });

  test("an older file that is moved into place is built, and nothing else is built again", async () => {
    const home = project({ ...ONE, "src/lib.rs": priced(1), "lib.old": priced(2) });
    const run = () => runWith(cargo, home, "cargo test", { env });
    expect((await run()).code).toBe(0);
    expect((await run()).output).not.toContain("Compiling");
    utimesSync(join(home, "lib.old"), 1e9, 1e9);
    renameSync(join(home, "lib.old"), join(home, "src/lib.rs"));
    expect(outcomes((await run()).report)).toEqual(["failed src/lib.rs: price"]);
  });

  test("worktrees that share a folder for builds each test their own code", async () => {
    const home = project({ ...ONE, "src/lib.rs": priced(1), ".gitignore": "trees\n" });
    const other = worktree(home);
    write(other, { "src/lib.rs": priced(2) });
    const shared = { env: { ...env, CARGO_TARGET_DIR: project() } };
    expect((await runWith(cargo, home, "cargo test", shared)).code).toBe(0);
    expect(outcomes((await runWith(cargo, other, "cargo test", shared)).report)).toEqual(["failed src/lib.rs: price"]);
  });

  test("a project's own way to start test binaries is kept", async () => {
    const config = "[target.'cfg(unix)']\nrunner = ['env', 'STARTED=1']\n";
    const source = '#[test]\nfn started() { std::env::var("STARTED").unwrap(); }\n';
    const home = project({ ...ONE, ".cargo/config.toml": config, "src/lib.rs": source });
    const { report, lines } = await runWith(cargo, home, "cargo test", { env });
    expect([report, cargo.showsPass(lines, { tests: 1, files: [] })]).toEqual([undefined, true]);
  });
});
