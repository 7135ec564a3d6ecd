import { describe, expect, test } from "bun:test";
import { readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { pytest } from "../../src/checks/runners/python/pytest.ts";
import { unittest } from "../../src/checks/runners/python/unittest.ts";
import { filesIn } from "../../src/checks/runners/report-files.ts";
import { git, project, until, worktree, write } from "../support/system.ts";
import { gapsAfterDamage, NO_PASS, outcomes, pathWith, pythonWithPytest, runWith } from "./support.ts";

const python = pythonWithPytest();
const bin = dirname(python ?? "");
const env = { ...pathWith(python), PYTHONDONTWRITEBYTECODE: "" };

const CART = "def total(prices):\n    return sum(prices) / len(prices)\n";

describe.skipIf(!python)("pytest", () => {
  const SHOP = {
    "src/cart.py": CART,
    "pytest.ini": "[pytest]\npythonpath = src\naddopts = --junit-xml=own.xml --tb=no -rN\n",
    "tests/test_cart.py": `import pytest
from cart import total

@pytest.mark.parametrize("price", [1, 2])
def test_one(price):
    assert total([price]) == 1

class TestEmpty:
    def test_zero(self):
        total([])

@pytest.mark.skip
def test_later(): pass
`,
    "tests/test_other.py": "open('imported', 'w')\ndef test_other(): pass\n",
  };
  const ALL = [
    "failed tests/test_cart.py: TestEmpty::test_zero",
    "failed tests/test_cart.py: test_one[2]",
    "passed tests/test_cart.py: test_one[1]",
    "passed tests/test_other.py: test_other",
    "skipped tests/test_cart.py: test_later",
  ];

  test.each([
    ["by its path", `${bin}/pytest`],
    ["behind a package script, with xdist", "npm test"],
    ["behind make, which overwrites PYTHONPATH", "make test"],
  ])("reports each test %s, beside the project's own report", async (_, command) => {
    const home = project({
      ...SHOP,
      "package.json": '{"scripts": {"test": "python -m pytest -n 1"}}',
      Makefile: "test:\n\tPYTHONPATH=src pytest\n",
    });
    const { report, setting, lines } = await runWith(pytest, home, command, { env });
    expect(setting.steps).toHaveLength(1);
    expect(outcomes(report)).toEqual(ALL);
    expect(report?.gap).toBeUndefined();
    expect(report?.tests.flatMap(({ failure }) => failure ?? [])).toMatchObject([
      { place: { file: "tests/test_cart.py", line: 6 }, message: "AssertionError: assert 2.0 == 1" },
      { place: { file: "src/cart.py", line: 2 }, message: "ZeroDivisionError: division by zero" },
    ]);
    expect(readFileSync(join(home, "own.xml"), "utf8")).toContain('tests="5"');
    expect(pytest.showsPass(lines, { tests: 1, files: [] })).toBe(false);
  });

  test("a part imports no other file, and has neither coverage nor workers", async () => {
    const home = project(SHOP);
    const command = "pytest -n 2 --cov=src --cov-fail-under=100 && pytest tests/test_other.py";
    const only = [{ file: "tests/test_cart.py", names: ["test_one[1]"] }];
    const { report, code, output } = await runWith(pytest, home, command, { env, only });
    expect([outcomes(report), report?.gap, code]).toEqual([["passed tests/test_cart.py: test_one[1]"], undefined, 0]);
    expect(output).not.toMatch(/workers|coverage/);
    expect(statSync(join(home, "imported"), { throwIfNoEntry: false })).toBeUndefined();
  });

  test("a file that does not load and a test that ends the process are errors of their own", async () => {
    const home = project({
      "test_a.py": "import missing\n",
      "test_b.py": "import os\ndef test_ok(): pass\ndef test_exit(): os._exit(0)\ndef test_never(): pass\n",
    });
    const { report } = await runWith(pytest, home, "pytest", { env });
    expect(report?.loadFailures).toMatchObject([
      { file: "test_a.py", place: { file: "test_a.py", line: 1 }, message: expect.stringContaining("'missing'") },
    ]);
    expect(outcomes(report)).toEqual(["failed test_b.py: test_exit", "passed test_b.py: test_ok"]);
    expect(report?.gap).toContain("ended before");

    write(home, { "conftest.py": "\nraise ValueError('no settings')\n" });
    expect((await runWith(pytest, home, "pytest", { env })).report?.loadFailures).toMatchObject([
      { file: "conftest.py", place: { line: 2 }, message: "ValueError: no settings" },
    ]);
  });

  test("-x leaves a gap, and so does a damaged report; a runner that never started has no report", async () => {
    const home = project(SHOP);
    expect((await runWith(pytest, home, "pytest -x", { env })).report?.gap).toContain("-x");
    expect((await runWith(pytest, home, "false && pytest", { env })).report).toBeUndefined();
    const ran = await runWith(pytest, home, "pytest -k other", { env });
    expect([1, 2].map((tests) => pytest.showsPass(ran.lines, { tests, files: [] }))).toEqual([true, false]);
    expect(gapsAfterDamage(pytest, ran, filesIn(ran.setting.scratch, ".jsonl")[0] ?? "")).toEqual(NO_PASS);
  });

  test("a pytest that a test starts is neither reported nor narrowed", async () => {
    const home = project({
      "inner/check_it.py": "def test_inner(): assert False\n",
      "test_outer.py": `import subprocess
def test_outer():
    assert subprocess.run(["pytest", "inner/check_it.py"]).returncode == 1
`,
    });
    const { report } = await runWith(pytest, home, "pytest", { env, only: [{ file: "test_outer.py" }] });
    expect(outcomes(report)).toEqual(["passed test_outer.py: test_outer"]);
  });

  test("an edit of the same size in the same second is not hidden by a .pyc", async () => {
    const files = (value: number) => ({
      "price.py": `PRICE = ${value}\n`,
      "test_price.py": `from price import PRICE\ndef test_code(): assert PRICE == 1\ndef test_own(): assert ${value} == 1\n`,
    });
    const home = project();
    const run = async (value: number) => {
      write(home, files(value));
      for (const name of Object.keys(files(value))) utimesSync(join(home, name), 1e9, 1e9);
      return (await runWith(pytest, home, "pytest", { env })).report?.tests.map(({ status }) => status);
    };
    expect(await run(1)).toEqual(["passed", "passed"]);
    expect(filesIn(join(home, "__pycache__"), ".pyc")).toHaveLength(2);
    expect(await run(2)).toEqual(["failed", "failed"]);
  });

  test("a worktree inside the checkout is not collected", async () => {
    const home = project({ "conftest.py": "", "test_one.py": "def test_one(): pass\n" });
    write(worktree(home), { "conftest.py": "raise ValueError()\n" });
    const { report, code } = await runWith(pytest, home, "pytest -n 1", { env });
    expect([outcomes(report), report?.unfit, code]).toEqual([["passed test_one.py: test_one"], undefined, 0]);
  });

  test("a plugin's test without a name is named for its file, and fails there in the plugin's words", async () => {
    const conftest = `import pytest
class Golden(pytest.Item):
    def runtest(self): assert self.path.read_text() == "right"
    def repr_failure(self, excinfo): return "It differs.\\nRun with --update."
class GoldenFile(pytest.File):
    def collect(self): yield Golden.from_parent(self, name="")
def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".golden": return GoldenFile.from_parent(parent, path=file_path)
`;
    const home = project({ "conftest.py": conftest, "a.golden": "right", "b.golden": "wrong" });
    const { report } = await runWith(pytest, home, "pytest", { env });
    expect(outcomes(report)).toEqual(["failed b.golden: b.golden", "passed a.golden: a.golden"]);
    expect(report?.tests[1]?.failure).toEqual({
      place: { file: "b.golden", line: 1 },
      message: "It differs.",
      detail: "Run with --update.",
    });
  });

  test("two failing doctests are two errors, each at its example", async () => {
    const doctest = (name: string) => `def ${name}():\n    """\n    >>> 1 + 1\n    3\n    """\n`;
    const home = project({ "sums.py": doctest("a") + doctest("b") });
    const { report } = await runWith(pytest, home, "pytest --doctest-modules", { env });
    expect(report?.tests).toMatchObject([
      { name: "sums.a", failure: { place: { file: "sums.py", line: 3 }, detail: "Expected: 3\nGot: 2" } },
      { name: "sums.b", failure: { place: { file: "sums.py", line: 8 } } },
    ]);
  });
});

describe.skipIf(!python)("an installed copy of the project", () => {
  const PACKAGE = { "shop/__init__.py": "", "shop/cart.py": CART, "shop/page.html": "<p>" };
  const TEST = "import unittest, shop.cart\nclass A(unittest.TestCase):\n  def test(self): pass\n";
  const under = (folder, files) => Object.fromEntries(Object.keys(files).map((to) => [join(folder, to), files[to]]));

  /** Lays the files out as pip does. `from` is the folder that it was built from, unless it came from an index. */
  function install(files, from?: string, name = "My_Shop") {
    const site = join(project(), "site-packages");
    const record = Object.keys(files).map((file) => `${file},sha256=x,1\n`);
    const origin = from ? { "direct_url.json": `{"dir_info": {}, "url": "${pathToFileURL(from)}"}` } : {};
    write(site, { ...files, ...under(`${name}-1.0.dist-info`, { RECORD: record.join(""), ...origin }) });
    return { env: { ...env, PYTHONPATH: site } };
  }
  const checkout = (folder = "src", manifest: object = { "pyproject.toml": '[project]\nname = "my-shop"\n' }) =>
    project({ ...manifest, ...under(folder, PACKAGE), "tests/test_cart.py": TEST });

  test.each([
    [pytest, "pytest", "src", "pyproject.toml", '[project]\nkeywords = ["a"]\nname = "my-shop"\n'],
    [pytest, "pytest -n 1", ".", "setup.cfg", "[metadata]\r\nname = My.Shop\r\n"],
    [unittest, "python -m unittest discover tests", "src/python", "setup.py", "setup(\n  name='my_shop')\n"],
  ])("gives no verdict once it differs: %#", async (runner, command, folder, manifest, text) => {
    const home = checkout(folder, { [manifest]: text });
    const options = install(PACKAGE);
    const same = (await runWith(runner, home, command, options)).report;
    expect([same?.tests.length, same?.unfit, same?.ranOtherCode]).toEqual([1, undefined, true]);
    write(home, under(folder, { "shop/cart.py": "broken(" }));
    expect((await runWith(runner, home, command, options)).report?.unfit).toEqual({
      note: expect.stringContaining(`the checkout has in "${join(folder, "shop/cart.py")}"`),
      cure: expect.stringContaining("`pip install -e .`"),
    });
  });

  test.each([
    ["a changed data file", "page.html", (shop) => write(shop, { "page.html": "<b>" })],
    ["a new module", "tax.py", (shop) => write(shop, { "tax.py": "" })],
    ["a deleted module", "cart.py", (shop) => rmSync(join(shop, "cart.py"))],
  ])("of a neighbouring project is outdated by %s", async (_, file, change) => {
    const home = checkout("libs/shop/src", { "libs/shop/pyproject.toml": "" });
    const options = install(PACKAGE, join(home, "libs/shop"));
    change(join(home, "libs/shop/src/shop"));
    expect((await runWith(pytest, home, "pytest", options)).report?.unfit).toEqual({
      note: expect.stringContaining(file),
      cure: expect.stringContaining("`pip install -e ./libs/shop`"),
    });
  });

  test("may differ by what its build has written, unless it is a release", async () => {
    const home = checkout();
    await until(() => Date.now() > statSync(join(home, "tests/test_cart.py")).ctimeMs + 20);
    const built = { ...PACKAGE, "shop/__init__.py": "VERSION = 1\n", "shop/_version.py": "" };
    write(home, { ".gitignore": "_version.py\n" });
    const unfit = async (options) => (await runWith(pytest, home, "pytest", options)).report?.unfit?.note;
    const local = install(built, join(home, ".tox/my_shop-1.0.tar.gz"));
    write(home, { "src/shop/cart.py.swp": "" });
    expect(await unfit(local)).toBeUndefined();
    expect(await unfit(install(built))).toContain("src/shop/__init__.py");
  });

  test("is outdated if it was installed anew from an old wheel, and only a test's child process imports it", async () => {
    const home = checkout();
    const runsIt = "import subprocess, sys\ndef test(): subprocess.check_call([sys.executable, '-m', 'shop.cart'])\n";
    write(home, { "dist/my_shop.whl": "", "tests/test_cart.py": runsIt, "src/shop/cart.py": "broken(" });
    const { report } = await runWith(pytest, home, "pytest", install(PACKAGE, join(home, "dist/my_shop.whl")));
    expect(report?.unfit?.note).toContain("src/shop/cart.py");
  });

  test("is no matter if the source is imported, or if it is another project with a folder of the same name", async () => {
    const other = { ...PACKAGE, "shop/cart.py": "" };
    const reports = [
      (await runWith(pytest, checkout("."), "python -m pytest", install(other))).report,
      (await runWith(pytest, checkout(), "pytest", install(other, undefined, "shop"))).report,
    ];
    for (const report of reports) expect([report?.tests.length, report?.ranOtherCode]).toEqual([1, undefined]);
  });
});

describe.skipIf(!python)("unittest", () => {
  const SHOP = {
    "cart.py": CART,
    "tests/__init__.py": "",
    "tests/test_broken.py": "\nimport missing\n",
    "tests/test_cart.py": `import unittest
from cart import total

class Cart(unittest.TestCase):
    def test_one(self):
        self.assertEqual(total([1]), 1)

    def test_each(self):
        for price in (1, 2):
            with self.subTest(price):
                self.assertEqual(total([price]), 1)

    @unittest.skip("later")
    def test_later(self): pass

class Empty(unittest.TestCase):
    @classmethod
    def setUpClass(cls): total([])
    def test_never(self): pass
`,
    "package.json": '{"scripts": {"test": "make test"}}',
    Makefile: "test:\n\tPYTHONPATH=. python -m unittest -v\n",
  };

  test.each(["python -m unittest", "npm test"])("%s reports tests, set-ups and imports", async (command) => {
    const { report, setting, lines } = await runWith(unittest, project(SHOP), command, { env });
    expect(setting.steps).toHaveLength(1);
    expect(outcomes(report)).toEqual([
      "failed tests/test_cart.py: Cart.test_each",
      "failed tests/test_cart.py: Empty.setUpClass",
      "passed tests/test_cart.py: Cart.test_one",
      "skipped tests/test_cart.py: Cart.test_later",
    ]);
    expect(report?.tests[0]?.failure).toMatchObject({ place: { line: 11 }, message: "AssertionError: 2.0 != 1" });
    expect(report?.loadFailures).toMatchObject([{ file: "tests/test_broken.py", place: { line: 2 } }]);
    expect([report?.gap, unittest.showsPass(lines, { tests: 1, files: [] })]).toEqual([undefined, false]);
  });

  test("a part imports no other file, and one with nothing in it ends well", async () => {
    const home = project(SHOP);
    const run = (file: string, names?: string[]) =>
      runWith(unittest, home, "python -m unittest", { env, only: [{ file, names }] });
    const { report, lines } = await run("tests/test_cart.py", ["Cart.test_one", "Cart.test_later"]);
    expect([report?.tests.length, report?.loadFailures]).toEqual([2, []]);
    expect([1, 2].map((tests) => unittest.showsPass(lines, { tests, files: [] }))).toEqual([true, false]);
    expect(await run("other/test_none.py")).toMatchObject({ code: 0, output: "", report: { tests: [] } });
  });

  test("a test that exits with 0 fails, and a worktree that is a package is not collected", async () => {
    const source = "import os, unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n";
    const home = project({ "__init__.py": "", "test_a.py": source });
    git(home, "init");
    git(home, "add", ".");
    git(home, "commit", "-m", "first");
    git(home, "worktree", "add", "feature");
    write(home, { "test_a.py": `${source}    def test_b(self): os._exit(0)\n` });
    const { report, code } = await runWith(unittest, home, "python -m unittest", { env });
    expect([code, outcomes(report)]).toEqual([0, ["failed test_a.py: A.test_b", "passed test_a.py: A.test_a"]]);
    expect(report?.gap).toContain("ended before");
  });

  test("under Django's runner, a template's error is placed in the template", async () => {
    const home = project({
      "manage.py": "import sys\nfrom django.core.management import execute_from_command_line as run\nrun(sys.argv)\n",
      "settings.py": `SECRET_KEY = "x"
ROOT_URLCONF = "urls"
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": ["templates"]}]
`,
      "urls.py": `from django.shortcuts import render
from django.urls import path
urlpatterns = [path("<name>", lambda request, name: render(request, name + ".html"))]
`,
      "templates/link.html": "<p>\n{% url 'nowhere' %}\n",
      "templates/tag.html": "<p>\n<p>\n{% unknown %}\n",
      "test_pages.py": `from django.test import SimpleTestCase
class Pages(SimpleTestCase):
    def test_link(self): self.client.get("/link")
    def test_tag(self): self.client.get("/tag")
`,
    });
    const command = "python manage.py test --settings=settings";
    const { report, setting } = await runWith(unittest, home, command, { env });
    expect(setting.steps).toHaveLength(1);
    expect(report?.tests).toMatchObject([
      { file: "test_pages.py", name: "Pages.test_link", failure: { place: { file: "templates/link.html", line: 2 } } },
      { file: "test_pages.py", name: "Pages.test_tag", failure: { place: { file: "templates/tag.html", line: 3 } } },
    ]);
    expect((await runWith(unittest, home, `${command} --failfast`, { env })).report?.gap).toContain("--failfast");
  });
});
