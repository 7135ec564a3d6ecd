"""Runs in every Python of a check, so it imports next to nothing until a test runner is imported."""

import atexit
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader, SourcelessFileLoader

HERE = os.path.dirname(__file__)
HOME = os.environ.get("OVERSEER_MCP_PYTHON_HOME", "")
PREFIXES = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]
IN_RUNNER = "OVERSEER_MCP_IN_RUNNER"
# The modules that this process has imported from installed packages.
INSTALLED = set()

try:
    with open(os.path.join(HERE, "worktrees"), "rb") as listed:
        OTHERS = [os.fsdecode(top) for top in listed.read().split(b"\0") if top]
except OSError:
    # A process may outlive its check.
    OTHERS = []


def is_within(folder, path):
    return bool(folder) and (path + os.sep).startswith(folder + os.sep)


def worktree_of(path):
    return max((top for top in OTHERS + [HOME] if is_within(top, path)), key=len, default=None)


def is_own(path):
    return worktree_of(path) == HOME and "-packages" + os.sep not in path


def is_others(path):
    """An environment in another worktree may be shared: only the source that is installed there as editable matters."""
    top = worktree_of(path)
    if top in (None, HOME) or "-packages" + os.sep in path:
        return False
    return not any(is_within(top, prefix) and is_within(prefix, path) for prefix in PREFIXES)


def note_foreign(path, open=os.open, write=os.write, close=os.close):
    """The first of them is enough."""
    try:
        note = open(os.path.join(HERE, "foreign"), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError:
        return
    write(note, os.fsencode(path))
    close(note)


def note_import(source):
    if OTHERS and is_others(os.path.realpath(source)):
        note_foreign(os.path.realpath(source))
    if "-packages" + os.sep in source:
        INSTALLED.add(source)


def list_installed():
    """Only a runner and what it starts do so: a tool around it, such as tox, may well use a release of the project."""
    import zlib

    try:
        paths = os.fsencode("\0".join(sorted(INSTALLED)))
        # Thousands of processes may have imported the same.
        with open(os.path.join(HERE, "%x.imports" % zlib.crc32(paths)), "xb") as listed:
            listed.write(paths)
    except OSError:
        # The list is there already, or the process has outlived its check.
        pass


def may_be_stale(source, pyc):
    """A .pyc records only the size and the second of its source, so one from that very second proves nothing."""
    try:
        return is_own(os.path.realpath(source)) and os.stat(pyc).st_mtime < os.stat(source).st_ctime + 1
    except OSError:
        return False


def get_data(loader, path, read=SourceFileLoader.get_data):
    note_import(str(loader.path))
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
    """pytest loads test files and plugins itself, and keeps their bytecode."""
    read = rewrite._read_pyc

    def read_pyc(source, pyc, *rest):
        note_import(str(source))
        return None if may_be_stale(source, pyc) else read(source, pyc, *rest)

    rewrite._read_pyc = read_pyc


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


if IN_RUNNER in os.environ:
    atexit.register(list_installed)
SourceFileLoader.get_data = get_data
sys.meta_path.insert(0, ExtendOnImport())
