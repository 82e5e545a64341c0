"""Secrets that a name beside them gives away, as in DB_PASSWORD=..., in many languages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ccfind.secrets.values import (
    CAMEL_CASE,
    CODE,
    JUDGED,
    REFERENCE,
    Finding,
    has_digit,
    is_generated,
    is_mixed_case,
    is_password_like,
    is_random,
)

PASSWORDS = "password|passwd|passphrase|passcode|pass|pwd|pw|psk"
FOREIGN_PASSWORDS = (
    "passwort|kennwort|contraseña|contrasena|clave|senha|palavra-passe|mot de passe|mot_de_passe|motdepasse"
    "|mdp|wachtwoord|lösenord|losenord|passord|adgangskode|salasana|hasło|haslo|heslo|geslo|lozinka|jelszó"
    "|parola|parolă|şifre|sifre|kata sandi|kata laluan|mật khẩu|пароль|парола|κωδικός|סיסמה"
    "|كلمة المرور|كلمة السر|رمز عبور|पासवर्ड|รหัสผ่าน|密码|密碼|口令|パスワード|暗証番号|비밀번호|패스워드|암호"
)
SECRETS = "secret|token|credential|apikey|key|auth"
FOREIGN_SECRETS = (
    "schlüssel|geheimnis|secreto|segredo|chave|clé|jeton|токен|ключ|секрет|密钥|秘钥|密鑰|金鑰"
    "|令牌|トークン|シークレット|キー|토큰|시크릿|api 키"
)
WORD = re.compile(f"{FOREIGN_PASSWORDS}|{PASSWORDS}|{FOREIGN_SECRETS}|{SECRETS}")  # in lowered text
# Looking for each by itself is faster than WORD. A word that starts with another needs no search.
_WORDS = WORD.pattern.split("|")
STEMS = [word for word in _WORDS if not any(word != other and word.startswith(other) for other in _WORDS)]
ASCII_STEMS = [stem for stem in STEMS if stem.isascii()]
PASSWORD_WORDS = {*PASSWORDS.split("|"), *FOREIGN_PASSWORDS.split("|")}
FOREIGN_WORDS = {*FOREIGN_PASSWORDS.split("|"), *FOREIGN_SECRETS.split("|")}

# What may stand between the word and the value.
ASSIGNMENT = re.compile(
    r"""(?P<suffix> (?: [sS](?![a-z]) )?+
                   (?: [_.-]{1,2}[A-Za-z0-9]{1,20}+ | [A-Z][a-z]{1,20}+ | \d{1,2}+ ){0,5}+ )
        (?P<owner> \ (?:for|of|to|on|für|de|del|do|da|du|pour|para|для|от)\ [^\n:=：]{1,50}?
                   (?= :\s | ： | \ (?:is|ist|lautet|es|est|é)[\ :] ) )?
        (?P<sign> [\\"'`*\]]{0,4}+
                  (?: (?P<default> \)?\ ?(?: \|\| | \?\? | \?: | or(?=\ ) | \{ | \.unwrap_or\( | \.orElse\( )
                                   (?=\s{0,20}\\?["'`]) \s{0,20} )
                    | :\ (?:&?str|[sS]tring)(?=\ =)
                    | (?:</\w+>|,)?\s{0,40}+[\\"'<]{0,4}[vV]alue[\\"']{0,4}(?:>|(?=\ ?[:=]))
                    | \ (?:is|was|ist|lautet|es|est|é|è|är|er|to|—)(?:\ now)?(?=[\ :])
                    | \ ?(?:是|为|為|は|는|은) | (?<=["']), | > | \ {1,20}\|(?=\ ) | \((?=["']) )?+
                  [\ \t\u00a0]{0,40}+ (?: :=|:-|=>|\?=|=(?!=)|:(?!:)|[：＝] )?+
                  (?:\*\*)?+ [\ \t\u3000「]{0,40}+ )
        (?<=[\ \t=:>,(|?{：＝是为為は는은\u3000「-])""",
    re.VERBOSE,
)
VALUE = re.compile(
    r"""[bru]?(\\{0,3}["'`]) (?P<quoted> (?: (?!\1) \\?+. ){0,200}+ ) \1
      | (?:\\{0,3}["'`]|[“‘«])?
        (?P<bare> (?: (?![&;]\w{1,30}=|</) [^\s"'`\\”’»\u3000-\ud7ff\uff00-\uffef] )*+ )""",
    re.VERBOSE,
)
# After a formatter's line break, a YAML block's sign, a shell's backslash or the fence of a code block.
NEXT_LINE = re.compile(r"(?:[|>][+-]?|[(\\])?\ ?\r?\n\s{0,40}+(?:```\w{0,10}\s{1,40}+|-\ )?")
LIST_START = re.compile(r"""\[\s{0,40}+(?=\\?["'])""")
NEXT_ITEM = re.compile(r"""\\?["'`]?(?:,\s{0,40}+(?=\\?["'])|\r?\n\ {0,40}+-\ )""")
# Alone, these words mostly mean something else.
VAGUE = ("key", "auth", "pass", "pwd", "pw", "psk", "mdp", "clave", "parola", "キー", "ключ", "clé", "chave")
QUALIFIED = re.compile(
    r"""(?: (?: api|access|secret|private|auth|signing|encryption|master|licen[cs]e|account|app|admin|client
              | role|service|subscription|hmac|jwt|aes|deploy|shared ) [_.\ -]? (?:key|キー|ключ)
          | (?: db|user|admin|root|mail|smtp|ftp|ssh|sql|redis|mongo|auth|store|key|require|wpa|wifi )
            [_.-]? (?:pass|pwd|pw|psk)
          | (?: \b_ | basic.? ) auth )$""",
    re.VERBOSE | re.IGNORECASE,
)
HARMLESS = re.compile(
    r"""(?: pub|cache|storage|idempot|partition|sort|primary|foreign|row|object|s3|dedup|lock|host|site|query
          | routing|session|project|issue|message|group|item|map|translation )
        (?![a-z_]*(?:api|secret|private)).*key
      | (?:page|next|continuation|sync).?token""",
    re.VERBOSE | re.IGNORECASE,
)
# A name that ends so tells about a secret, and does not hold it.
ABOUT = re.compile(
    r"""(?: file|path|dir|url|uri|endpoint|name|ids?|arn|ref|type|kind|length|len|size|count|ttl|expiry
          | header|field|prefix|pattern|regex|algorithm|alg|version|fingerprint|sha\d*|digest|hash
          | label|usage|address|format|mode|method|policy|provider|env|var
          | user(?:name)?|e?mail|host|domain|model|at )$""",
    re.VERBOSE | re.IGNORECASE,
)
# A name that ends so holds the secret itself.
NEUTRAL = re.compile(
    r"""(?: [_.-]? (?: \d{1,2}|v\d|prod(?:uction)?|dev(?:elopment)?|test|live|stag(?:e|ing)|local|qa|value
                     | base|data|old|new|admin|root|db ) )*""",
    re.VERBOSE | re.IGNORECASE,
)


class Name(NamedTuple):
    text: str  # whole, as written
    word: str  # the part that makes it a secret's, lowered
    is_vague: bool  # the word mostly means something else
    is_indirect: bool  # more follows the word, which may change its meaning


def find(text: str, lowered: str) -> Iterator[Finding]:
    position = 0
    for at in _starts(lowered):
        if at < position or not (word := WORD.match(lowered, at)):
            continue
        position = word.end()
        if not (found := ASSIGNMENT.match(text, position)) or ABOUT.search(found["suffix"]):
            continue
        start = found.end()
        opening = LIST_START.match(text, start) or NEXT_LINE.match(text, start)
        value = VALUE.match(text, opening.end() if opening else start, start + JUDGED)
        if not value or len(_content(value)) < 4 or (opening and not _stands_alone(value)):
            continue
        name = _name(text, word, found)
        if not _is_secret(name, "=" if found["default"] else found["sign"], value):
            continue
        while value:
            whole = VALUE.match(text, value.start()) or value
            start = whole.start("quoted" if whole["quoted"] else "bare")
            position = start + len(_content(whole))
            yield Finding(start, position, _kind(name.word), name.text or name.word)
            following = NEXT_ITEM.match(text, position) if opening else None
            value = VALUE.match(text, following.end(), position + JUDGED) if following else None
            if value and not _stands_alone(value):
                break


def _starts(lowered: str) -> list[int]:
    starts = []
    for stem in filter(lowered.__contains__, ASCII_STEMS if lowered.isascii() else STEMS):
        at = -1
        while (at := lowered.find(stem, at + 1)) >= 0:
            starts.append(at)
    return sorted(starts)


def kind_of_title(title: str) -> str | None:
    """Return the kind of secret that a table's column of this title holds, if any."""
    found = re.search(r"(?i)(?:password|secret|token|(?:api|access|secret|private).?key)$", title)
    return _kind(found[0].lower()) if found and len(title) < 40 and not HARMLESS.search(title) else None


def _kind(word: str) -> str:
    if word in PASSWORD_WORDS:
        return "password"
    return "token" if word == "token" else "secret"


def _name(text: str, word: re.Match[str], found: re.Match[str]) -> Name:
    before = text[max(0, word.start() - 40) : word.start()]
    written = text[word.start() : word.end()]
    lead = re.split(r"\\[nrt]|[^A-Za-z0-9_.-]", before)[-1]
    is_vague = word[0] in VAGUE and not QUALIFIED.search(before + written)
    is_indirect = bool(found["owner"]) or not NEUTRAL.fullmatch(found["suffix"])
    return Name(lead + written + found["suffix"], word[0], is_vague, is_indirect)


def _content(value: re.Match[str]) -> str:
    return value["quoted"] or (value["bare"] or "").rstrip(",;)]}.")


def _stands_alone(value: re.Match[str]) -> bool:
    """Tell whether a value looks generated, and is not just the next setting or a line of code."""
    is_setting = not value["quoted"] and re.match(r"[\w.-]++(?::|=[^=]|[(\[<])", _content(value))
    return is_generated(_content(value)) and not is_setting


def _is_secret(name: Name, sign: str, found: re.Match[str]) -> bool:
    value, is_quoted = _content(found), bool(found["quoted"])
    if HARMLESS.search(name.text):
        return False
    is_assigned = bool(re.search("[=:：＝]|value", sign))
    is_jumbled = is_generated(value) and (is_quoted or not re.search(r"[(\[]", value))
    if name.is_vague:
        return is_assigned and _is_secret_of_vague_name(name, value, is_jumbled)
    if is_jumbled and not name.is_indirect:
        return True
    is_password = name.word in PASSWORD_WORDS
    if name.is_indirect:
        if is_jumbled:
            is_code = CODE.match(value) and not (is_quoted or name.text.isupper())
            return is_random(value) and value.isascii() and not is_code
        is_plain = is_password or (name.text.isupper() and len(value) >= 12)
        return is_plain and (is_assigned or " is" in sign) and is_password_like(value)
    if name.word in FOREIGN_WORDS and not is_quoted and not name.text.isupper():  # prose, which has any words
        return is_password and (is_password_like(value) or (is_assigned and _is_odd_word(value)))
    return _is_literal_secret(name, sign, value, is_quoted, is_assigned)


def _is_odd_word(value: str) -> bool:
    is_odd = re.fullmatch(
        r"\d{6,}|(?=.*[A-Za-z])(?=.*(?:[\d#$%&*@^]|[a-z][A-Z].*[a-z][A-Z]))[!-~]{6,}", value
    )
    return bool(is_odd) and not REFERENCE.match(value) and not CODE.match(value)


def _is_secret_of_vague_name(name: Name, value: str, is_jumbled: bool) -> bool:
    if name.word == "auth" and _is_basic_credential(value):
        return True
    if name.word in PASSWORD_WORDS and not name.is_indirect and is_password_like(value):
        return name.text.lower() != name.word or not name.text.isupper()  # "PASS: test_1" is a test's result
    if not is_jumbled or not is_random(value) or CODE.match(value) or REFERENCE.match(value):
        return False
    is_compound = name.text.lower().strip("-") != name.word
    if is_compound and not name.is_indirect:
        return True
    runs = re.findall(r"[A-Za-z0-9]{12,}", value)
    return (name.text.isupper() and is_compound) or (len(value) >= 20 and any(map(is_mixed_case, runs)))


def _is_basic_credential(value: str) -> bool:
    """Return whether the value is USER:PASSWORD in base64, as Docker and npm store it."""
    from base64 import b64decode

    try:
        return bool(re.fullmatch(rb"[!-~]{2,}:[ -~]{3,}", b64decode(value, validate=True)))
    except ValueError:
        return False


def _is_literal_secret(name: Name, sign: str, value: str, is_quoted: bool, is_assigned: bool) -> bool:
    """Judge a value that is not plainly generated, under a name that is plainly a secret's."""
    is_variable = name.text.isupper() and sign in ("=", ":-", ":=")  # of a shell or a .env file
    is_numbered = has_digit(value)
    if REFERENCE.match(value) or (CODE.match(value) and not is_quoted and not (is_variable and is_numbered)):
        return False
    is_option, is_password = name.text.startswith("--"), name.word in PASSWORD_WORDS
    if not is_assigned and not (is_option and (is_quoted or is_numbered)):  # as in prose
        return is_password and bool(re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[!-~]{7,}", value))
    if " " in value:
        is_phrase = name.text.isupper() or value.islower() or is_numbered
        return name.word in ("password", "passphrase") and is_phrase
    is_literal = is_quoted or is_variable or is_option  # so not the name of something else
    if is_password:  # it may be any word, so only code and prose are let through
        return is_literal or not re.fullmatch(r"(?![a-z]{14,}$)[A-Za-z_]+[:?!|]?|.*[^ -~].*", value)
    if len(value) < (12 if value.isdigit() else 8):
        return False
    if is_variable:
        return True
    if is_literal or name.text.isupper() or "-" in value:
        is_one_word = value.isalpha() and value.islower()
        return is_random(value) or (len(value) >= 12 and (is_numbered or is_one_word))
    return is_random(value) and is_numbered and not CAMEL_CASE.match(value)
