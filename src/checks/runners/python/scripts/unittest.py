"""Reports each test that unittest's suites run, under any runner, and leaves out those that were not selected."""

import os
import re
import sys
from fnmatch import fnmatch

from overseer_mcp_start import HOME, OTHERS, is_within, load

reports = load("overseer_mcp_report")
report = None
is_running = False


def loading_report():
    """The report of the run whose tests are being loaded. A test that loads tests of its own gets none."""
    global report
    report = report or reports.Report.claim("OVERSEER_MCP_UNITTEST")
    return None if is_running else report


def module_file(name):
    """Also for a module that could not be imported, or for something inside a module."""
    while name:
        path = getattr(sys.modules.get(name), "__file__", None)
        stems = [os.path.join(folder, *name.split(".")) for folder in sys.path]
        paths = [path] if path else [stem + end for stem in stems for end in (".py", "/__init__.py")]
        for found in filter(os.path.isfile, paths):
            return reports.from_home(found)
        name = name.rpartition(".")[0]
    return None


def is_placeholder(test):
    """The loader's stand-in for a module that failed to import, or that skipped itself."""
    return type(test).__module__ == "unittest.loader"


class Identities:
    """The file and the name of each test. They are looked up while no test has replaced anything."""

    files = {}

    @classmethod
    def file(cls, module):
        if module not in cls.files:
            cls.files[module] = module_file(module)
        return cls.files[module]

    @classmethod
    def of(cls, test):
        doctest = getattr(test, "_dt_test", None)
        if doctest:
            return {"file": reports.from_home(doctest.filename or ""), "name": doctest.name}
        if is_placeholder(test):
            return {"file": cls.file(test._testMethodName), "name": "(the whole file)"}
        fixture = re.match(r"(\w+) \((.+)\)$", test.id())
        if fixture and type(test).__name__ == "_ErrorHolder":
            method, owner = fixture.groups()
            name = owner.rpartition(".")[2] + "." + method if method.endswith("Class") else method
            return {"file": cls.file(owner), "name": name}
        module = type(test).__module__
        return {"file": cls.file(module), "name": test.id().replace(module + ".", "", 1)}


def line_of(test):
    doctest = getattr(test, "_dt_test", None)
    if doctest:
        return (doctest.lineno or 0) + 1
    method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
    code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
    return code.co_firstlineno if code else None


def failure_of(test, err):
    words = str(err[1])[: reports.MAX_TEXT] if is_placeholder(test) or hasattr(test, "_dt_test") else ""
    if "Traceback (most recent call last):" in words and is_placeholder(test):
        return str(err[1])[-reports.MAX_TEXT :]
    example = re.search(r'^(File ".*", line \d+).*\nFailed example:\n\s*(.*)\n((?s:.*?))(?=^-{70}|\Z)', words, re.M)
    if example:
        return "Traceback (most recent call last):\n  %s\n%s gave another result\n%s" % example.groups()
    return reports.describe(err[1], err[2])


class Listener:
    """It is told all that the runner's own result is told, by methods of the same names."""

    def __init__(self, result):
        self.test = None
        self.since = reports.now_ms()
        for name in dir(self):
            if name.startswith(("add", "start", "stop")) and hasattr(result, name):
                setattr(result, name, self.beside(getattr(result, name), getattr(self, name)))

    def beside(self, theirs, ours):
        def both(*args, **named):
            ours(*args, *named.values())
            return theirs(*args, **named)

        return both

    def startTest(self, test):
        self.test = dict(Identities.of(test), line=line_of(test))
        report.write("enter", **self.test)

    def stopTest(self, test):
        # The time since the last test includes what its class and its module take to set up.
        began, self.since = self.since, reports.now_ms()
        if self.test:
            self.finish(test, dict({"status": "passed", "ms": self.since - began}, **self.test))
        self.test = None

    def finish(self, test, facts):
        report.write("unloadable" if is_placeholder(test) and facts["status"] == "failed" else "test", **facts)

    def settle(self, test, **facts):
        if self.test is None:
            self.finish(test, dict(Identities.of(test), **facts))
        elif self.test.get("status") != "failed":
            self.test.update(facts)

    def addError(self, test, err):
        self.settle(test, status="failed", traceback=failure_of(test, err))

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(test, err)
        if err and self.test:
            label = subtest.id().replace(test.id(), "", 1).strip()
            self.test.setdefault("subtests", []).append(label[: reports.MAX_LABEL])

    def addUnexpectedSuccess(self, test):
        self.settle(test, status="failed", message="The test passed, though it is expected to fail")

    def addSkip(self, test, reason):
        if type(test).__name__ != "_SubTest":
            self.settle(test, status="skipped")

    addExpectedFailure = addSkip


def run_suite(run, suite, result, *args, **named):
    global report, is_running
    if not loading_report():
        return run(suite, result, *args, **named)
    is_running = True
    try:
        is_idle = report.is_part and suite.countTestCases() == 0
        if not is_idle:
            Listener(result)
            run(suite, result, *args, **named)
    except BaseException:
        report.close("unittest stopped before it had run every test.")
        raise
    else:
        report.close("unittest stopped early, as --failfast tells it to." if result.shouldStop else None)
    finally:
        report, is_running = None, False
    if is_idle:
        # unittest takes a run without tests for a failure.
        sys.exit(0)
    return result


def add_test(add, suite, test):
    is_case = hasattr(test, "id") and not is_placeholder(test)
    is_narrowed = is_case and report and not is_running and report.is_part
    if not is_narrowed or report.selects(**Identities.of(test)):
        add(suite, test)


def match_path(match, loader, name, path, pattern):
    if not match(loader, name, path, pattern):
        return False
    if not loading_report():
        return True
    file = reports.from_home(path)
    # Any module may bring in the tests of a file that discovery itself passes over.
    if not report.selects(file) and all(fnmatch(os.path.basename(one), pattern) for one in report.only):
        return False
    report.write("enter", file=file)
    return True


def find_test_path(find, loader, path, *args, **named):
    """A worktree inside the checkout is a package if the checkout is one."""
    full = os.path.realpath(path)
    return (None, False) if full in OTHERS and is_within(HOME, full) else find(loader, path, *args, **named)


def load_tests(load_them, loader, *args, **named):
    loading_report()
    tests = load_them(loader, *args, **named)
    if loading_report():
        report.write("loaded")
    return tests


def wrap(owner, name, wrapper):
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **named: wrapper(original, *args, **named))


def install(loader):
    wrap(loader.suite.BaseTestSuite, "__call__", run_suite)
    wrap(loader.suite.BaseTestSuite, "addTest", add_test)
    wrap(loader.TestLoader, "_match_path", match_path)
    wrap(loader.TestLoader, "_find_test_path", find_test_path)
    for name in ("discover", "loadTestsFromName", "loadTestsFromModule"):
        wrap(loader.TestLoader, name, load_tests)
