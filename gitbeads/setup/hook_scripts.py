"""The shell that we put into git's hooks.

Starting Python takes many times as long as a commit, so the shell decides whether to. It shares a
file with other people's code: it must hold under `set -eu`, and leave their input as it was.
"""

from __future__ import annotations

from gitbeads.engine import keys
from gitbeads.git import state
from gitbeads.model.hook_calls import CALLER, PUSH_SEEN, REFUSAL, VERSION
from gitbeads.store import layout

#: Git runs none of these for each step of a rebase, or for each ref. Even an empty `post-commit`
#: would make a rebase take half as long again.
HOOKS = ("pre-commit", "commit-msg", "post-merge", "post-checkout", "pre-push")

_FIND_STATE = """\
beads_git=${GIT_DIR:-.git}
[ -f "$beads_git/HEAD" ] || beads_git=$(git rev-parse --git-dir)
beads_dir=.
[ ! -f "$beads_git/commondir" ] || read -r beads_dir <"$beads_git/commondir" || true
case $beads_dir in /*) ;; *) beads_dir=$beads_git/$beads_dir ;; esac
beads_dir=$beads_dir/beads
"""
#: Whether a lease is half spent. See `leases` for the names of its files.
#: In zsh, a pattern that matches nothing would end the script.
_LEASE = """\
beads_is_due() {
  [ -z "${ZSH_VERSION-}" ] || emulate -L sh
  for beads_mark in "$beads_dir"/leases/*-*-*; do
    [ -f "$beads_mark" ] || continue
    beads_end=${beads_mark##*-} beads_start=${beads_mark%-*}
    beads_now=${beads_now:-$(date +%s)000000}
    [ "${beads_start##*-}" -lt "$beads_now" ] && [ "$beads_now" -lt "$beads_end" ] && return 0
  done
  return 1
}
"""
#: Whether a branch was checked out while somebody has a claim, which may now be worked on there.
_CLAIM = """\
beads_is_claimed() {
  [ -z "${ZSH_VERSION-}" ] || emulate -L sh
  for beads_mark in "$beads_dir"/leases/*-*-*; do
    [ -f "$beads_mark" ] && [ "$1" = 1 ] && [ "$(date +%s)000000" -lt "${beads_mark##*-}" ] &&
      return 0
  done
  return 1
}
"""
#: The list of refs may be long, and `${text#*word}` takes quadratic time where `case` does not.
_PUSH = f"""\
beads_refs=
[ -t 0 ] || beads_refs=$(cat) || true
if [ -n "$beads_refs" ]; then
  exec <<BEADS_REFS
$beads_refs
BEADS_REFS
fi
beads_tips() {{
  git for-each-ref --format="%(objectname) %(refname:lstrip=$1)" \\
    "$2main" "$2sessions" "$2branches/*"
}}
beads_may_land() {{
  [ -f "$beads_dir/{state.LANDING.name}" ] || return 1
  read -r beads_branch beads_awaited <"$beads_dir/{state.LANDING.name}" || return 1
  case $beads_refs in *" refs/heads/$beads_branch "*) ;; *) return 1 ;; esac
  [ -n "$beads_awaited" ] || [ -n "$(
    printf '%s\\n' "$beads_refs" | grep -F " refs/heads/$beads_branch " | {{
      read -r _ beads_new _ beads_old
      git rev-list -1 --ignore-missing -i --grep='^ *closes *:' "$beads_new" "^$beads_old" --
    }}
  )" ]
}}
beads_has_news() {{
  case " $beads_refs" in
    *[[:space:]]{layout.SHARED}* | *[[:space:]]{layout.LOCAL}*) return 0 ;;
  esac
  beads_remote=$(git config {keys.REMOTE}) || true
  case $beads_remote in
    /* | *:*) beads_remote='url-*' ;;
    *[/%]*) beads_remote=$(printf '%s\\n' "$beads_remote" | sed 's,%,%25,g; s,/,%2F,g') ;;
  esac
  [ "$(beads_tips 2 {layout.SHARED})" != "$(beads_tips 3 "{layout.TRACKING}$beads_remote/")" ] ||
    beads_is_due || beads_may_land
}}
"""
_PREPARATIONS = {"pre-commit": _LEASE, "post-checkout": _LEASE + _CLAIM, "pre-push": _LEASE + _PUSH}

#: What a hook skips while a rebase stands still, the next command does.
_NOT_REBASING = '[ ! -d "$beads_git/rebase-merge" ]'
_HAS_FILES = f"git config --get-regexp '^({keys.EXPORT}|{keys.BD_SYNC})$' >/dev/null"
#: In a new worktree, the commit that was left is all zeros.
_LACKS_HOOKS = """
    case ${1-} in *[!0]*) false ;; *) [ ! -d "$(git rev-parse --git-path hooks)" ] ;; esac"""
_CONDITIONS = {
    "pre-commit": [_NOT_REBASING, f"{{ beads_is_due || {_HAS_FILES}; }}"],
    "commit-msg": [_NOT_REBASING, f'[ ! -f "$beads_dir/{state.NO_TRAILERS.name}" ]'],
    "post-checkout": [
        _NOT_REBASING,
        '{ beads_is_due || beads_is_claimed "${3-}" ||\n    '
        f'[ ! -f "$beads_dir/{state.NO_OVERLAYS.name}" ] ||{_LACKS_HOOKS}; }}',
    ],
    "pre-push": ["beads_has_news"],
}


def body(name: str) -> str:
    """Our block in one of `HOOKS`."""
    conditions = " &&\n  ".join([f'[ -z "${{{CALLER}-}}" ]', *_CONDITIONS.get(name, ())])
    return f"""\
{_FIND_STATE}{_PREPARATIONS.get(name, "")}if {conditions}; then
  beads_program=$(command -v git-beads || git config {keys.PROGRAM} || true)
  if [ -x "$beads_program" ]; then
    {_call(name)}
  fi
fi
"""


def _call(name: str) -> str:
    run = f'{CALLER}={VERSION} "$beads_program" hooks run {name} -- "$@" >&2'
    if name != "pre-push":
        return f"{run} </dev/null || true"
    return f"""printf '%s\\n' "$beads_refs" |
      {run} || [ $? != {REFUSAL} ] || exit 1
    export {PUSH_SEEN}=$PPID"""
