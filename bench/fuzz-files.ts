// Seeded fuzzing of the files that we read: a project's manifests, and our own stored checks and results.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { CHECK_NAME, readChecks } from "../src/checks/config.ts";
import { readResults } from "../src/checks/history.ts";
import { folderOf } from "../src/checks/state-folder.ts";
import { UserError } from "../src/errors.ts";
import { MAX_SUGGESTIONS, suggest } from "../src/project/suggest/suggest.ts";
import { declaredTemplates } from "../src/project/templates.ts";
import { cli, project, write } from "../tests/support/system.ts";
import { addCheck, checkout, shell } from "./checkout.ts";
import { cpuTimed, figure } from "./measure.ts";
import { seeded } from "./stage.ts";

const INPUTS = 3000;
const EVERY = 50;
const MAX_CPU_MS = 5000;
// An error of the runtime's means that a parser met a shape that it had not thought of.
const SLIP = /undefined is not|null is not|is not a function|is not iterable|Invalid regular expression/;

const MANIFESTS: Record<string, string> = {
  "package.json": JSON.stringify({
    packageManager: "pnpm@9.0.0",
    workspaces: ["web/*"],
    scripts: { lint: "eslint . && prettier --check .", pretest: "npm run lint", test: "CI=1 vitest", dev: "vite" },
    devDependencies: { typescript: "5" },
  }),
  "tsconfig.json": '{"extends":"./tsconfig.json","compilerOptions":{"noEmit":true},"references":[{"path":"web"}]}',
  "deno.json":
    '{"workspace":["web"],"tasks":{"test":{"command":"deno test","dependencies":["lint"]},"lint":"deno lint"}}',
  "turbo.json": '{"tasks":{"test":{"dependsOn":["^lint"]},"dev":{"persistent":true}}}',
  "pnpm-workspace.yaml": "packages:\n  - &all 'web/*'\n  - '!web/old'\nmore: [*all, {a: 1}]\n",
  "Cargo.toml": '[package]\nname = "a"\n\n[workspace]\nmembers = ["web/*"]\n\n[lints.clippy]\nall = "deny"\n',
  "pyproject.toml": '[project]\ndependencies = ["pytest"]\n\n[tool.ruff]\nfix = true\n\n[tool.mypy]\nfiles = ["a"]\n',
  "setup.cfg": "[tool:pytest]\ntestpaths = tests\n[mypy]\n",
  "go.mod": "module example.test/a\n\ngo 1.22\n",
  Makefile:
    "A := a\nB = $(A) \\\n b\ninclude Makefile\n.PHONY: test\nifdef A\ntest: lint ## Tests\n\t@$(B) test\nendif\nlint:\n\t$(MAKE) -C web vet\n",
  justfile:
    "import 'justfile'\na := \"b\"\nalias t := test\n# Tests\n[private]\ntest x='1' *rest: (lint x)\n  cargo test {{a}}\nlint y:\n  just test\n",
  Procfile: "web: node server.js\nworker: A=1 sh work.sh\n",
};

const PIECES = [
  "$(",
  "$(A)",
  "A = $(A)$(A)\n",
  "{{",
  "\\\n",
  "a: ",
  "- ",
  "&& ",
  "npm run test",
  "**/",
  "{a,b}",
  "../",
  "__proto__",
  "😀",
];
const piece = fc.oneof(fc.constantFrom(...PIECES), fc.constantFrom(..."\0\n\t \"'`\\#:=,.*[]{}()"));
const DAMAGE = fc.record({
  /** Which text, where in it, and which of its values. */
  picks: fc.tuple(fc.nat(), fc.nat(), fc.nat()),
  cut: fc.constantFrom(0, 0, 1, 10, 1e6),
  text: fc.tuple(fc.array(piece, { maxLength: 3 }), fc.constantFrom(1, 1, 1, 30, 5000)),
  value: fc.option(fc.jsonValue({ maxDepth: 2 }), { nil: undefined, freq: 2 }),
});
type Damage = typeof DAMAGE extends fc.Arbitrary<infer T> ? T : never;

