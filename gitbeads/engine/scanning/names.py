"""Values that a name gives away: in settings, code, options, headers, queries and sentences."""

from __future__ import annotations

from collections.abc import Iterator
from re import Match

from gitbeads.engine.scanning import library, values
from gitbeads.engine.scanning.text import DOUBTFUL, NO, SURE, Finding, Text, pattern
from gitbeads.engine.scanning.values import KEY, PASSWORD, TOKEN, Value

#: Every name of a secret holds one of these.
_CLUES = ("pass", "pw", "secret", "token", "key", "auth", "cred", "psk", "_pat", "mnemonic", "salt")
_NAME_CHARS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"
_LONGEST_NAME = 80

#: How the word that says what a name holds may end, and what that calls for.
_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "passwort", "pwd", "psk", "mnemonic")
_TOKENS = ("token", "apikey", "secretkey", "accesskey", "authkey", "privatekey", "credential")
_GLUED_PASS = r"(?:db|pg|ssh|key|store|require|admin|root|user|smtp|mail|ftp|sql|bind|proxy)?pass"
#: Before `key`, these make it a credential.
_SECRET_KEYS = """
    api secret access private priv auth master encryption signing account app client license
    subscription service shared preshared admin consumer application webhook
"""
#: Before the word, these say that it is no secret. `HOST_KEY` is none, but `HOST_PASSWORD` is.
_NO_PASSWORD = "existing first second single render all tests should is has use no max min num"
_NO_TOKEN = f"""{_NO_PASSWORD}
    public pub publishable page next continuation sync cancel cancellation lock lease claim
    fencing design idempotency dedup
"""
_NO_KEY = f"""{_NO_TOKEN}
    site cache primary foreign sort partition row object s3 issue project host gpg
"""
_HARMLESS = {PASSWORD: _NO_PASSWORD.split(), TOKEN: _NO_TOKEN.split(), KEY: _NO_KEY.split()}
#: After it, these say that the value is only about the secret.
_ABOUT = """
    id ids name names file path dir url uri endpoint type kind length len size count limit ttl
    expiry expires at time hash digest sha fingerprint ref arn env var field label header prefix
    policy version method mode format pattern regex address stdin command cmd hint prompt error
"""
#: After it, these change nothing.
_VARIANTS = """
    prod production dev staging test local live old new value string str plain base b hex data
    confirm confirmation
"""
_SECRET_KEY_WORDS, _ABOUT_WORDS, _VARIANT_WORDS = (
    frozenset(words.split()) for words in (_SECRET_KEYS, _ABOUT, _VARIANTS)
)

#: What may lie between a name and its value. The group's name says which form it is.
_LINK = r"""(?x)
    (?P<paired> [\\"',]{0,4} (?:[ ]\{ (?:\s{1,40}+ (?:type|description|sensitive)\b.{0,200}+){0,3})?
        \s{0,40}+ [\\"']{0,2}
        (?:--)? (?i:(?:parameter)?value|body|default)
        [\\"']{0,2} (?: [ ]{0,20}[:=][ ]? | [ ] (?=["']|\S*\d) | > ) )
  | (?P<assigned> (?: \\?["'`\]] | \*\* | \[\d*\] ){0,3}
        (?: :?[ ] &?(?i:str|string|secretstr) (?=[ ]?=) )? [ \t]{0,40}+
        (?: := | => | [=!]==? | [?|]{0,2}= | :-? (?!:) | <- ) (?:\*\*)? [ \t]{0,40}+
        (?: [|>]-? \r?\n [ \t]{1,40}+
          | \r?\n [ \t]{0,40}+ (?=\S{8,300}+[ \t]*(?:\n|\Z))(?!\S*[:=]) )? )
  | (?P<element> ["']? (?: [ ][\w:]{1,40}+="[^"\n]{0,200}+" ){0,3} >
        (?:<!\[CDATA\[)? (?=[^<\n]{1,300}+<) )
  | (?P<listed> </key> \s{0,40}+ <string> )
  | (?P<passed> (?: \\?["'] , [ ]? | \( | ["']? [\])]? [ ] (?:\|\||\?\?|or) [ ] ) (?=\\?["']) )
  | (?P<told> (?: [ ] (?i:for|of|on|to) (?:[ ]\S{1,60}(?![^\s:])){1,4}? )?
        (?: [ ] (?:is|was|to|=|-|<<<) (?:[ ](?:now|still|set[ ]to))? :? | : | 's ) [ ] )
  | (?P<next> [ \t]{1,40}+ (?:\|[ ]{1,40}+)? )
"""
#: These say where a secret is kept: a cloud's name for it, or the fields of a build's option.
_REFERENCE = r"\barn:\S+$|--secret[ =](?:id|type|src|source|env)=\S*$"


