"""Secrets that their place gives away: in a URL, a header, a command or a table."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from ccfind.secrets import names
from ccfind.secrets.values import REFERENCE, Finding, is_generated, is_password_like, is_random


class SecretPattern(NamedTuple):
    hint: str
    cue: str  # a text without it is not searched
    pattern: str  # its last group that matched is the secret
    kind: str = "password"
    must_be_random: bool = False


GAP = r"""[\\"',\ ]{1,8}"""  # between two arguments, in a shell or in a JSON list
ARGUMENT = (
    r"""(?: (?<=") ([^"\n\\]{1,400}+) \\?" | (?<=') ([^'\n]{1,400}+) ' | ( [^\s"'\\-] [^\s"'\\]*+ ) )"""
)
ARGUMENTS = r"(?: [^\n|;] | (?<=\\)\n ){0,300}?"
BOUNDARY = r"""(?<=[\s"'])"""


def _option(program: str, options: str, kind: str = "password") -> SecretPattern:
    words = GAP.join(program.split())
    pattern = rf"{words} \b {ARGUMENTS} {BOUNDARY} (?:{options}) (?: =[\"']? | {GAP} ) {ARGUMENT}"
    return SecretPattern(program, program.split()[0], pattern, kind)


PLACES = [
    SecretPattern(
        "URL",
        "://",
        r""":// [^\s/:@"'`]{0,200}+ : (?!\d{1,5}[/?\#,])
            ( [^\s@"'`]{1,200}+ (?:@[^\s/@"'`,]{1,200}+(?=@))* ) @\w""",
    ),
    SecretPattern("URL", "://", r":// ( [\w-]{20,200}+ ) :?@\w", "token", True),
    SecretPattern(
        "URL", "=", r"[?&] (?:sig|key|X-Amz-Signature|X-Goog-Signature) = ( [\w%+/=-]{20,}+ )", "token", True
    ),
    SecretPattern("DSN", "@tcp(", r""": ( [^\s:@"'`]{1,200}+ ) @tcp\("""),
    SecretPattern("webhook", "hooks.slack", r"hooks\.slack\.com/[a-z]++ / ( [\w/-]{20,}+ )", "token"),
    SecretPattern("webhook", "/webhooks/", r"discord(?:app)?\.com/api/webhooks / ( [\w/-]{20,}+ )", "token"),
    SecretPattern(
        "Authorization",
        "uthorization",
        r"""uthorization [\\"'\]\ :=,]{1,8}+ (?: [A-Za-z]{3,8}+ \  | (?=[\w.~+/=-]{20}) )
            ( [\w.~+/=:|-]{8,}+ )""",
        "token",
        True,
    ),
    SecretPattern("Bearer", "earer ", r"[Bb]earer\ ( [\w.~+/=|-]{16,}+ )", "token", True),
    SecretPattern(
        "Cookie", "ookie", r"""[Cc]ookie ["']? :\ ["']? ( [\w.-]{1,100}+ = [^\n"'\\]{16,}+ )""", "token", True
    ),
    SecretPattern(
        "curl",
        "curl",
        rf"""curl {ARGUMENTS} {BOUNDARY} (?:-u|--user|--proxy-user) (?:=|{GAP})?
             [^\s:]{{0,100}}+ : ( [^\s"']++ )""",
    ),
    SecretPattern("mysql", "mysql", rf"""mysql\w* {ARGUMENTS} {BOUNDARY} -p ["']? ( [^\s"',]++ )"""),
    SecretPattern("mariadb", "mariadb", rf"""mariadb {ARGUMENTS} {BOUNDARY} -p ["']? ( [^\s"',]++ )"""),
    SecretPattern("sshpass", "sshpass", rf"sshpass {GAP} -p (?:{GAP})? {ARGUMENT}"),
    SecretPattern(
        "SQL", "IDENTIFIED", r"""IDENTIFIED (?:\ WITH\ \w+)? \ BY\ ['"] ( [^\n'"]{1,200}+ ) ['"]"""
    ),
    SecretPattern("SQL", "PASSWORD", r"PASSWORD [\ (] ' ( [^\n']{1,200}+ ) '"),
    SecretPattern("openssl", "pass:", r"""-pass(?:in|out|word)?\ ["']?pass: ( [^\s"']++ )"""),
    SecretPattern("htpasswd", "htpasswd", rf"htpasswd\ -\w*b\w*\ \S+\ \S+ {GAP} {ARGUMENT}"),
    SecretPattern(
        "chpasswd",
        "chpasswd",
        r"""echo\ ["']?\w{1,40}: ( [^\s"']{1,200}+ ) ["']?\ ?\|\ ?(?:sudo\ )?chpasswd""",
    ),
    SecretPattern("pgpass", ":5432:", r""":5432: [\w*-]{1,64} : [\w*.-]{1,64} : ( [^\s"'\\]++ )"""),
    SecretPattern(
        "auth", "uth", r"""[Aa]uth \ ?=?\ ? \( ["'][^\n"']{1,80}["'],\ ? ["'] ( [^\n"']{4,200}+ ) ["']\)"""
    ),
    SecretPattern(
        "stdin",
        "|",
        rf"""(?:echo|printf) (?:\ -n|\ ["']?%s["']?)? {GAP} {ARGUMENT} \ ?\|\ ? [^\n|;&]{{0,120}}?
             (?: --password-stdin | --with-token | secrets?\ (?:set|put|create) | env\ add | sudo\ -S )""",
        "secret",
    ),
    _option("login", "-p"),
    _option("redis-cli", "-a"),
    _option("mongosh", "-p"),
    _option("mongo", "-p"),
    _option("mongodump", "-p"),
    _option("mongorestore", "-p"),
    _option("mosquitto_pub", "-P"),
    _option("mosquitto_sub", "-P"),
    _option("sqlcmd", "-P"),
    _option("ldapsearch", "-w"),
    _option("add-generic-password", "-w"),
    _option("secret set", "-b|--body|--value", "secret"),
    _option("secretsmanager", "--secret-string", "secret"),
    _option("put-parameter", "--value", "secret")._replace(must_be_random=True),
    SecretPattern(
        "secret",
        "secret",
        rf"secrets?\ (?:set|put|add)\ [\w.:/-]{{1,80}} (?:=[\"']?|{GAP}) {ARGUMENT}",
        "secret",
        True,
    ),
    SecretPattern(
        "secret",
        "--from-literal",
        rf"secret\ {ARGUMENTS} --from-literal[=\ ][\w.-]+= [\"']? {ARGUMENT}",
        "secret",
        True,
    ),
    SecretPattern("login", " login ", r"(?:vault|wandb)\ login\ ( [\w.-]{16,}+ )", "token", True),
]
# A table's first line: cells of a few words each, one of which may name a secret.
HEADER = re.compile(r"""(?m)^[\w\ "'|,;\t→()\ufeff.-]{3,300}+\r?\n""")
HEADER_CUES = [
    re.compile(word + r"""["' ]{0,20}+[,;|\t\r\n]""") for word in ("password", "secret", "token", "key")
]


def find(text: str, lowered: str) -> Iterator[Finding]:
    for place in PLACES:
        if place.cue in text:
            for found in _compiled(place.pattern).finditer(text):
                group = found.lastindex or 0
                value = found[group][:200]
                if not REFERENCE.match(value) and (is_random(value) or not place.must_be_random):
                    yield Finding(*found.span(group), place.kind, place.hint)
    starts = set()
    for cue in chain.from_iterable(pattern.finditer(lowered) for pattern in HEADER_CUES):
        near = max(0, cue.start() - 300)
        starts.add(max(near, text.rfind("\n", near, cue.start()) + 1))
    end = 0
    for start in sorted(starts):
        if start >= end and (header := HEADER.match(text, start)):
            findings, end = _in_columns(text, header)
            yield from findings


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


def _in_columns(text: str, header: re.Match[str]) -> tuple[list[Finding], int]:
    """Return the cells below a secret's name in a CSV, TSV or Markdown table, and where the table ends."""
    separator = max(",;|\t", key=header[0].count)
    titles = [title.strip("\"' \r\n\ufeff") for title in header[0].split(separator)]
    columns = {at: kind for at, title in enumerate(titles) if (kind := names.kind_of_title(title))}
    findings: list[Finding] = []
    position = header.end()
    while columns and len(titles) > 1 and position < len(text):
        end = text.find("\n", position)
        cells = text[position : end if end >= 0 else None].split(separator)
        if len(cells) != len(titles):
            break
        for at, cell in enumerate(cells):
            value = cell.strip("\"'` \r")
            if at in columns and (is_generated(value) or is_password_like(value)):
                start = position + cell.index(value)
                findings.append(Finding(start, start + len(value), columns[at], titles[at]))
            position += len(cell) + 1
    return findings, position
