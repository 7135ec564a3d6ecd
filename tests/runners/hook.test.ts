// What an agent hears of the runners' reports, through the real hook.

import { expect, setDefaultTimeout, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { tool } from "../../scripts/toolbox.ts";
import { agent, line, reason } from "../support/agent.ts";
import { openShared } from "../support/hosts.ts";
import { openRepository } from "../support/repository.ts";
import { cli, defer, git, project, start, write } from "../support/system.ts";
import { goFile, pathWith, pythonWithPytest } from "./support.ts";

// With an empty cache, Go compiles its standard library.
setDefaultTimeout(300_000);

const [go, python] = [tool("go"), pythonWithPytest()];

async function openChecked(files: Record<string, string>, cmd: string[], env = {}) {
  const s = await openRepository({ ".gitignore": "__pycache__\nnode_modules\ntrees\n", ...files }, openShared, env);
  await s.shell("checks", "add", "test", "--when", "finish", "--", ...cmd);
  return { ...s, ...agent(s, "one", { flags: ["--wait", "240"], env }) };
}

/** A worktree inside the checkout, and the row of its check. */
function worktreeIn({ dir }: { dir: string }, env = {}) {
  git(dir, "worktree", "add", "trees/feature");
  const cwd = join(dir, "trees/feature");
  defer(() => cli(["down"], { cwd }));
  return { dir: cwd, row: async () => JSON.parse((await cli(["check", "--json"], { cwd, env })).stdout).tasks[0] };
}

test.skipIf(!go)(
  "a module that was never downloaded is named with its cure, also where Go has no folder yet",
  async () => {
    const files = {
      "go.mod": "module example.com/shop\n\ngo 1.21\n\nrequire example.com/absent v1.0.0\n",
      "go.sum": ["", "/go.mod"].map((part) => `example.com/absent v1.0.0${part} h1:${"A".repeat(43)}=\n`).join(""),
      "a.go": 'package a\nimport _ "example.com/absent"\n',
    };
    const s = await openRepository(files, openShared, { ...pathWith(go), HOME: project() });
    expect((await s.shell("checks", "add", "lint", "--", "go", "vet", "./...")).stderr).toContain("`go mod download`");
  },
);

test.skipIf(!go)(
  "a build that is repaired has lost nothing, and a failing test that is deleted beside its twin has",
  async () => {
    const code = (value: string) => `package a\nfunc One() int { return ${value} }\n`;
    const tests = (...names: string[]) =>
      goFile(
        "a",
        names.map((name) => `func Test${name}(t *testing.T) {\n\tif One() > ${name.length} { t.Fail() }\n}`).join("\n"),
      );
    const files = {
      "go.mod": "module example.com/a\n\ngo 1.21\n",
      "a.go": code("1"),
      "a_test.go": tests("A", "Longer"),
    };
    const { edit, finish } = await openChecked(files, ["go", "test", "./..."], { ...pathWith(go), CGO_ENABLED: "0" });
    for (const repaired of ["1", "0"]) {
      await edit("a.go", code("missing"));
      expect(reason(await finish())).toContain("undefined: missing");
      await edit("a.go", code(repaired));
      expect(line(await finish())).toBe("overseer-mcp: passes: test.");
      await edit("a.go", `// ${repaired}\n${code(repaired)}`);
      expect(line(await finish())).toBe("overseer-mcp: passes: test.");
    }
    await edit("a.go", code("2"));
    expect(reason(await finish())).toContain("TestA");
    await edit("a_test.go", tests("Longer"));
    expect(reason(await finish())).toContain('"TestA" of "a_test.go" is deleted');
  },
);

test.skipIf(!python)(
  "a package that only some tests need is an old failure, and the others have a verdict",
  async () => {
    const files = {
      "pyproject.toml": '[project]\nname = "a"\ndependencies = ["absent"]\n',
      "test_extra.py": "import absent\n",
      "test_a.py": "def test_a(): pass\n",
    };
    const { edit, finish } = await openChecked(files, [python, "-m", "pytest"]);
    await edit("test_a.py", "def test_a(): assert 0\n");
    expect(reason(await finish())).toMatch(/Errors from your edits.*test_a.*1 error from before/s);

    await edit("test_a.py", files["test_a.py"].replace("pass", "assert 1"));
    await finish();
    await edit("test_a.py", 'import os\ndef test_a(): assert os.path.exists("trees") or os.mkdir("trees")\n');
    expect(line(await finish())).toContain("flaky: test_a");
    await edit("test_extra.py", "import absent(\n");
    expect(reason(await finish())).toContain("SyntaxError");
  },
);

test.skipIf(!go)("log.Fatal in one package of Go's is told beside an old failure in another", async () => {
  const open = (body: string) => `package b\nimport "log"\nfunc Open() { ${body}("no database") }\n`;
  const files = {
    "go.mod": "module example.com/shop\n\ngo 1.21\n",
    "a/a_test.go": goFile("a", 'func TestOld(t *testing.T) { t.Fatal("failed at", time.Now()) }', "time"),
    "b/b.go": open("log.Print"),
    "b/b_test.go": goFile("b", "func TestOpen(t *testing.T) { Open() }"),
  };
  const { edit, finish } = await openChecked(files, ["go", "test", "./..."], { ...pathWith(go), CGO_ENABLED: "0" });
  await edit("b/b.go", open("log.Fatal"));
  const told = reason(await finish());
  expect(told).toMatch(/Errors from your edits.*b\/b_test\.go:3.*TestOpen.*no database/s);
  expect(told).not.toContain("a_test.go");
  expect(told).not.toContain("TestOld");

  await edit("b/b.go", open("logger.Print"));
  expect(reason(await finish())).toMatch(/b\/b\.go:3.*undefined: logger/);
});

test.skipIf(!go)("among too many subtests to list, only a deleted one vanishes", async () => {
  const corpus = 'func TestCorpus(t *testing.T) { for i := 0; i < 50001; i++ { t.Run("", func(*testing.T) {}) } }';
  const price = 'func TestPrice(t *testing.T) { t.Run("one", func(t *testing.T) { if Price != 1 { t.Fail() } }) }';
  const costs = (value) => `package a\nconst Price = ${value}\n`;
  const files = {
    "go.mod": "module example.com/shop\n\ngo 1.21\n",
    "a.go": costs(1),
    "a_test.go": goFile("a", `${corpus}\n${price}`),
  };
  const { edit, finish } = await openChecked(files, ["go", "test", "./..."], { ...pathWith(go), CGO_ENABLED: "0" });
  const after = (file, text) => edit(file, text).then(() => finish());
  expect(reason(await after("a.go", costs(2)))).toContain("TestPrice");
  expect(line(await after("a.go", costs("2 - 1")))).toBe("overseer-mcp: passes: test.");
  expect(reason(await after("a.go", costs(3)))).toContain("TestPrice");
  expect(reason(await after("a_test.go", goFile("a", corpus)))).toMatch(/TestPrice.*(deleted|no longer collected)/);
});

const PRICES = {
  "price.py": "PRICE = 1\n",
  "test_price.py": "import price\ndef test_old(): assert False\ndef test_price(): assert price.PRICE == 1\n",
};

test.skipIf(!python)("a new failure of pytest's is told beside an old one, though it prints neither", async () => {
  const { edit, finish } = await openChecked(PRICES, ["pytest", "--tb=no", "-rN"], pathWith(python));
  await edit("price.py", "PRICE = 2\n");
  const told = reason(await finish());
  expect(told).toMatch(/Errors from your edits.*test_price\.py:3.*assert 2 == 1.*1 error from before/s);
  expect(told).not.toContain("test_old");
});

test.skipIf(!python).each(["unittest", "pytest"])(
  "one more failing subtest of %s is told beside an old one",
  async (runner) => {
    const prices = `import unittest, price
class Prices(unittest.TestCase):
    def test_each(self):
        for wanted in (1, 9):
            with self.subTest(wanted=wanted): self.assertEqual(price.PRICE, wanted)
`;
    const files = { "price.py": "PRICE = 1\n", "test_price.py": prices };
    const { edit, finish } = await openChecked(files, [python, "-m", runner]);
    await edit("price.py", "PRICE = 2\n");
    expect(reason(await finish())).toMatch(/Errors from your edits.*Failing subtests: \(wanted=1\), \(wanted=9\)/s);
    await edit("price.py", "PRICE = 1 + 0\n");
    expect(line(await finish())).toBe("overseer-mcp: still fails: test (1 error, not from these edits).");
  },
);

test.skipIf(!python)("a test during which the system kills the runner is nobody's error", async () => {
  const files = { ...PRICES, Makefile: "check:\n\tpytest\n" };
  const { edit, finish } = await openChecked(files, ["make", "check"], pathWith(python));
  await edit("test_price.py", "import os\ndef test_price(): os.kill(os.getpid(), 9)\n");
  expect(line(await finish())).toContain("killed it");
});

test.skipIf(!python)("a plain script is not misled by a .pyc either", async () => {
  const env = { ...pathWith(python), PYTHONDONTWRITEBYTECODE: "" };
  const s = await openChecked({ "verify.py": "import price\nassert price.PRICE == 1\n" }, ["python", "verify.py"], env);
  const okWith = async (price: number) => {
    write(s.dir, { "price.py": `PRICE = ${price}\n` });
    utimesSync(join(s.dir, "price.py"), 1e9, 1e9);
    return (await s.check()).ok;
  };
  expect([await okWith(1), await okWith(2)]).toEqual([true, false]);
});

test.skipIf(!python)("a worktree that imports the main checkout's editable install has no pass", async () => {
  const s = await openRepository({
    ".gitignore": "__pycache__\n.venv\ntrees\n",
    "src/price.py": "PRICE = 1\n",
    "test_price.py": "import unittest, price\nclass A(unittest.TestCase):\n  def test(self): assert price.PRICE == 1\n",
  });
  const venv = join(s.dir, ".venv");
  Bun.spawnSync([python ?? "", "-m", "venv", "--without-pip", venv]);
  const [packages = ""] = new Bun.Glob("lib/python*/site-packages").scanSync({ cwd: venv, onlyFiles: false });
  write(join(venv, packages), { "editable.pth": `${s.dir}/src\n` });
  const env = pathWith(join(venv, "bin/python"));
  const added = await cli(["checks", "add", "test", "--", "python", "-m", "unittest"], { cwd: s.dir, env });
  expect(added.code).toBe(0);
  const { dir, row } = worktreeIn(s, env);
  write(dir, { "src/price.py": "PRICE = 2\n" });
  expect(await row()).toMatchObject({
    ok: null,
    note: expect.stringMatching(/src\/price\.py.*another worktree.*of its own/),
  });
});

test.skipIf(!python)("tests of an installed copy give no pass after an edit, whoever runs them", async () => {
  const site = join(project(), "site-packages");
  write(site, { "price.py": "PRICE = 1\n", "price-1.0.dist-info/RECORD": "price.py,,\n" });
  const files = {
    "pyproject.toml": '[project]\nname = "price"\n',
    "src/price.py": "PRICE = 1\n",
    "test_price.py": "import price\ndef test(): assert price.PRICE == 1\n",
  };
  const env = { ...pathWith(python), PYTHONPATH: site };
  const s = await openChecked(files, ["pytest"], env);
  await s.edit("src/price.py", "PRICE = 2\n");
  await s.call("PreToolUse", "pytest");
  const { stdout } = await start(["pytest"], { cwd: s.dir, env }).done;
  expect(stdout).toContain("1 passed");
  const tool_response = { stdout, stderr: "" };
  await s.fire({ hook_event_name: "PostToolUse", tool_name: "Bash", tool_input: { command: "pytest" }, tool_response });
  expect(reason(await s.finish())).toMatch(/import a copy of the project.*src\/price\.py.*`pip install -e \.`/s);
});

test("a worktree that imports the main checkout's packages through node_modules has no pass", async () => {
  const link = (dir: string): void => {
    mkdirSync(join(dir, "node_modules/@shop"), { recursive: true });
    symlinkSync("../../price", join(dir, "node_modules/@shop/price"));
  };
  const s = await openRepository({
    ".gitignore": "node_modules\ntrees\n",
    "price/index.js": "exports.price = 1;\n",
    "a.test.js":
      'require("node:test")("price", () => require("node:assert").equal(require("@shop/price").price, 1));\n',
  });
  link(s.dir);
  expect((await s.shell("checks", "add", "test", "--", "node", "--test")).code).toBe(0);
  const { dir, row } = worktreeIn(s);
  write(dir, { "price/index.js": "exports.price = 2;\n" });
  const foreign = { ok: null, note: expect.stringMatching(/price.*another worktree.*node_modules of its own/) };
  expect(await row()).toMatchObject(foreign);
  symlinkSync(join(s.dir, "node_modules"), join(dir, "node_modules"));
  expect(await row()).toMatchObject(foreign);
  rmSync(join(dir, "node_modules"));
  link(dir);
  expect(await row()).toMatchObject({ ok: false, tests: { failed: 1 } });
});
