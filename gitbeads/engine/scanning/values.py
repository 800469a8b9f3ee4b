"""Reading the value that stands where a secret might, and judging whether it is one."""

from __future__ import annotations

from gitbeads.engine.scanning.text import DOUBTFUL, NO, SURE, Finding, Text, pattern

#: What a place calls for. A person chooses a password, so words will do. A token has letters and
#: digits. A key is known for a secret only by being long and random.
PASSWORD, TOKEN, KEY = "password", "token", "key"

#: A value is judged by so many of its first characters.
_JUDGED = 300
_VALUE = (
    rf"""(?:[@bruN](?=["']))?(?P<quote>"{{3}}|'{{3}}|\\?["'`])(?P<quoted>[^\n]{{0,{_JUDGED}}}?)(?<!\\)(?P=quote)"""
    rf"""|“(?P<curled>[^\n”]{{0,{_JUDGED}}}+)”"""
    rf"""|\\?["']?(?P<bare>(?>(?:[^\s"'`\\]|\\(?![nrt"'\s])){{1,{_JUDGED}}}))"""
)
#: Where a value without quotes ends early: at the next field, command or tag.
_NEXT_FIELD = r"[&;,][\w.-]{2,40}=|;(?:User|Initial|Data|Persist|Integrated)$|&&|&amp;|</|<br|\]\("
_PIECES = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\x00-\x7f]+"
#: A variable, a template, a mask, or the mark that redacting or purging leaves.
_STAND_IN = (
    r"^\\?\$(?:[({]|[A-Z_][A-Z_0-9]*\b|[a-zA-Z_]+\d?(?:$|[./:\[])|\d$)|\$[{(]|\{\{|[#%]\{|<%"
    r"|^%(?:\(|\w+%|\w$)|^[<\[{(].*[>\]})]$|^[<\[{(]+[A-Za-z_ -]*$|\{\w*\}|<[\w -]+>|^__\w+__$"
    r"|^\{\w+[\[.(]|^[A-Z_]+=[^=]|^-[a-z-]+$|^\s|\s$|(?i:change.?(?:me|this)\b)"
    r"|\[(?:redacted|purged)|\*\*\*|\.\.\.|…|•|(?i:x{4}|(?<![a-z0-9])xxx|redacted)|^ENC[\[(]"
    r"|^\^?(?:\[|\(\?).*[\])][*+?{]|\\[wds][*+]"  # a regular expression
)
_PATH = (
    r"[a-z][\w+.-]*://|arn:|~/|\.\.?/|[A-Z]:\\|@?/[A-Z]?[a-z.]+(?:/|$)|[\w./-]+\.[a-z]{2,5}$"
    r"|[a-z-]{3,}/[\w.-]+/[a-z-]{3,}"
)
#: A call, a subscript, an attribute, a generic type, or a name with an operator before it.
_CODE = (
    r"[!&*(]*[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?:[(\[<][\w.,(){}\[\]<>*&=:-]*$|\(\))"
    r"|[!&*(]*[a-zA-Z_]+\d?(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,2}[A-Za-z_]*)+!?$|[!&*@:(\[]+[A-Za-z_]+$"
)
_NAMED_TERM = (
    r"(?i:sha|md|aes|base|utf|u?int|float|argon|pbkdf|oauth|[rhe]s|ed|x|pkcs|v|scram-sha)-?\d[\d.]*"
)
#: A technical term, a version or a quantity.
_TERM = (
    rf"(?i){_NAMED_TERM}(?:id|-[a-z-]+)?"
    r"|\d[\d.,+-]*(?:[a-z]{1,3}|-[a-z]+)|\d{4}-\d\d-\d\d\S*|0x[\da-f]{1,8}"
)
_LIKE_A_TERM = r"""(?x)
    (?=.{,15}$) (?: [a-z\d]+ (?:[_-][a-z\d.]+)+ | [A-Z]+-\d+ | [a-z]+ (?:able|ed|ing|ly|ion|ive) )
  | \d+[a-z]{3,} | (?i: (?:oauth|bcrypt|scrypt|argon|base|utf|sha)\d{1,3} [a-z_+/-]* )
  | [A-Z]\w* (?:Str|String|Type|Response|Request|Config|Field|Provider)
"""
#: A value with one of these words is there to be replaced.
_INVITING = "your yours here example placeholder insert replace replaceme todo tbd"
#: Words that speak of a secret. A value with one, and only words beside, names or describes it.
_NAMING = """
    password passwords passwd pass passphrase pwd pw secret secrets token tokens key keys apikey
    credential credentials creds auth bearer api jwt hash hashed env var variable value string
    test testing dummy fake mock sample invalid wrong valid
"""
#: Types, states, and the words of a sentence about a secret.
_ORDINARY = """
    a an the my our some any new old this that it is are was be to of for in on at as by or and if
    not no yes with without from when must should can will has have than via only also too
    true false none null nil undefined empty blank unset set default auto on off enabled disabled
    str bytes byte text int integer bool boolean number object varchar char optional required
    missing expired incorrect correct hidden masked omitted unknown unchanged changed provided
    stored encrypted plain plaintext ok fail failed error prompt ask stdin input flag option
    argument parameter field file authentication authorization protected reset login user
    username name foo bar baz abc xyz change me changeme changeit super access refresh client db
    mypassword mypass mysecret mytoken yourpassword newpassword testpass testpassword
    include omit same origin inherit read write await lambda function self
"""
_INVITING_WORDS, _NAMING_WORDS = frozenset(_INVITING.split()), frozenset(_NAMING.split())
_KNOWN_WORDS = _NAMING_WORDS | frozenset(_ORDINARY.split())
#: What software ships with, and manuals show.
_DEFAULTS = frozenset(("admin", "root", "guest", "postgres", "mysql", "minioadmin", "redis"))


