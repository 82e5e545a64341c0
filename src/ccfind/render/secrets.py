"""Where the secrets are in a text.

Every repeat in these patterns is bounded, or keeps what it has read, so time is linear in the text.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# What a vendor's tokens start with. Lengths change, and a title may cut a token short, so none is asked for.
PREFIXES = r"""
    gh[pousr]_ | github_pat_ | gl(?:pat|ptt|rt|dt|cbt|oas)- | npm_ | pypi-Ag | rubygems_ | dckr_pat_
  | sk- | hf_ | gsk_ | xai- | pplx- | r8_ | nvapi- | tvly- | lsv2_ | pcsk_
  | [sr]k_(?:live|test)_ | whsec_ | sq0(?:atp|csp)- | shp(?:at|ca|pa|ss)_ | xkeysib-
  | xox[abceprs]- | xapp- | lin_api_ | ntn_ | figd_ | ATATT | PMAK- | sntry[su]_ | glsa_ | glc_ | NRAK-
  | AIza | GOCSPX- | ABSK | do[opr]_v1_ | sbp_ | sb_secret_ | nfp_ | pscale_(?:pw|tkn)_ | tskey- | ops_eyJ
  | AGE-SECRET-KEY-
"""
DOTTED_PREFIXES = r"ya29\. | SG\. | hv[sb]\. | dp\.(?:pt|st)\. | eyJ(?=[\w-]{6,500}+\.eyJ)"
START = r"(?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) | (?<=%[23][0AD]) )"  # also of a line in a JSON string
TOKEN = re.compile(
    rf"""{START} (?: (?:{PREFIXES}) (?P<body> [\w+=-]{{8,}}+ )
                   | (?:{DOTTED_PREFIXES}) (?P<dotted> [\w-]{{8,}}+ (?:\.[\w-]++)*+ )
                   | (?:AKIA|ASIA) [A-Z0-9]{{16}} \b
                   | (?:bot)? \d{{8,10}}:AA [\w-]{{33}} \b )""",
    re.VERBOSE | re.ASCII,
)

KEY_EDGE = r"-----{}[A-Z0-9\ ]{{1,20}}PRIVATE\ KEY(?:\ BLOCK)?-----"
BEGIN, END, BASE64 = KEY_EDGE.format("BEGIN"), KEY_EDGE.format("END"), "[A-Za-z0-9+/=]"
LINE_BREAK = r"(?: \\+[nr] | [^A-Za-z] ){1,24}?"  # with any quotes, line number or sign of a diff
PRIVATE_KEY = re.compile(
    rf"""{BEGIN} (?= (?:(?!-----).){{0,200}}? {BASE64}{{16}} )
         (?: (?:(?!-----).)*+ {END}
           | (?: (?:{LINE_BREAK} | .{{0,120}}?(?={BASE64}{{60}})) {BASE64}{{16,}}+ )++ )""",
    re.VERBOSE | re.DOTALL,
)
KEY_TAIL = re.compile(rf"(?: {BASE64}{{60,}}+ \s*+ )++ (?P<end> {BASE64}{{0,60}}+ \s*+ {END} )?", re.VERBOSE)

# Where it stands makes these a secret, unless they only refer to one.
PLACED = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        r""":// [^\s/:@"'`]{0,200}+ : (?!\d{1,5}[/?\#,])
            ( [^\s@"'`]{1,200}+ (?:@[^\s/@"'`,]{1,200}+(?=@))* ) @\w""",
        r"(?: hooks\.slack\.com/[a-z]++ | discord(?:app)?\.com/api/webhooks ) / ( [\w/-]{20,}+ )",
        r"""curl\ [^\n|;]{0,200}? (?<=\s) (?:-u\ ?|--user[\ =]) ["']? [^\s:]{0,100}+ : ( [^\s"']++ )""",
        r"""(?:mysql|mariadb|mysqldump)\ [^\n|;]{0,200}? (?<=\s) -p ["']? ( [^\s"']++ )""",
        r"""sshpass\ -p\ ? ["']? ( [^\s"']++ )""",
    )
]
# And these, if they also look like no word.
PLACED_RANDOM = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        r"""uthorization [\\"'\]\ :=,]{1,8}+ [A-Za-z]{3,8}+ \ ( [\w.~+/=:|-]{8,}+ )""",
        r"[Bb]earer\ ( [\w.~+/=|-]{16,}+ )",
        r":// ( [\w-]{20,200}+ ) :?@\w",
        r"""[Cc]ookie:\ ( [\w.-]{1,100}+ = [^\n"'\\]{16,}+ )""",
        r"[?&] (?:sig|key|X-Amz-Signature) = ( [\w%+/=-]{20,}+ )",
    )
]

