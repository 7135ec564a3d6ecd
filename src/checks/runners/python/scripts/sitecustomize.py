"""Python imports this as it starts, since its folder is on PYTHONPATH."""

import os
import sys

import overseer_mcp_start  # noqa: F401

# The project's or the system's own sitecustomize is hidden behind this one.
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
ours = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ImportError as error:
    if error.name != "sitecustomize":
        raise
finally:
    sys.modules.setdefault("sitecustomize", ours)
