"""What to say to somebody who types what `gh`, `bd` or habit suggests."""

from __future__ import annotations

from gitbeads.errors import UsageError

#: Words that are not commands here, and the command that does what they ask.
COMMANDS = {
    word: instead
    for words, instead in {
        "done finish complete resolve": "close ID",
        "unclaim unassign drop": "release ID",
        "view get info": "show ID",
        "new add open q todo": "create TITLE",
        "assign": "update ID --assignee NAME",
        "defer snooze": "update ID --defer DATE",
        "undefer": 'update ID --defer "" --status open',
        "history": "log ID",
        "start take": "claim ID",
        "ls count": "list",
        "query": "list --where QUERY",
        "find grep": "search TEXT",
        "rm remove": "delete ID",
        "status": "stats",
        "note": "update ID --append-notes TEXT",
        "priority": "update ID --priority N",
        "rename": "update ID --id NEW-ID",
        "tag": "label add ID LABEL",
        "block": "dep add ID BLOCKER",
        "children": "list --parent ID",
        "mol pour cook formula": "plan FILE",
        "approve": "review approve ID",
        "reject": "review reject ID TEXT",
        "human": "inbox",
        "tick": "update ID --tick N",
        "pull push": "sync",
        "onboard quickstart": "up",
        "duplicates similar": "related ID",
        "issue issues": "COMMAND",
    }.items()
    for word in words.split()
}
_LISTING = ("list", "ls", "show", "search", "all")
_ADDING = ("add", "new", "create", "set")
_REMOVING = ("rm", "remove", "delete")


def refuse_verb(words: list[str], *, listing: str, adding: str, removing: str = "") -> None:
    """Stop a guessed subcommand from being taken for text. Each keyword is the right command."""
    verbs = dict.fromkeys(_LISTING, listing) | dict.fromkeys(_ADDING, adding)
    verbs |= dict.fromkeys(_REMOVING, removing)
    # Three or more loose words are a sentence.
    if 0 < len(words) <= 2 and (instead := verbs.get(words[0])):
        raise UsageError(
            f"{words[0]!r} is not a subcommand here; nothing was stored",
            f"Use `git beads {instead}`. If your text starts so, put all of it in quotes.",
        )
