"""Finding credentials in text, by the rules of detect-secrets.

Importing that package takes several times as long as a write, so its patterns are kept in a file
of this clone, and read from it again only when the package changes.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from gitbeads.engine.context import Context
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import quickjson
from gitbeads.model.types import Value

REDACTED = "[redacted]"
#: Longer than any credential. Text is searched in pieces, as some rules are quadratic.
_PIECE = 2000
#: How much of one written text is searched.
_CHECKED_CHARS = 100_000
_NOT_SECRET = ("IPPublicDetector", "PrivateKeyDetector", "ArtifactoryDetector")
#: Forms that those rules lack, or match only in part. The group `secret` is what to hide.
_MORE = (
    r"\bsk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|\bsk-[A-Za-z0-9]{32,}|\bgithub_pat_\w{30,}",
    r"\bAIza[\w-]{35}|\b(?:hf|npm)_[A-Za-z0-9]{30,}|\b[rs]k_test_\w{24,}",
    r"(?i)\b(?:bearer|authorization:\s*(?:basic|token))\s+(?P<secret>(?=\S*\d)[\w.~+/=-]{16,})",
    r"(?i)(?:passw(?:or)?d|secret|token|(?:api|access|private)[_-]?key)(?:_key)?[\"']?\s?[=:]\s?"
    r"[\"']?(?P<secret>(?![$<{(])(?=[^\s\"']*\d)[\w!#%&*+./=@^~-]{8,}+)(?![(\[])",
)
_PRIVATE_KEY = r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|\Z)"
#: No rule matches a text without one of these.
_SUSPECT = r"(?i)(?<![\w+/=-])[\w+/=-]{20}|://\S{1,200}@|private key|passw|secret|token|key"


def redact(repo: Repo, text: str) -> str:
    pieces, position = [], 0
    for start, end in sorted(_spans(repo, text)):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def without_private_keys(text: str) -> str:
    """Quick at any length. A key spans lines, so this has to come before lines are cut."""
    return re.sub(_PRIVATE_KEY, REDACTED, text) if "PRIVATE KEY" in text else text


def is_in(repo: Repo, text: str) -> bool:
    return next(_spans(repo, text), None) is not None


def found_in(repo: Repo, text: str) -> list[str]:
    """The secrets themselves, each once, in the order in which they stand."""
    return list(dict.fromkeys(text[start:end] for start, end in sorted(_spans(repo, text))))


def hold_back_for(context: Context, name: str, written: Value) -> str:
    """If what is being written seems to hold one: stop background pushes, and return a warning."""
    if not any(is_in(context.repo, text[:_CHECKED_CHARS]) for text in _texts(written)):
        return ""
    from gitbeads.engine import background

    background.hold_back(context, True)
    return (
        f"{name} now holds what looks like a credential. If it is one, pipe it to `git beads purge "
        "--yes` before you sync. Until then, nothing is pushed in the background"
    )


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _spans(repo: Repo, text: str) -> Iterator[tuple[int, int]]:
    if "PRIVATE KEY" in text:
        yield from (found.span() for found in re.finditer(_PRIVATE_KEY, text))
    for offset in range(0, len(text), _PIECE):
        piece = text[offset : offset + _PIECE + 400]
        for rule in _rules(repo.state_dir) if re.search(_SUSPECT, piece) else ():
            for found in rule.finditer(piece):
                start, end = _secret_part(found)
                # A rule may stop at the length that it knows, short of the token's end.
                rest = re.match(r"[\w.+/=-]*\w", piece[end:])
                yield offset + start, offset + end + (rest.end() if rest else 0)


def _secret_part(found: re.Match[str]) -> tuple[int, int]:
    if "secret" in found.re.groupindex:
        return found.span("secret")
    return found.span(1) if found[0].startswith("://") else found.span()


@cache
def _rules(state_dir: str) -> list[re.Pattern[str]]:
    from importlib.util import find_spec

    package = find_spec("detect_secrets")
    origin = (package and package.origin) or ""
    version = f"{origin} {os.stat(origin).st_mtime_ns}"
    path = os.path.join(state_dir, "credential-rules.json")
    try:
        kept_version, patterns = quickjson.loads(read_text(path))
    except ValueError:
        kept_version = ""
    if kept_version != version:
        patterns = _patterns()
        with suppress(OSError):
            write_text(path, quickjson.dumps([version, patterns]))
    return [*(re.compile(pattern, flags) for pattern, flags in patterns), *map(re.compile, _MORE)]


def _patterns() -> list[tuple[str, int]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    kinds: dict[str, type] = get_mapping_from_secret_type_to_class()
    return [
        (rule.pattern, rule.flags)
        for kind in kinds.values()
        if kind.__name__ not in _NOT_SECRET
        for rule in getattr(kind, "denylist", ())
    ]
