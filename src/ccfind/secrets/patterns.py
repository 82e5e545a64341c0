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
    rf"""{BEGIN} (?= (?:(?!-----).){{0,200}}? {BASE64}{{16}} | [\w\s+/=]{{3,200}}+ ----- )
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
        r"""(?:IDENTIFIED\ BY|PASSWORD)\ ' ( [^\n']{1,200}+ ) '""",
        r"""(?:docker|podman|registry)\ login\ [^\n|;]{0,200}? (?<=\s) -p\ ["']? ( [^\s"']++ )""",
        r"""redis-cli\ [^\n|;]{0,200}? (?<=\s) -a\ ["']? ( [^\s"']++ )""",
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
        (?: _?\d{1,2} | _(?:PROD|DEV|TEST|LIVE|STAGING|VALUE) | _value | Value )?
        (?P<sign> [\\"'`*\]]{0,4}+
                  (?: :\ (?:str|string)(?=\ =) | ,?\s{1,40}+"?value"?(?=:)
                    | \ is(?=[\ :]) | (?<=["']), | > )?+
                  [\ \t]{0,40}+ (?: :=|:-|=>|=(?!=)|:(?!:) )?+ (?:\*\*)?+ [\ \t]{0,40}+ ) (?<=[\ \t=:>,-])""",
    re.VERBOSE,
)
VALUE = re.compile(
    r"""(\\{0,3}["'`]) (?P<quoted> (?: (?!\1) \\?+. ){0,200}+ ) \1
      | (?:\\{0,3}["'`])? (?P<bare> (?: (?![&;]\w{1,30}=|</) [^\s"'`\\] )*+ )""",
    re.VERBOSE,
)
# After a formatter's line break, a YAML block's sign, a shell's backslash or the fence of a code block.
NEXT_LINE = re.compile(r"(?:[|>][+-]?|[(\\])?\ ?\r?\n\s{0,40}+(?:```\w{0,10}\s{1,40}+)?")
JUDGED = 400  # characters of a value
# Alone, these words mostly mean something else.
VAGUE = ("key", "auth", "pass", "pwd")
QUALIFIED = re.compile(
    r"""(?: (?: api|access|secret|private|auth|signing|encryption|master|licen[cs]e|account|app|admin|client
              | role|service|subscription|hmac|jwt|aes|deploy ) [_.\ -]? key
          | (?: db|user|admin|root|mail|smtp|ftp|ssh|sql|redis|mongo|auth|store ) [_.-]? (?:pass|pwd)
          | (?: \b_ | basic.? ) auth )$""",
    re.VERBOSE | re.IGNORECASE,
)
HARMLESS = re.compile(r"(?i)(?:pub|cache|storage|idempot).*key|(?:page|next|continuation|sync).?token")
REFERENCE = re.compile(
    r"""\$ (?: [{(] | (?:[A-Z_\d]+|[a-z_]+) (?:$|[/:,)]) | env: ) | \#?\{ | %(?:[(sv] | \w+%)  # a variable
      | [<\[(] | [*.…•xX-]+$ | .*(?:\.\.\.|…|\*\*\*|\$\{)                            # a blank to fill in
      | (?i: (?:.*[_-])? (?: your(?!s)|placeholder|redacted|x{4,}$ ) )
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
        before = text[max(0, found.start() - 40) : found.end("word")]
        name = re.split(r"\\[nrt]|[^\w.-]", before)[-1]
        start = below.end() if (below := NEXT_LINE.match(text, position)) else position
        value = VALUE.match(text, start, start + JUDGED)
        if not value or (below and not _stands_alone(value)):
            continue
        is_vague = found["word"].lower() in VAGUE and not QUALIFIED.search(before)
        if _is_secret(name, "" if is_vague else found["word"].lower(), found["sign"], value):
            whole = VALUE.match(text, start) or value
            start = whole.start("quoted" if whole["quoted"] else "bare")
            position = start + len(_content(whole))
            yield start, position


def _content(value: re.Match[str]) -> str:
    return value["quoted"] or (value["bare"] or "").rstrip(",;)]}.")


def _stands_alone(value: re.Match[str]) -> bool:
    """What follows an empty value is mostly the next setting, and a line of code is mostly no literal."""
    is_setting = not value["quoted"] and re.match(r"[\w.-]++(?::|=[^=]|[(\[<])", _content(value))
    return _is_generated(_content(value)) and not is_setting


def _is_secret(name: str, word: str, sign: str, found: re.Match[str]) -> bool:
    """`word` is the end of the name that made it look like a secret's, or empty if that is vague."""
    value, is_quoted = _content(found), bool(found["quoted"])
    if len(value) < 4 or HARMLESS.search(name):
        return False
    is_generated = _is_generated(value)
    if not word:
        return is_generated and name.isupper() and "_" in name and bool(re.search("[=:]", sign))
    if is_generated and (is_quoted or not re.search(r"[(\[]", value)):
        return True
    is_variable = name.isupper() and sign in ("=", ":-")  # of a shell or a .env file
    has_digit = any(map(str.isdigit, value))
    if REFERENCE.match(value) or (CODE.match(value) and not is_quoted and not (is_variable and has_digit)):
        return False
    is_option, is_password = name.startswith("--"), word.startswith("p")
    if not re.search("[=:]", sign) and not (is_option and (is_quoted or has_digit)):  # as in prose
        return is_password and bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[!-~]{7,}", value))
    if " " in value:
        return word in ("password", "passphrase") and (name.isupper() or value.islower() or has_digit)
    is_literal = is_quoted or is_variable or is_option  # so not the name of something else
    if is_password:  # it may be any word, so only code and prose are let through
        return is_literal or not re.fullmatch(r"(?![a-z]{14,}$)[A-Za-z_]+[:?!|]?|.*[^ -~].*", value)
    if len(value) < (12 if value.isdigit() else 8):
        return False
    if is_variable:
        return True
    if is_literal or name.isupper() or "-" in value:
        return _is_random(value) or (
            len(value) >= 12 and (has_digit or (value.isalpha() and value.islower()))
        )
    return _is_random(value) and has_digit and not CAMEL_CASE.match(value)


def _is_generated(value: str) -> bool:
    """Too jumbled for a word, a name or a path, whatever it starts with."""
    changes = re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))", value)
    is_elsewhere = re.search(r"\s|\$[{(]|://|^[~.]*/[a-z.]+/|\.[a-z]{2,5}$", value)
    return len(value) >= 16 and len(changes) >= 4 and not is_elsewhere
