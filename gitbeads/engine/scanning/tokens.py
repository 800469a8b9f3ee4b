"""Secrets that give themselves away, by a vendor's prefix or by being long and random."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.engine.scanning import library, values
from gitbeads.engine.scanning.text import DOUBTFUL, NO, SURE, Finding, Text, pattern

_SHORTEST = 20
_WORD_CHARS = b"abcdefghijklmnopqrstuvwxyz0123456789_.+/=:~-"
#: Turns the characters of a token into `w`, and all others into spaces.
_MASK = bytes(ord("w" if byte in _WORD_CHARS else " ") for byte in range(256))
#: What every token has: many letters and digits in a row, or a capital or a digit amid letters.
_UNLIKE_WORDS = r"[A-Za-z0-9]{16}|[a-z][A-Z0-9][A-Za-z]?[A-Z0-9]|[0-9][a-zA-Z]+[0-9]"

#: How vendors begin their secrets. Many say so in a word, which covers vendors unknown to us.
_PREFIXES = r"""
    gh[pousr]_ gl[a-z]{2,5}- gl(?:sa|c)_ xox[a-z][.-] xapp- xai- [rs]k_(?:live|test|prod)_ whsec_
    hf_ npm_ pypi- gsk_ r8_ re_ pplx- nvapi- tvly- fc- csk- pcsk_ lsv2_ fw_ sbp_ do[opr]_v1_
    shp[a-z]{2}_ sq0[a-z]{3}- ntn_ lin_oauth_ figd_ rnd_ nf[pcou]_ vc[pikar]_ pul- pscale_ napi_
    npg_ sntry[su]_ sq[uap]_ bkua_ ops_ fo1_ fm[12][ar]?_ tskey- xkeysib- xsmtpsib- rubygems_ phx_
    dckr_ sgp_ pnu_ cfut_ hv[sbr]\. dp\.[a-z]{2,5}\. ya29\. sl\. sk\.(?=eyJ) SG\. 1//0 GOCSPX-
    AIza PMAK- NRAK- HRKU- CCIPAT_ CFPAT- AVNS_ ATATT ATBB AKCp ABSK AGE-SECRET-KEY- EAA(?=\w{40})
    dapi(?=[0-9a-f]{32}) pat(?=\w{14}\.\w{40}) cio(?=\w{32}\b) oy2(?=\w{43}\b) LTAI
    eyJ(?=[\w-]{8,2000}+\.[\w-]{2,}+\.) \w{3}\dQ~ \w{14}\.atlasv1\. django-insecure-
    (?:[a-z0-9]{1,12}[_-]){0,2}(?:sk|pat|secret|token|key|apikey|api)[_-]
