"""Writes what a runner does, one event a line, so that a process that dies has told all before that."""

import json
import os
import time
import traceback
from functools import lru_cache

from overseer_mcp_start import HOME, IN_RUNNER, is_own, list_installed

MAX_TEXT = 4000
MAX_LABEL = 60
MAX_FRAMES = 20
MAX_CAUSES = 3
# In a list, where libraries that freeze the time do not look for it.
CLOCKS = [time.perf_counter]


def now_ms():
    return CLOCKS[0]() * 1000


@lru_cache(maxsize=None)
def from_home(path):
    full = os.path.realpath(path)
    return full[len(HOME) + 1 :] if is_own(full) else None


class Report:
    @classmethod
    def claim(cls, variable):
        """None for a runner that a test has started: the variables are gone while a report is open."""
        return cls(os.environ[variable]) if variable in os.environ else None

    def __init__(self, scratch):
        names = ("OVERSEER_MCP_PYTEST", "OVERSEER_MCP_UNITTEST")
        self.variables = {name: os.environ.pop(name) for name in names if name in os.environ}
        os.environ[IN_RUNNER] = "1"
        self.pid = os.getpid()
        path = os.path.join(scratch, "%d-%s.jsonl" % (self.pid, os.urandom(4).hex()))
        self.file = open(path, "xb", buffering=0)
        with open(os.path.join(scratch, "settings.json"), encoding="utf-8") as file:
            settings = json.load(file)
        self.is_rerun = settings["isRerun"]
        self.is_part = "only" in settings
        self.only = {one["file"]: set(one.get("names", ())) for one in settings.get("only", ())}

    def selects(self, file, name=None):
        if not self.is_part:
            return True
        return file in self.only and (name is None or not self.only[file] or name in self.only[file])

    # Tests replace functions such as json.dumps and os.getpid, so these are bound beforehand.
    def write(self, event, encode=json.JSONEncoder().encode, getpid=os.getpid, **fields):
        if getpid() == self.pid:
            known = {key: value for key, value in fields.items() if value is not None}
            self.file.write(encode(dict(known, event=event)).encode() + b"\n")

    def close(self, gap=None):
        list_installed()
        self.write("end", gap=gap)
        self.file.close()
        os.environ.pop(IN_RUNNER, None)
        os.environ.update(self.variables)


def template_place(frame, error):
    """Django's templates have no frames of their own."""
    owner = frame.f_locals.get("self")
    token = getattr(owner if frame.f_code.co_name == "render_annotated" else error, "token", None)
    return str(getattr(getattr(owner, "origin", None), "name", "")), getattr(token, "lineno", None)


def own_frames(error, tb):
    for frame, line in traceback.walk_tb(tb):
        path = frame.f_code.co_filename
        if frame.f_code.co_name in ("render_annotated", "compile_nodelist"):
            path, line = template_place(frame, error)
        is_hidden = frame.f_locals.get("__tracebackhide__") is True
        if line and not is_hidden and os.path.isfile(path) and from_home(path):
            yield '  File "%s", line %d\n' % (os.path.realpath(path), line)


def describe(error, tb=None, causes=MAX_CAUSES):
    """A traceback with only the project's frames, whatever style the runner prints."""
    if type(error).__name__ in ("ExceptionGroup", "BaseExceptionGroup"):
        return describe(error.exceptions[0], None, causes)
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    before = describe(cause, None, causes - 1) if cause and causes else ""
    frames = "".join(list(own_frames(error, tb or error.__traceback__))[-MAX_FRAMES:])
    words = "".join(traceback.format_exception_only(type(error), error))[:MAX_TEXT]
    return "%sTraceback (most recent call last):\n%s%s\n" % (before, frames, words)


def describe_example(test, example, got):
    """The failure of a doctest's example, in the form of a traceback."""
    line = (test.lineno or 0) + example.lineno + 1
    words = "%s gave another result\nExpected: %s\nGot: %s" % (example.source.split("\n")[0], example.want, got)
    return 'Traceback (most recent call last):\n  File "%s", line %d\n%s' % (test.filename, line, words[:MAX_TEXT])
