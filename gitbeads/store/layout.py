"""Where things are: the refs, and the paths inside their trees. See refs_spec.md."""

from __future__ import annotations

from gitbeads.model.types import Uid

SHARED = "refs/beads/"
TRACKING = "refs/beads-remotes/"
MAIN = SHARED + "main"
BRANCHES = SHARED + "branches/"
SESSIONS_REF = SHARED + "sessions"
#: Nothing under this is ever pushed.
LOCAL = "refs/beads-local/"
#: An overlay that every branch sees, with the issues that stay in this clone.
EPHEMERAL = LOCAL + "ephemeral"
#: What a dry run has fetched. It deletes that again, unless it is killed.
PREVIEW = LOCAL + "preview/"

META = "meta"
SETTINGS_PATH = "settings.bead"
SETTINGS = "settings"
#: There is one record of settings, so it needs no uid.
SETTINGS_UID = Uid("")
ISSUES = "issues"
MEMORIES = "memories"
JOURNAL = "journal"
SESSIONS = "sessions"
PURGES = "purges"
#: Which commits a new history replaced, so that a clone that has them can tell what it added.
EPOCHS = "epochs"
OF_PURGES = (PURGES, EPOCHS)
#: In an overlay: what is known of its branch. It never joins main.
BRANCH_STATE = "branch.bead"
SUFFIX = ".bead"


def record_path(kind: str, uid: Uid) -> str:
    return SETTINGS_PATH if kind == SETTINGS else f"{kind}/{uid[:2]}/{uid}{SUFFIX}"


def identify(path: str) -> tuple[str, Uid] | None:
    """The kind and uid of the record that belongs at a path, if one does."""
    if path == SETTINGS_PATH:
        return SETTINGS, SETTINGS_UID
    kind, uid = path.partition("/")[0], Uid(path[-32 - len(SUFFIX) : -len(SUFFIX)])
    if len(uid) == 32 and not uid.strip("0123456789abcdef") and path == record_path(kind, uid):
        return kind, uid
    return None


def tracking_folder(remote: str) -> str:
    return f"{TRACKING}{remote}/"


def fetch_refspec(remote: str, folder: str = SHARED) -> str:
    return f"+{folder}*:{tracking_folder(remote)}*"


def split_tracking(ref: str) -> tuple[str, str] | None:
    """The remote that a tracking ref follows, and the local ref that it feeds."""
    if not ref.startswith(TRACKING):
        return None
    remote, _, name = ref.removeprefix(TRACKING).partition("/")
    return remote, SHARED + name


def is_history(ref: str) -> bool:
    """Whether a local ref is one of ours that moves by fast-forward."""
    return ref == MAIN or (ref.startswith(BRANCHES) and "/" not in ref[len(BRANCHES) :])


def remote_key(name: str) -> str:
    """A remote's or a branch's name as one component of a ref."""
    return name.replace("%", "%25").replace("/", "%2F")


def overlay_ref(branch: str) -> str:
    return BRANCHES + remote_key(branch)


def branch_of(ref: str) -> str:
    return ref.removeprefix(BRANCHES).replace("%2F", "/").replace("%25", "%")
