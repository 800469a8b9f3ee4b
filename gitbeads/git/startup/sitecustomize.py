"""Every Python that a check starts runs this first, however old it is."""

import os
import sys

if __name__ == "sitecustomize":
    is_wanted = sys.version_info >= (3, 8) and "BEADS_WORKTREES" in os.environ
    redirecting = __import__("gitbeads_redirecting") if is_wanted else None
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    if redirecting:
        redirecting.redirect(*os.environ["BEADS_WORKTREES"].split("\n"))
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)  # the one that this stands in front of
    except ImportError:
        sys.modules[__name__] = ours
