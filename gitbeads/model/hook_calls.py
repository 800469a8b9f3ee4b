"""What the scripts in git's hooks and the command that they call agree on."""

from __future__ import annotations

#: A script sets this variable to `VERSION` when it calls us, so that an older one can be told.
CALLER = "BEADS_IN_HOOK"
VERSION = "2"
#: Has the id of the git process whose push was seen to, for a copy of the hook that follows.
PUSH_SEEN = "BEADS_PUSH_SEEN"
#: The exit code with which we refuse a push. No crash and no error of ours gives it.
REFUSAL = 77