/** In JSON that stays well formed, one value is replaced. In any other text, a part is. */
function damaged(text: string, { picks: [, at, nth], cut, text: [pieces, times], value }: Damage): string {
  if (value === undefined || !text.startsWith("{")) {
    const from = at % text.length;
    return text.slice(0, from) + pieces.join("").repeat(times) + text.slice(from + cut);
  }
  const values: unknown[] = [];
  JSON.parse(text, (_, one) => values.push(one));
  let left = nth % values.length;
  return JSON.stringify(JSON.parse(text, (_, one) => (left-- === 0 ? value : one)));
}

/** Each input is one of the files, damaged. */
function inputs(files: Record<string, string>, seed: number): { name: string; text: string; story: string }[] {
  const names = Object.keys(files);
  return seeded(DAMAGE, INPUTS, seed).map((damage, index) => {
    const name = names[damage.picks[0] % names.length] ?? "";
    const text = damaged(files[name] ?? "", damage);
    return { name, text, story: `input ${index}, ${name}: ${JSON.stringify(text.slice(0, 600))}` };
  });
}

export async function fuzzManifests(): Promise<string> {
  const dir = project({ ...MANIFESTS, "web/a/package.json": '{"scripts":{"test":"jest"}}', "tests/test_a.py": "" });
  let [slowest, refused] = [0, 0];
  for (const { name, text, story } of inputs(MANIFESTS, 43)) {
    write(dir, { [name]: text });
    const { ms, result } = cpuTimed(() => [suggest(dir), declaredTemplates(dir)] as const);
    const [{ suggestions, problems }, templates] = result;
    assert(ms < MAX_CPU_MS, `${figure(ms, "ms")} for ${story}`);
    assert.doesNotMatch([...problems, ...templates.problems].join("\n"), SLIP, story);
    assert(suggestions.length > 0 && suggestions.length <= MAX_SUGGESTIONS, story);
    for (const one of suggestions) assert(CHECK_NAME.test(one.name) && !one.dir.includes(".."), story);
    slowest = Math.max(slowest, ms);
    refused += Number(problems.length > 0);
    write(dir, { [name]: MANIFESTS[name] ?? "" });
  }
  return `${INPUTS} damaged manifests of ${Object.keys(MANIFESTS).length} kinds were read, the slowest in ${figure(slowest, "ms")}; ${refused} were named as unreadable`;
}

/** The check fails on the files as they are, and has passed on others. No damage may turn that into a pass. */
export async function fuzzStored(): Promise<string> {
  const dir = checkout({ "a.c": "fine\n" });
  await addCheck(dir, "lint", "edit", ["sh", "-c", "echo > made; ! grep error a.c"]);
  write(dir, { "a.c": "a.c:1:1: error: no\n" });
  assert.equal((await cli(["check"], { cwd: dir })).code, 1);
  await shell(dir, "down");
  const paths = readdirSync(folderOf(dir)).map((name) => join(folderOf(dir), name));
  const files = Object.fromEntries(paths.map((path) => [path, readFileSync(path, "utf8")]));
  for (const [index, { name, text, story }] of inputs(files, 47).entries()) {
    const isChecks = name.endsWith("checks.json");
    writeFileSync(name, text);
    readResults(dir);
    try {
      readChecks(dir);
    } catch (error) {
      assert(isChecks && error instanceof UserError && error.message.length < 1000, story);
    }
    // Damage that leaves the checks well formed may spell another command, which is not to be run.
    if (index % EVERY === 0 && !isChecks) {
      const { code, stdout, stderr } = await cli(["check"], { cwd: dir });
      assert.deepEqual([code, stdout], [1, "a.c:1:1: error: no\n"], `${story}\n${stdout}${stderr}`);
      await shell(dir, "down");
    } else if (index % EVERY === 0) {
      const { code, stderr } = await cli(["checks"], { cwd: dir });
      assert(code === 0 || /is damaged|later release/.test(stderr), `${story}\n${stderr}`);
      await shell(dir, "down");
    }
    for (const [path, whole] of Object.entries(files)) writeFileSync(path, whole);
  }
  return `${INPUTS} damaged files of checks and of results were read, ${INPUTS / EVERY} of them by the binary too, with no crash and no false pass`;
}