class Value:
    def __init__(self, start: int, text: str, *, is_quoted: bool = False) -> None:
        self.start = start
        self.text = text
        self.is_quoted = is_quoted

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def read(text: Text, place: int) -> Value:
    """The quoted text or the word at a place, without the punctuation that follows it."""
    if not (found := pattern(_VALUE).match(text.whole, place)):
        return Value(place, "")
    if not found["bare"]:
        group = "quoted" if found["quote"] else "curled"
        return Value(found.start(group), found[group], is_quoted=True)
    word = found["bare"]
    if next_field := pattern(_NEXT_FIELD).search(word):
        word = word[: next_field.start()]
    unopened = "".join(close for open, close in ("()", "[]", "{}", "<>") if open not in word)
    return Value(found.start("bare"), word.rstrip(".,;:" + unopened))


def finding(text: Text, value: Value, kind: str, *, is_literal: bool) -> Finding:
    """`is_literal` says that a word there can only be the value, and not code or prose."""
    sureness, end = judge(value, kind, is_literal=is_literal), value.end
    if sureness and len(value.text) > _JUDGED - 10:
        rest = pattern(r"[\w.+/=~%-]*").match(text.whole, end)
        end = rest.end() if rest else end
    return value.start, end, sureness


def judge(value: Value, kind: str, *, is_literal: bool) -> int:
    sureness = _judge_by_form(value, kind, is_literal)
    return DOUBTFUL if sureness == SURE and _is_run_of_terms(value.text) else sureness


def _judge_by_form(value: Value, kind: str, is_literal: bool) -> int:
    text = value.text
    if len(text) < 4 or text.startswith("--") or not any(map(str.isalnum, text)):
        return NO
    words = [piece.lower() for piece in pieces(text) if not piece.isdecimal()]
    if is_stand_in(text) or (not value.is_quoted and _is_code(text, words, kind, is_literal)):
        return NO
    if len(text) >= 16 and " " not in text and is_random(text) and "://" not in text:
        return SURE
    if kind == KEY or pattern(_PATH).match(text):
        return NO
    if _INVITING_WORDS.intersection(words):
        return NO
    if pattern(r"[^\W\d]+(?:[ .,:/'-]+[^\W\d]+)*[.:?]?|[^\W\d]+(?: \S+){2,}").fullmatch(text):
        if is_literal:
            return _judge_words(text, words, kind)
        return _judge_unmarked_words(text, words, kind)
    return _judge_mixture(value, words, kind, is_literal)


def _judge_words(text: str, words: list[str], kind: str) -> int:
    if pattern(r"[A-Z]+(?:_[A-Z]+)+").fullmatch(text):
        return NO
    if _KNOWN_WORDS.issuperset(words):
        return _judge_unmarked_words(text, words, kind)
    if " " in text:
        is_sentence = sum(word in _KNOWN_WORDS for word in words) * 3 > len(words)
        is_label = _NAMING_WORDS.intersection(words) or not text.islower()
        return SURE if kind == PASSWORD and len(words) > 2 and not (is_sentence or is_label) else NO
    if _NAMING_WORDS.intersection(words) or "passw" in text.lower():
        return DOUBTFUL if kind == PASSWORD or len(words) > 3 else NO
    if kind == TOKEN:
        if len(text) < 16:
            return NO
        return SURE if text.isalpha() else DOUBTFUL
    is_label = len(text) < 13 and (text.istitle() or "_" in text)  # or the code of an error
    return SURE if len(text) >= 8 and text.lower() not in _DEFAULTS and not is_label else DOUBTFUL


