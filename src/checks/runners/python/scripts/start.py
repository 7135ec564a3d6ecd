"""Runs in every Python of a check, so it imports next to nothing until a test runner is imported."""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader, SourcelessFileLoader

HERE = os.path.dirname(__file__)
HOME = os.environ.get("OVERSEER_MCP_PYTHON_HOME", "")


def is_own(path):
    return bool(HOME) and path.startswith(HOME + os.sep) and "-packages" + os.sep not in path


def may_be_stale(source, pyc):
    """A .pyc records only the size and the second of its source, so one from that very second proves nothing."""
    try:
        return is_own(os.path.realpath(source)) and os.stat(pyc).st_mtime < os.stat(source).st_ctime + 1
    except OSError:
        return False


def get_data(loader, path, read=SourceFileLoader.get_data):
    if path != loader.path and str(path).endswith(".pyc") and may_be_stale(loader.path, path):
        raise OSError("the bytecode may be stale")
    return read(loader, path)


def load(name):
    """One of our other modules, whose folder is no longer on the path."""
    from importlib.util import module_from_spec

    if name not in sys.modules:
        spec = PathFinder.find_spec(name, [HERE])
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def extend_pytest(module):
    """Unlike PYTEST_PLUGINS, this cannot break a child process that has another PYTHONPATH."""
    get_config = module.get_config

    def with_plugin(*args, **named):
        config = get_config(*args, **named)
        config.pluginmanager.register(load("overseer_mcp_pytest"))
        return config

    module.get_config = with_plugin


def extend_rewriting(rewrite):
    """pytest keeps the bytecode of test files itself."""
    read = rewrite._read_pyc
    rewrite._read_pyc = lambda source, pyc, *rest: None if may_be_stale(source, pyc) else read(source, pyc, *rest)


def extend_unittest(loader):
    if "OVERSEER_MCP_UNITTEST" in os.environ:
        load("overseer_mcp_unittest").install(loader)


EXTENSIONS = {
    "_pytest.config": extend_pytest,
    "_pytest.assertion.rewrite": extend_rewriting,
    "unittest.loader": extend_unittest,
}


class ExtendOnImport:
    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name in EXTENSIONS else None
        if spec is None or not isinstance(spec.loader, (SourceFileLoader, SourcelessFileLoader)):
            return None
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            EXTENSIONS[name](module)

        spec.loader.exec_module = exec_module
        return spec


SourceFileLoader.get_data = get_data
sys.meta_path.insert(0, ExtendOnImport())