ASSIGNMENT = re.compile(
    r"""(?P<word> (?i: pass(?:word|wd|phrase)? | pwd | secret | token | credentials? | auth
                     | key(?:_base|-data)? ))
        (?: _?\d{1,2} | _(?:PROD|DEV|TEST|LIVE|STAGING) )?
        (?P<sign> [\\"'`*\]]{0,4}+ (?: :\ (?:str|string)(?=\ =) )?+ [\ \t]{0,40}+
                  (?: :=|:-|=>|=(?!=)|:(?!:) )?+ (?:\*\*)?+ [\ \t]{0,40}+ ) (?<=[\ \t=:>-])""",
    re.VERBOSE,
)
VALUE = re.compile(
    r"""(\\{0,3}["'`]) (?P<quoted> (?: (?!\1) \\?+. ){0,200}+ ) \1
      | (?:\\{0,3}["'`])? (?P<bare> (?: (?![&;]\w{1,30}=|</) [^\s"'`\\] )*+ )""",
    re.VERBOSE,
)
JUDGED = 400  # characters of a value
# Alone, these words mostly mean something else.
VAGUE = ("key", "auth", "pass", "pwd")
QUALIFIED = re.compile(
    r"""(?: (?: api|access|secret|private|auth|signing|encryption|master|licen[cs]e|account|app|admin|client
              | role|service|subscription|hmac|jwt|aes|deploy ) [_.-]? key
          | (?: db|user|admin|root|mail|smtp|ftp|ssh|sql|redis|mongo|auth|store ) [_.-]? (?:pass|pwd)
          | (?: \b_ | basic.? ) auth )$""",
    re.VERBOSE | re.IGNORECASE,
)
HARMLESS = re.compile(r"(?i)(?:pub|cache|storage|idempot).*key|(?:page|next|continuation|sync).?token")
REFERENCE = re.compile(
    r"""\$ (?: [{(] | (?:[A-Z_\d]+|[a-z_]+) (?:$|[/:,)]) | env: ) | \#?\{ | %(?:[(sv] | \w+%)  # a variable
      | [<\[(] | [*.…•xX-]+$ | .*(?:\.\.\.|…|\*\*\*|\$\{)                            # a blank to fill in
      | (?i: (?:.*[_-])? (?: your|placeholder|redacted|x{4,}$ ) )
      | [~.]*/[a-z._-]+(?:/|$) | /Users/ | \w+:// | [\w./-]+/[\w-]*\.[a-z]{2,5}$     # where it is kept
      | [\s+,.]                                                            # code between two strings
      | (?i: true|false|none|null|undefined|string|required|optional )$""",
    re.VERBOSE,
)
CODE = re.compile(
    r"!! | [!&*@:]? [A-Za-z_$][\w$]*+ (?: (?:\??\.|::|->) [A-Za-z_]\w{0,30}+\b | [(\[<] )", re.X
)
CAMEL_CASE = re.compile(r"(?=.*[A-Z][a-z]{3})(?:[A-Z]{0,3}+[a-z]{2,}+\d*+|[A-Z]\d[A-Z])++\W*$")


def secrets(text: str) -> list[Span]:
    """In order, and none touches the next."""
    merged: list[Span] = []
    for start, end in sorted([*_tokens(text), *_private_keys(text), *_placed(text), *_assigned(text)]):
        if merged and start <= merged[-1][1]:
            start, before = merged.pop()
            end = max(end, before)
        merged.append((start, end))
    return merged


def _is_random(text: str) -> bool:
    """Whether some stretch of it is no word, nor a word with a number."""
    return any(len(run) >= 20 or not run.isalpha() for run in re.findall(r"[A-Za-z0-9]{8,}", text))


def _tokens(text: str) -> Iterator[Span]:
    for found in TOKEN.finditer(text):
        body = found["body"] or found["dotted"]
        if not body or _is_random(body) or len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d", body)) > 4:
            yield found.span()


def _private_keys(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from (found.span() for found in PRIVATE_KEY.finditer(text))
        yield from (found.span() for found in KEY_TAIL.finditer(text) if found["end"])


def _placed(text: str) -> Iterator[Span]:
    for pattern in (*PLACED, *PLACED_RANDOM):
        for found in pattern.finditer(text):
            if not REFERENCE.match(found[1][:200]) and (pattern in PLACED or _is_random(found[1])):
                yield found.span(1)


def _assigned(text: str) -> Iterator[Span]:
    position = 0
    while found := ASSIGNMENT.search(text, position):
        position = found.end()
        name = re.split(r"\\[nrt]|[^\w.-]", text[max(0, found.start() - 40) : found.end("word")])[-1]
        if not (re.search("[=:]", found["sign"]) or (found["sign"] == " " and name.startswith("--"))):
            continue
        value = VALUE.match(text, position, position + JUDGED)
        if value and _is_secret(name, found["word"].lower(), found["sign"], value):
            whole = VALUE.match(text, position) or value
            start = whole.start("quoted" if whole["quoted"] else "bare")
            position = start + len(_content(whole))
            yield start, position


def _content(value: re.Match[str]) -> str:
    return value["quoted"] or (value["bare"] or "").rstrip(",;)]}.")


def _is_secret(name: str, word: str, sign: str, found: re.Match[str]) -> bool:
    """`word` is the end of the name that made it look like a secret's."""
    value, is_quoted = _content(found), bool(found["quoted"])
    if len(value) < 4 or HARMLESS.search(name) or REFERENCE.match(value):
        return False
    if not is_quoted and CODE.match(value):
        return False
    is_variable = name.isupper() and sign in ("=", ":-")  # of a shell or a .env file
    is_literal = is_quoted or is_variable or name.startswith("--")  # so not the name of something else
    has_digit = any(map(str.isdigit, value))
    is_random = _is_random(value) and (is_literal or (has_digit and not CAMEL_CASE.match(value)))
    if " " in value:
        return word in ("password", "passphrase") and (name.isupper() or value.islower())
    if word in VAGUE and not QUALIFIED.search(name):
        return is_random and len(value) >= 16 and name.isupper() and name.endswith(f"_{word.upper()}")
    if word.startswith("p"):  # a password may be any word, so only code and prose are let through
        is_words = re.fullmatch(r"[A-Za-z_]+[:?!|]?", value) or not value.isascii()
        is_unbroken = re.fullmatch("[a-z]{14,}", value)
        return bool(is_unbroken or not is_words or is_quoted or (is_literal and sign != " "))
    is_likely = is_random or is_variable or (is_literal and has_digit and len(value) >= 12)
    return is_likely and len(value) >= 8 and not value.isdigit()