def _judge_unmarked_words(text: str, words: list[str], kind: str) -> int:
    """They may be a name in code or part of a sentence, unless they are too long or odd."""
    if kind != PASSWORD or len(text) < 12 or not text.replace("-", "").isalpha():
        return NO
    if len(words) == 1:
        return SURE if len(text) >= 17 and "password" not in text.lower() else NO
    if len(words) < (4 if "-" in text else 3) or (text[0].islower() and "-" not in text):
        return SURE if is_random(text) else NO
    is_unheard_of = 4 * sum(word in _KNOWN_WORDS for word in words) <= len(words)
    return SURE if is_unheard_of and _NAMING_WORDS.isdisjoint(words) else DOUBTFUL


def _judge_mixture(value: Value, words: list[str], kind: str, is_literal: bool) -> int:
    """Of a value that has digits or signs."""
    text = value.text
    if not words:
        is_number = text.isdecimal() and kind == PASSWORD and is_literal
        if not is_number:
            return NO
        return SURE if len(text) >= 6 and text not in "01234567890" else DOUBTFUL
    if pattern(_TERM).fullmatch(text):
        return NO
    if len(text) < (6 if kind == PASSWORD else 8) or (" " in text and kind != PASSWORD):
        return DOUBTFUL if is_literal and kind == PASSWORD else NO
    digits = "".join(filter(str.isdecimal, text))
    is_plain = bool(pattern(r"[\w .:/-]+").fullmatch(text))
    is_stock = digits in "01234567890" and all(w in _KNOWN_WORDS or w in _DEFAULTS for w in words)
    if is_plain and is_stock and (len(words) < 3 or text.islower()):  # such as `test-token-123`
        return DOUBTFUL if is_literal or kind == PASSWORD else NO
    # Such as `oauth2_client` or `bd-123`.
    is_name = pattern(r"[a-z]+\d?(?:[_./-](?:[a-z]+\d?|\d{1,3}))+|[A-Z]+\d?(?:_[A-Z\d]+)+")
    if is_name.fullmatch(text) and kind == TOKEN:
        return DOUBTFUL if is_literal or len(text) >= 20 else NO
    if not is_literal and "_" in text and is_name.fullmatch(text):
        return DOUBTFUL
    if kind == TOKEN and not digits:
        return DOUBTFUL if is_literal else NO
    return SURE


def _is_run_of_terms(text: str) -> bool:
    """Such as `JWT/RS256` or `AWS4-HMAC-SHA256`."""
    parts = [part for part in pattern(r"[/>-]+").split(text) if not part.isalpha()]
    is_term = pattern(rf"(?:{_NAMED_TERM})|(?i:k8s|s3|ec2|aws4|i18n)")
    return bool(parts) and parts != [text] and all(map(is_term.fullmatch, parts))


def reads_as_a_term(text: str) -> bool:
    """Whether it may well be an issue's id, a type, a technology or a word of a sentence."""
    return len(text) < 24 and bool(pattern(_LIKE_A_TERM).fullmatch(text))


def pieces(text: str) -> list[str]:
    """The words and numbers of a name in any case style."""
    return pattern(_PIECES).findall(text)


def is_stand_in(text: str) -> bool:
    return bool(pattern(_STAND_IN).search(text)) or "EXAMPLE" in text


def is_random(text: str) -> bool:
    """Whether it breaks into bits too short to be words, or too long."""
    found = pieces(text[:_JUDGED])
    if all(piece.isdecimal() for piece in found):
        return False
    if pattern(r"(?:0x)?[0-9a-f]{16,}|[0-9A-F]{16,}|[0-9a-fA-F-]{36}").fullmatch(text):
        return True
    words = [p for p in found if p.isalpha() and len(p) >= 3 and _can_be_said(p)]
    return sum(map(len, words)) < 0.5 * sum(map(len, found)) and _changes_often(text, found)


def _can_be_said(word: str) -> bool:
    is_long_enough = len(word) >= 4 or word.islower()
    return is_long_enough and not pattern(r"(?i)^[^aeiouy]+$|[^aeiouy]{5}").search(word)


def _changes_often(text: str, found: list[str]) -> bool:
    """Dates, versions and addresses have short bits too, but with a sign between each two."""
    runs = pattern(r"[A-Za-z0-9]+").findall(text[:_JUDGED])
    return len(found) >= 2 * len(runs) + 1 or any(len(run) >= 16 for run in runs)


def _is_code(text: str, words: list[str], kind: str, is_literal: bool) -> bool:
    if text[0].isupper() and is_literal and any(map(str.isdecimal, text)):
        return False
    # Such as `Ed25519PrivateKey`.
    is_name = bool(pattern(r"[A-Za-z][\w.]*").fullmatch(text)) and not is_literal
    if is_name and kind != PASSWORD and "key" in words and len(words) <= 8:
        return True
    if not pattern(_CODE).match(text):
        return False
    return "_" in text or len(text) < 20 or not is_random(text)
