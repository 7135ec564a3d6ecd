"""A plugin of pytest's that reports each test, and leaves out those that were not selected."""

import os
import traceback

import pytest
from _pytest.reports import CollectReport
from overseer_mcp_start import HOME, OTHERS, is_within, load

reports = load("overseer_mcp_report")
MAJOR = int(pytest.__version__.split(".")[0])
INTERRUPTED, INTERNAL_ERROR, USAGE_ERROR, NO_TESTS = 2, 3, 4, 5


def file_of(node):
    return reports.from_home(str(node.path if MAJOR >= 7 else node.fspath))


def name_of(item):
    """A plugin that makes one test of a whole file may give it no name."""
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    return "::".join(classes + [item.name]) or file_of(item) or item.nodeid


def describe(error):
    if type(error).__name__ == "MultipleDoctestFailures":
        error = error.failures[0]
    if type(error).__name__ == "DocTestFailure":
        return reports.describe_example(error.test, error.example, error.got)
    if type(error).__name__ == "UnexpectedException":
        thrown = traceback.format_exception_only(*error.exc_info[:2])[-1]
        return reports.describe_example(error.test, error.example, thrown)
    if isinstance(error, pytest.FixtureLookupError):
        return "Traceback (most recent call last):\nThe fixture '%s' was not found" % error.argname
    is_wrapper = isinstance(error, pytest.Collector.CollectError) and error.__cause__
    return reports.describe(error.__cause__ if is_wrapper else error)


class Annotator:
    """Adds what only the process that runs a test knows. xdist carries it from a worker to the main process."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        report = (yield).get_result()
        facts = report.overseer_mcp = {"file": file_of(item), "name": name_of(item)}
        if report.failed:
            facts["line"] = (item.location[1] or 0) + 1
            # A plugin's own words on a failure say more than the line of the plugin that has raised it.
            is_worded = isinstance(report.longrepr, str) or not call.excinfo
            facts["traceback"] = None if is_worded else describe(call.excinfo.value)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector):
        report = (yield).get_result()
        excinfo = getattr(getattr(report, "call", None), "excinfo", None)
        report.overseer_mcp = {"file": file_of(collector), "traceback": excinfo and describe(excinfo.value)}


class Reporter:
    def __init__(self, report, config):
        self.report = report
        self.root = str(config.rootpath if MAJOR >= 7 else config.rootdir)
        self.running = {}
        self.finished = 0
        self.gap = "pytest ended before it ran the tests."

    def pytest_configure(self, config):
        # An old file that does not load would hide every new failure.
        config.option.continue_on_collection_errors = True

    def facts_of(self, report):
        path, _, name = report.nodeid.partition("::")
        facts = getattr(report, "overseer_mcp", None)
        facts = dict(facts or {"file": reports.from_home(os.path.join(self.root, path)), "name": name})
        if report.failed and not facts.get("traceback"):
            facts["message"] = str(report.longrepr)[: reports.MAX_TEXT]
        return facts

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector):
        is_file = isinstance(collector, pytest.File)
        began = reports.now_ms()
        if is_file:
            self.report.write("enter", file=file_of(collector))
        yield
        if is_file:
            self.report.write("loaded", file=file_of(collector), ms=reports.now_ms() - began)

    def pytest_collectreport(self, report):
        if report.failed:
            self.report.write("unloadable", **self.facts_of(report))
        elif report.skipped:
            self.report.write("test", file=self.facts_of(report)["file"], name="(the whole file)", status="skipped")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item):
        self.report.write("enter", file=file_of(item), name=name_of(item), line=(item.location[1] or 0) + 1)
        yield

    def pytest_runtest_logreport(self, report):
        test = self.running.setdefault(report.nodeid, {"ms": 0})
        is_subtest = hasattr(report, "context")
        test["ms"] += 0 if is_subtest else report.duration * 1000
        is_result = not is_subtest and (report.skipped or (report.passed and report.when == "call"))
        if test.get("status") != "failed" and (report.failed or is_result):
            test.update(self.facts_of(report), status=report.outcome)
        if is_subtest and report.failed:
            label = (report.head_line or "").partition(" ")[2]
            test.setdefault("subtests", []).append(label[: reports.MAX_LABEL])
        # A worker of xdist's that has crashed reports no more of its test.
        if report.when == "???":
            self.pytest_runtest_logfinish(report.nodeid)

    def pytest_runtest_logfinish(self, nodeid):
        test = self.running.pop(nodeid, {})
        # An attempt that a plugin repeats has no status.
        if "status" in test:
            self.finished += 1
            self.report.write("test", **test)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session, exitstatus):
        is_short = self.finished < session.testscollected
        if session.shouldfail and is_short:
            self.gap = "pytest stopped early, as -x or --maxfail tells it to."
        elif is_short or exitstatus in (INTERRUPTED, INTERNAL_ERROR, USAGE_ERROR):
            self.gap = "pytest stopped before it had run every test."
        else:
            self.gap = None


class Ignorer:
    """Leaves out the worktrees that lie inside the checkout."""

    def ignores(self, path):
        full = os.path.realpath(path)
        return (full in OTHERS and is_within(HOME, full)) or None

    if MAJOR >= 7:

        def pytest_ignore_collect(self, collection_path):
            return self.ignores(collection_path)

    else:

        def pytest_ignore_collect(self, path):
            return self.ignores(path)


class Narrower(Ignorer):
    def __init__(self, report):
        self.report = report

    def ignores(self, path):
        file = reports.from_home(str(path))
        if file is None or os.path.basename(file) == "__init__.py":
            return None
        return None if any((one + "/").startswith(file + "/") for one in self.report.only) else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector):
        """A file that the command names is never ignored."""
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if is_file and not self.report.selects(file_of(collector)):
            return CollectReport(collector.nodeid, "passed", None, [])
        return None

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if self.report.selects(file_of(item), name_of(item))]

    def pytest_sessionfinish(self, session, exitstatus):
        if exitstatus == NO_TESTS:
            session.exitstatus = 0

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config):
        vars(config.option).update(numprocesses=0, dist="no", distload=False, tx=[])
        yield


class Rerunner:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config):
        vars(config.option).update(lf=False, stepwise=False, testmon_noselect=True)
        yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config):
    options = early_config.known_args_namespace
    runs_tests = not (options.help or options.version or options.collectonly)
    report = reports.Report.claim("OVERSEER_MCP_PYTEST") if runs_tests else None
    register = early_config.pluginmanager.register
    if report or "PYTEST_XDIST_WORKER" in os.environ:
        register(Annotator())
        register(Ignorer())
    if not report:
        yield
        return
    reporter = Reporter(report, early_config)
    register(reporter)
    early_config.add_cleanup(lambda: report.close(reporter.gap))
    if report.is_rerun:
        register(Rerunner())
    if report.is_part:
        register(Narrower(report))
        options.cov_source = []
    excinfo = (yield).excinfo
    if excinfo and type(excinfo[1]).__name__ == "ConftestImportFailure":
        file = reports.from_home(str(excinfo[1].path))
        report.write("unloadable", file=file, traceback=describe(excinfo[1].__cause__ or excinfo[1]))