def findings(text: Text) -> Iterator[Finding]:
    done = 0
    clues = [clue for clue in _CLUES if clue in text.folded]
    for place in sorted(place for clue in clues for place in text.places_of(clue)):
        if place < done:
            continue
        before = text.folded[max(0, place - _LONGEST_NAME) : place]
        after = text.folded[place : place + _LONGEST_NAME]
        start = place - len(before) + len(before.rstrip(_NAME_CHARS))
        done = place + len(after) - len(after.lstrip(_NAME_CHARS))
        if kind := _kind(text, start, done):
            found = _value_of(text, start, done, kind)
            if found[2]:
                done = found[1]
                yield found
            elif kind == PASSWORD:
                yield from _quoted_nearby(text, start, done)


def _kind(text: Text, start: int, end: int) -> str:
    """What a name calls for; "" if it names no secret."""
    words = [w.lower() for w in values.pieces(text.whole[start:end]) if not w.isdecimal()]
    if words == ["key"]:  # as in "the API key"
        words = [*text.folded[max(0, start - 16) : start].split(" ")[-2:-1], "key"]
    while len(words) > 1 and words[-1] in _VARIANT_WORDS:
        words.pop()
    if not words or words[-1] in _ABOUT_WORDS:
        return ""
    for place in reversed(range(len(words))):
        previous = words[place - 1] if place else ""
        if kind := _kind_of_word(words[place], previous):
            if previous in _HARMLESS[kind]:
                return ""
            return kind if place == len(words) - 1 else KEY
    return ""


def _kind_of_word(word: str, previous: str) -> str:
    if word.endswith((*_PASSWORDS, "secret")) or word in ("pw", "rootpw", "bindpw", "masterauth"):
        return PASSWORD
    if word.endswith("pass"):
        return PASSWORD if pattern(_GLUED_PASS).fullmatch(word) else ""
    if word == "key" and previous == "secret":
        return PASSWORD
    if word.endswith(_TOKENS) or (word == "key" and previous in _SECRET_KEY_WORDS):
        return TOKEN
    if word in ("auth", "credentials", "creds", "pat"):
        return TOKEN
    return KEY if word in ("key", "salt") else ""


def _value_of(text: Text, start: int, end: int, kind: str) -> Finding:
    if text.whole[end - 1] == "." or not (link := pattern(_LINK).match(text.whole, end)):
        return end, end, NO
    first, last, sureness = _linked_value(text, start, link, kind)
    name, is_quoted = text.whole[start:end], text.whole[first - 1] in "\"'"
    # A sentence has a colon or a space after a word too, but neither `=` nor a setting's name.
    may_be_prose = name.isalpha() and not name.isupper() and "=" not in link[0]
    is_type = text.whole[first : first + 1].isupper() and "=" not in link[0]
    if (
        (may_be_prose or is_type)
        and not is_quoted
        and values.reads_as_a_term(text.whole[first:last])
    ):
        return first, last, min(sureness, DOUBTFUL)
    return first, last, sureness


def _linked_value(text: Text, start: int, link: Match[str], kind: str) -> Finding:
    name, nothing = text.whole[start : link.start()], (start, start, NO)
    value, form = values.read(text, link.end()), link.lastgroup
    if form in ("element", "listed"):
        content = text.line_after(link.end(), 300).partition("<")[0].removesuffix("]]>")
        value = Value(link.end(), content.strip(), is_quoted=True)
    if len(value.text) < 4:
        return nothing
    before = text.line_before(start, 60)
    if before.endswith(("?", "&")) and not value.is_quoted:
        value.text = value.text.partition("&")[0]
    elif kind == KEY and _is_an_id(name, value.text):
        return nothing
    if pattern(_REFERENCE).search(f"{before}{name}{link[0]}{value.text}"):
        return nothing
    # Alone, these are as often a verb, the outcome of a test, or the name of a thing.
    is_vague = name.lower() in ("pass", "pwd", "secret", "auth", "credentials", "token")
    if form in ("assigned", "paired", "element", "listed"):
        if name == "PASS" and link[0].startswith(":"):
            return nothing
        is_literal = _is_literal(text, before, name, link[0], value, is_vague)
        found = values.finding(text, value, kind, is_literal=is_literal)
        is_words = value.text.replace("-", "").replace("_", "").isalpha()
        if is_vague and is_words and not (name == "pass" and value.is_quoted):
            if not is_literal and not values.is_random(value.text):
                return nothing
            return *found[:2], min(found[2], SURE if len(value.text) >= 16 else DOUBTFUL)
        return found
    if before.strip() in ("ENV", "setenv", "setx"):
        return values.finding(text, value, kind, is_literal=True)
    if name.startswith("-") or (form == "next" and name.lower() in ("requirepass", "masterauth")):
        return values.finding(text, value, kind, is_literal=value.is_quoted or _is_long(value))
    if form == "passed" and _is_put(text, before, value):
        first, last, sureness = values.finding(text, value, kind, is_literal=True)
        return first, last, sureness if _is_mixed(value.text) else min(sureness, DOUBTFUL)
    if (form == "passed" and not _is_mixed(value.text)) or (is_vague and link[0] == " to "):
        return nothing
    return _in_words(text, name, form == "next", value, kind, is_vague)