"""
_PREFIXED = (
    rf"(?:(?<![A-Za-z0-9])|(?<=\\n)|(?<=%3D))(?:{'|'.join(_PREFIXES.split())})"
    r"(?P<body>[\w+~-]++(?>(?:\.[\w+~-]{4,}+|/(?=\w{0,8}[A-Z\d])[\w+~-]++)*)"
    r"=*(?:(?<==)[0-9A-F]{8}\b)?)"
)
#: What comes before a checksum, a public key or an encoded file.
_PUBLIC = (
    r"(?i)(?:sha\d+|md5|h1|integrity|checksum|digest|base64|ssh-\w+|nistp\d+|fingerprint|nonce"
    r"|cursor|\bid|_id|pub(?:lic|lishable)?.?key|(?:page|next|continuation).?token)\W{1,5}$"
)
_PUBLIC_PREFIX = r"(?:sha\d+|pk|cs|phc|pub|sb_publishable)[_-]"
_PATH_OR_UUID = r"\.[a-z]{1,5}$|[a-z]{4}/[a-z]{3}|-[0-9a-f]{12}"


def findings(text: Text) -> Iterator[Finding]:
    mask, long_word = text.folded.encode().translate(_MASK) + b" ", b"w" * _SHORTEST
    start = mask.find(long_word)
    while start >= 0:
        end = mask.find(b" ", start)
        if pattern(_UNLIKE_WORDS).search(text.whole, start, end):
            yield from _in_word(text, start, end)
        start = mask.find(long_word, end)


def _in_word(text: Text, start: int, end: int) -> Iterator[Finding]:
    if pattern(r"[0-9a-fTZ.:+-]+").fullmatch(text.whole, start, end):
        return  # a commit's id, a range of them, a UUID or a time
    prefixed = list(pattern(_PREFIXED).finditer(text.whole, start, end))
    if prefixed and pattern(r"[A-Za-z0-9+/]+=*").fullmatch(text.whole, start, end):
        # Any four letters turn up somewhere in an encoded file.
        prefixed = [found for found in prefixed if found.start() - start <= 1]
    if sure := [(*found.span(), SURE) for found in prefixed if _is_body(found["body"], found[0])]:
        yield from sure
        return
    if "://" in text.whole[start:end]:
        return
    part = r"(?:\d{8,10}:)?[\w+~-][\w+/.~-]{18,}[\w+/~-]=*"
    for found in pattern(part).finditer(text.whole, start, end):
        yield *found.span(), _judge_unknown(text, found.start(), found[0][:1000])


def _is_body(body: str, whole: str) -> bool:
    body = body[:300]
    if len(body) < 12 or len(whole) < _SHORTEST or values.is_stand_in(body) or "0" * 12 in body:
        return False
    if pattern(r"(?i)(?<![a-z])your|(?<![a-z])here$").search(body):
        return False
    # `cache-key-<commit>` and `api-<uuid>` name things.
    is_id = pattern(r"[0-9a-f]{40}|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{1,31}").fullmatch(body)
    if pattern(r"(?:\w+[_-]){0,2}(?:key|api|token)[_-]").match(whole):
        runs = [run for run in _runs(body) if len(run) >= 20]
        return not is_id and any(values.is_random(run) or _is_long_mixture(run) for run in runs)
    if values.is_random(body) or whole.startswith("xox"):
        return any(map(str.isdecimal, body)) or not body.islower()
    if len(whole) - len(body) <= 4 and _is_name(body):
        return False
    return any(len(run) >= 16 for run in _runs(body))


def _is_long_mixture(run: str) -> bool:
    return len(run) >= 32 and any(map(str.isdecimal, run)) and not run.islower()


def _runs(text: str) -> list[str]:
    return pattern(r"[A-Za-z0-9]+").findall(text)


def _is_name(body: str) -> bool:
    """A short prefix may as well begin a name in code."""
    is_words = len(body) < 30 or not body.isalpha()
    return is_words and not any(map(str.isdecimal, body)) and len(values.pieces(body)) > 1


def _judge_unknown(text: Text, start: int, word: str) -> int:
    """A random word may be anybody's id, so it is sure only with a prefix or a word about keys."""
    if word.islower():
        return SURE if pattern(r"[0-9a-f]{32}-us\d+").fullmatch(word) else NO
    is_capitals = bool(pattern(r"[A-Z0-9]{20}").fullmatch(word))
    if not (is_capitals or values.is_random(word)) or values.is_stand_in(word):
        return NO
    if "abcdefghijklmnopqrstuvwxyz" in word:
        return NO
    before = text.line_before(start, 60)
    if pattern(_PUBLIC).search(before) or pattern(_PUBLIC_PREFIX).match(word):
        return NO
    if before.endswith("/") or pattern(_PATH_OR_UUID).search(word):
        return NO
    if len(word) < 32 and not is_capitals:
        is_argument = pattern(r"(?i)\b(?:auth|login|token|secret)\b.* -\w+ $").search(before)
        return DOUBTFUL if is_argument else NO
    if library.knows_token(word):
        return SURE
    capitals, small = (sum(map(test, word)) for test in (str.isupper, str.islower))
    if min(capitals, small) < len(word) / 8:
        return NO
    is_spoken_of = pattern(r"(?i)\b(?:key|token|secret|credential)s?\b").search(before)
    is_prefixed = pattern(r"(?:[a-z][a-z0-9]{1,9}_){1,3}[A-Za-z0-9]{32,}").fullmatch(word)
    return SURE if is_spoken_of or is_prefixed else DOUBTFUL
