"""Values that their place gives away: in command lines, addresses, headers and calls."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.engine.scanning import values
from gitbeads.engine.scanning.text import DOUBTFUL, Finding, Text, pattern
from gitbeads.engine.scanning.values import KEY, PASSWORD, TOKEN, Value

_SPACE = r"(?>(?:[ \t]|(?<=\\)\r?\n){1,40})"
_ARGUMENT = r"(?!&&|\||(?:the|and|then|with|does|is|mkdir|grep) )[^\s`]{1,500}+(?<!;)(?<![a-z]\.)"
#: The rest of a word, further arguments of the same command, and the space before the next.
_ARGUMENTS = rf"""[^\s`]{{0,80}}+(?:{_SPACE}{_ARGUMENT}){{0,60}}?{_SPACE}["']?"""
_USER = r"""["']?[^\s:"'%]{0,80}+"""
_CURL_USER = r"(?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)[ =]?"
_WORD = r"[^\s-]\S{0,200}+ +"
_QUOTED = r"""["'][^"'\n]{0,200}+["'], ?"""
#: A password may hold `@` or `/`, but what begins as a port is none.
_IN_ADDRESS = (
    r"""[^\s/:"'<>\[]{0,100}+:(?!\d*[/?#,])(?P<value>[^\s"'`]{1,200}?)"""
    r"@(?=[\w\[$<{][^\s@/]{0,200}+(?!@))"
)


def _option(*names: str) -> str:
    """Up to the value of an option, which may be joined to it."""
    return rf"""{_ARGUMENTS}(?:{"|".join(names)})(?:["'], ?|=| +|(?<=-\w)(?![a-z-]+\b))"""


#: By a part of a program's name: what leads from there to a password.
_COMMANDS = {
    ("mysql", "mariadb"): [rf"{_ARGUMENTS}-p(?=\S)"],
    ("7z",): [rf"[arz]? {_ARGUMENTS}-p(?=\S)"],
    ("rar ",): [rf"{_ARGUMENTS}-h?p(?=\S)"],
    ("sshpass",): [" +-p ?"],
    ("mongo", "login", "cqlsh", "cypher-shell", "rabbitmqadmin"): [_option("-p")],
    ("sqlcmd", "bcp ", "isql", "mosquitto_", "ipmitool", "zip"): [_option("-P")],
    ("redis-", "valkey-"): [rf"(?:cli|benchmark){_option('-a')}", rf"cli{_option('(?i:auth)')}"],
    ("ldap", "-generic-password", "-internet-password"): [_option("-w")],
    ("ssh-keygen",): [_option("-N"), _option("-P")],
    ("-keychain",): [_option("-p")],
    ("openssl",): [
        rf" (?:enc|aes|des){_option('-k')}",
        rf"{_ARGUMENTS}pass:",
        " passwd (?:-\\w+ )*",
    ],
    ("snmp",): [_option("-A"), _option("-X"), _option("-c")],
    ("curl",): [
        rf"{_ARGUMENTS}{_CURL_USER}{_USER}:",
        rf"""{_ARGUMENTS}{_CURL_USER}(["'])[^\s:]{{1,80}}+:(?P<value>[^\n"']{{1,80}}+)\1""",
    ],
    ("http ", "https ", "xh "): [rf"(?:{_ARGUMENTS})?(?:-a|--auth)[ =]{_USER}:"],
    ("smbclient", "rpcclient"): [rf"{_ARGUMENTS}(?:-U|--user)[ =]?{_USER}%"],
    ("lftp",): [rf"""{_ARGUMENTS}-u ["']?[\w.@-]+,"""],
    ("htpasswd",): [
        rf" -\w*n\w* (?:-\w+ )*{_WORD}",
        rf" (?:-\w+ )*-\w*b\w* (?:-\w+ )*{_WORD}{_WORD}",
    ],
    ("add_user ", "change_password ", "wpa_passphrase ", "net user "): [_WORD],
    ("net use ",): [rf"{_ARGUMENTS}/user:\S{{1,80}}+ (?!/)"],
    ("useradd", "usermod"): [_option("-p")],
    ("signtool",): [_option("/p")],
    ("freerdp",): [rf"{_ARGUMENTS}/p:"],
    ("secret set", "put-parameter"): [_option("--value")],
    ("mc alias set ",): [_WORD * 3],
    ("sqlplus", "expdp", "impdp", "oracle:thin"): [
        r"[ :](?:-\w+ )*\w+/(?P<value>[^\s/]{1,80}(?=@)|\S{1,80}+)"
    ],
    ("-securestring",): [" (?:-String |-AsPlainText |-Force )*"],
    ("echo ", "printf "): [
        r"""(?:-n |["']%s["'] )?(?=\S{1,200}+ ?\| ?(?:sudo -S|[^\n|]{0,200}"""
        r"(?:-stdin|--with-token|secret (?:create|set|put)|kinit)))",
        rf"{_USER}:(?=\S{{1,200}}+ ?\| ?(?:sudo )?(?:chpasswd|base64))",
    ],
}
#: The same for what is no command, or where the value is not a password.
_OTHERS = [
    # Any program that is given a user and then `-p`.
    (" -u", TOKEN, r" ?[\w.@-]{1,80}+ -[pP] ?(?![\d.:]+\b)"),
    (" --user", PASSWORD, r"""[ =]["']?[A-Za-z][\w.@-]{0,80}+:(?=[^\s:]*\d)(?!\d+\b)"""),
    ("://", PASSWORD, _IN_ADDRESS),
    ("://", KEY, r"(?P<value>[\w-]{16,200}+)(?::[\w-]{0,20})?@"),
    (":5432:", PASSWORD, r"[\w*-]{1,80}+:[\w*-]{1,80}+:"),
    ("sig=", KEY, ""),
    ("signature=", KEY, ""),
    ("?code=", KEY, ""),
    ("appid=", KEY, r"(?=[0-9a-f]{32})"),
    ("infura.io/v3/", KEY, ""),
    ("alchemy.com/v2/", KEY, ""),
    ("hooks.slack.com/", TOKEN, r"\w+/(?P<value>[\w/]{20,200}+)"),
    ("/api/webhooks/", KEY, r"\d+/"),
    ("/incomingwebhook/", KEY, ""),
    ("hooks.zapier.com/hooks/catch/", TOKEN, ""),
    ("telegram.org/bot", KEY, r"(?P<value>\d+:[\w-]{1,200}+)"),
    ("authorization", TOKEN, r"""[\\"'\]]{0,3} ?[:=,] ?[\\"']{0,2}(?:[A-Za-z-]{3,20} +)?"""),
    ("authorization: basic ", PASSWORD, r"(?P<value>(?>(?:[A-Za-z0-9+/=]{4}){2,70}))(?![\w-])"),
    ("authorization: bearer ", TOKEN, r"(?P<value>[A-Za-z]{16,200}+)(?![\w.-])"),
    ("bearer ", TOKEN, ""),
    ("basic ", KEY, r"(?=[A-Za-z0-9+/]{14,200}+=*(?![\w-]))"),
    ("curl", KEY, rf"""{_ARGUMENTS}(?:-u|--user) ["']?(?P<value>[\w-]{{16,200}}+):["'\s]"""),
    ("login", KEY, " |(?<=_LOGIN)="),
    ("login", TOKEN, r":? (?:with |as )?[\w.@-]{1,60}+ ?/ ?(?=\w*\d)"),
    ("account", TOKEN, r":? [\w.-]{1,60}+@[\w.-]{1,60}+ / (?=\w*\d|\w{16})"),
    ("cred", TOKEN, r"(?:ential)?s(?::| are:?) [\w.@-]{1,60}+ ?[:/] ?(?=\w*\d)"),
    ("vault login ", TOKEN, ""),
    ("auth ", TOKEN, r"(?<=AUTH )(?:default )?(?=\S{1,200}+$)"),
    ("sess", KEY, r"(?<![a-z_-]sess)(?i:(?:ion)?id|ion)=(?=[\w%.]{16})"),
    ("$2", KEY, r"[aby]\$\d\d\$(?P<value>[\w./]{53})"),
    ("$6$", KEY, r"(?P<value>[\w./]{1,16}+\$[\w./]{20,90}+)"),
    ("vault operator unseal ", KEY, ""),
    ("nuget push", TOKEN, _option("-k")),
    ("identified ", PASSWORD, r"""(?i:(?:with \w+ )?by) (?=["']|\S*[\d;])"""),
    ("auth", PASSWORD, rf"""(?:=| = |: )?[(\[]{_QUOTED}(?=["'])"""),
    ("login(", PASSWORD, rf"""(?:{_QUOTED}|\w+, ?)(?=["'])"""),
    ("credential", PASSWORD, rf"""s?\({_QUOTED}(?=["'])"""),
    ("connect", PASSWORD, rf"""(?:ion)?\((?:{_QUOTED}|\$?\w+, ?){_QUOTED}(?=["'])"""),
]
_RULES = [
    *(
        (program, PASSWORD, lead)
        for programs, leads in _COMMANDS.items()
        for program in programs
        for lead in leads
    ),
    *_OTHERS,
]
#: What comes after a password, and what must then come before it.
_FOLLOWED = [
    ("@tcp(", r"\w:(\S+)$"),
    (" as the password", r"""\s["'`]?([^\s"'`]*\d[^\s"'`]*)["'`]?$"""),
]
_COOKIES = r"""["']?: ?["']?|[ =]["']?"""
_SESSION_COOKIE = r"(?i)sess|sid|auth|token|jwt|login|remember"


def findings(text: Text) -> Iterator[Finding]:
    for clue, kind, lead in _RULES:
        if clue in text.folded:
            yield from _led_to(text, clue, kind, lead)
    yield from _in_cookies(text)
    for clue, lead in _FOLLOWED:
        yield from _followed_by(text, clue, lead)


def _led_to(text: Text, clue: str, kind: str, lead: str) -> Iterator[Finding]:
    done = 0
    for place in text.places_of(clue):
        if place >= done and (found := pattern(lead).match(text.whole, place + len(clue))):
            if "value" in found.re.groupindex:
                value = Value(found.start("value"), found["value"], is_quoted=True)
            else:
                value = values.read(text, found.end())
            is_literal = kind == PASSWORD or "value" in found.re.groupindex
            start, end, sureness = values.finding(text, value, kind, is_literal=is_literal)
            if sureness:
                done = end
            # In a sentence about a command, any word may follow an option.
            if not value.is_quoted and found[0].endswith(" ") and _is_short_word(value.text):
                sureness = min(sureness, DOUBTFUL)
            yield start, end, sureness


def _is_short_word(word: str) -> bool:
    return word.isalpha() and word.islower() and len(word) < 12


def _in_cookies(text: Text) -> Iterator[Finding]:
    done = 0
    for place in text.places_of("cookie"):
        if place < done or not (lead := pattern(_COOKIES).match(text.whole, place + len("cookie"))):
            continue
        done = lead.end()
        while cookie := pattern(r"""([\w.-]{1,80}+)=([^\s;"'\\]*+);? ?""").match(text.whole, done):
            kind = TOKEN if pattern(_SESSION_COOKIE).search(cookie[1]) else KEY
            value = Value(cookie.start(2), cookie[2][:300], is_quoted=True)
            yield *cookie.span(2), values.judge(value, kind, is_literal=True)
            done = cookie.end()


def _followed_by(text: Text, clue: str, lead: str) -> Iterator[Finding]:
    for place in text.places_of(clue):
        if found := pattern(lead).search(before := text.line_before(place, 100)):
            value = Value(place - len(before) + found.start(1), found[1], is_quoted=True)
            yield values.finding(text, value, PASSWORD, is_literal=True)