def _is_put(text: Text, before: str, value: Value) -> bool:
    """Whether a call sets the name to the value, as `props.put("password", "...")` does."""
    is_setter = pattern(r"""(?i)(?:put|set|add|define)\w{0,12}\(["']$""").search(before)
    return bool(is_setter) and text.whole.startswith(")", value.end + 1)


def _is_an_id(name: str, value: str) -> bool:
    """Under a name as general as `key`, a hash or a UUID is most likely just that."""
    if not pattern(r"(?:[A-Za-z]+\d{0,2}[:/-]){0,4}[0-9a-fA-F-]{16,}").fullmatch(value):
        return False
    is_commit_or_fingerprint = len(value) == 40 and not name.isupper()
    return is_commit_or_fingerprint or name.lower().lstrip("-") == "key"


def _is_literal(
    text: Text, before: str, name: str, link: str, value: Value, is_vague: bool
) -> bool:
    """Whether the value cannot be a name in code, or the next word of a sentence."""
    after = text.line_after(value.end, 40).rstrip()
    if value.is_quoted:
        return text.whole[value.start - 1] != "`" or not is_vague
    if link == "=":
        return not after.startswith((",", ")"))
    is_whole_line = not before.strip(" \t-+\"'") and (not after or after.startswith(" #"))
    # In `password = hashed`, and in a field's type, a word is more likely code.
    word = value.text[1:] if len(value.text) >= 12 else value.text
    is_setting = word.islower() and "_" not in word
    return (name.isupper() and not after and link.startswith(":")) or (
        is_whole_line and (is_setting or value.text.isdecimal())
    )


def _is_long(value: Value) -> bool:
    return len(value.text) >= 13 or value.text.isdecimal()


def _is_mixed(word: str) -> bool:
    is_random = len(word) >= 16 and values.is_random(word)
    return is_random or bool(pattern(r"\d|\w[!@#$%^&*]+\w").search(word))


def _in_words(
    text: Text, name: str, is_next: bool, value: Value, kind: str, is_vague: bool
) -> Finding:
    """Where no sign assigns it, the value itself has to look the part."""
    word = value.text
    is_code_span = text.whole[value.start - 1] == "`"
    is_mixed = _is_mixed(word)
    # Such as an issue's id, a range, a file's line, or an option.
    is_reference = pattern(r"[(#-].*|[a-z]+-[a-z\d.]{1,6}|\S+[:#]\d[\d-]*|\S+=\S+").fullmatch(word)
    if is_reference or (" " in word and (is_next or is_vague or is_mixed)):
        return value.start, value.end, NO
    if kind != PASSWORD or (is_vague and (is_next or not is_mixed)):
        is_setting = name.isupper() and "_" in name and kind != KEY
        is_told = kind == TOKEN and not is_next and is_mixed and len(word) >= 12
        kind = TOKEN if is_setting or is_told else KEY
    # As in SQL and in Gradle's files; a sentence about the password "field" goes on.
    is_last = not text.line_after(value.end + 1, 2).startswith(" ")
    is_literal = value.is_quoted and not is_code_span and (name.isupper() or is_last or not is_next)
    is_words = word.isalpha() or (word.replace("-", "").isalpha() and not is_next)
    if not (is_mixed or is_literal or is_words):
        return value.start, value.end, NO
    return values.finding(text, value, kind, is_literal=is_literal)


def _quoted_nearby(text: Text, start: int, end: int) -> Iterator[Finding]:
    """The library knows more ways in which code ties a quoted password to a name."""
    before = text.line_before(start, 100)
    line = before + text.whole[start:end] + text.line_after(end, 100)
    for quoted in pattern(r"""["']((?=[^"']*\d)[\w!@#$%^&*+-]{8,})["']""").finditer(line):
        value = Value(start - len(before) + quoted.start(1), quoted[1], is_quoted=True)
        is_likely = values.judge(value, TOKEN, is_literal=True) == SURE
        if is_likely and value.text in library.passwords_in(line):
            yield value.start, value.end, SURE
