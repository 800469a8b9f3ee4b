"""An issue tracker and working memory for coding agents, stored in git refs.

    tracker = gitbeads.Tracker("path/to/repo")
    tracker.init()
    issue = tracker.create("Write the parser", priority=1)
    tracker.close(issue.id, "done")

Names are imported on first use, so that importing the package costs a command nothing.
"""

from __future__ import annotations

from gitbeads import errors as errors
from gitbeads.errors import BeadsError as BeadsError

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.api.portfolio import Portfolio as Portfolio
    from gitbeads.api.results import *  # noqa: F403
    from gitbeads.api.tracker import Tracker as Tracker
else:

    def __getattr__(name):
        if name in ("Portfolio", "Tracker"):
            return getattr(__import__(f"gitbeads.api.{name.lower()}", fromlist=[name]), name)
        # `from gitbeads import files` asks for its name here first, and must load nothing.
        if name == "__all__" or name[:1].isupper():
            from gitbeads.api import results

            if name == "__all__":
                return ["BeadsError", "Portfolio", "Tracker", "errors", *results.__all__]
            if name in results.__all__:
                return getattr(results, name)
        raise AttributeError(f"module 'gitbeads' has no attribute {name!r}")
