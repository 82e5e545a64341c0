"""What counts as a word: the one normalisation, for indexing, `list`, `grep` and `search`.

It works a character at a time, and characters that `re.IGNORECASE` takes as equal come out equal once
lowered. So whatever occurs in a text still occurs after both are spaced: the index can rule a block out,
and never loses a match.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

SEPARATOR = b"\0"  # between the texts of a block
SLICE = 1 << 20
FEW_CHANGES = 12  # so few are made faster one by one

ASCII = bytes(range(128))
SPACED = bytes(b if b == 0 or b > 127 or chr(b).isalnum() else 32 for b in range(256))
SPACED_ASCII = SPACED[:128] + b" " * 128
HUMP = re.compile(rb"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
# Scripts written without spaces, and Korean, whose words take particles: each character is a word.
UNSPACED = (
    "\u0e00\u0eff", "\u1000\u109f", "\u1100\u11ff", "\u1780\u17ff", "\u2e80\u9fff",
    "\uac00\ud7af", "\uf900\ufaff", "\uff66\uffdc", "\U00020000\U0003ffff",
)  # fmt: skip
VOICING = "\u3099\u309a"  # the marks that make か into が and は into ぱ
# A spaced syllable of Korean or kana, in the pieces that macOS keeps in the name of a file.
DECOMPOSED = f"[\u1100-\u1112]  [\u1161-\u1175](?:  [\u11a8-\u11c2])?|[\u3046-\u30fd]  [{VOICING}]"
SECOND_PIECES = (b"\xe1\x85", *map(str.encode, VOICING))  # the first starts every Korean vowel
# Accents, and what Hebrew, Arabic and Syriac may be written with or without: vowel marks and the tatweel.
OPTIONAL_MARK = (
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed\u0711\u0730-\u074a\u08d3-\u08e1\u08e3-\u08ff]"
)
STROKED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe"}


def encode(text: str) -> bytes:
    """Encode as UTF-8 with no NUL, which leaves that byte free to separate texts."""
    return text.replace("\0", "\ud800").encode("utf-8", "surrogatepass")


def encode_all(texts: list[str]) -> bytes:
    """Encode and join texts, in slices: one emoji makes every character of a copy take four bytes."""
    return SEPARATOR.join([encode(text) if len(text) <= SLICE else _encode_slices(text) for text in texts])


def _encode_slices(text: str) -> bytes:
    return b"".join([encode(text[start : start + SLICE]) for start in range(0, len(text), SLICE)])


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass").replace("\ud800", "\0")


def is_unspaced(character: str) -> bool:
    return character > "\u0dff" and any(span[0] <= character <= span[1] for span in UNSPACED)


def folded(text: str) -> str:
    """Return the text without case, accents or width, and with its punctuation."""
    if not text.isascii():
        text = re.sub("[^\0-\x7f]", lambda found: _folded(found[0]), unicodedata.normalize("NFKC", text))
    return text.lower()


@cache
def _folded(character: str) -> str:
    if is_unspaced(character):
        return unicodedata.normalize("NFKC", character)
    caseless = unicodedata.normalize("NFKD", character).lower().upper().casefold()
    bare = re.sub(OPTIONAL_MARK, "", unicodedata.normalize("NFKD", caseless))
    return "".join(STROKED.get(c, c) for c in bare)


@cache
def spaced_character(character: str) -> bytes:
    """A character beyond ASCII as part of a word, or else a space for each of its bytes."""
    counts = character.isalnum() if is_unspaced(character) else _is_in_words(character)
    if not counts and character not in VOICING:
        return b" " * len(character.encode("utf-8", "surrogatepass"))
    letters = "".join(c if _is_in_words(c) else " " for c in _folded(character))
    return (f" {letters} " if is_unspaced(character) else letters).encode()


def _is_in_words(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"


def beyond_ascii(data: bytes) -> set[str]:
    return set(data.translate(None, ASCII).decode("utf-8", "surrogatepass"))


def spaced(data: bytes) -> bytes:
    """Encoded text as words between spaces. ASCII keeps its case, which shows where a camel's humps are."""
    if data.isascii():
        return data.translate(SPACED)
    changes = {character: spaced_character(character) for character in beyond_ascii(data)}
    if b"".join(changes.values()).isspace() and all(changes.values()):  # only arrows, ticks and boxes
        return data.translate(SPACED_ASCII)
    table = {ord(character): new.decode() for character, new in changes.items() if new.decode() != character}
    if len(table) > FEW_CHANGES:
        return data.decode("utf-8", "surrogatepass").translate(table).encode().translate(SPACED)
    for code, new in table.items():
        data = data.replace(chr(code).encode("utf-8", "surrogatepass"), new.encode())
    return data.translate(SPACED)


def composed(words: bytes) -> bytes:
    """Spaced text with each syllable whole. That cannot be done a character at a time."""
    if not any(piece in words for piece in SECOND_PIECES):
        return words
    text = words.decode()
    return re.sub(DECOMPOSED, lambda it: unicodedata.normalize("NFC", it[0].replace(" ", "")), text).encode()


@lru_cache(4096)
def stem(word: str) -> str:
    return "".join(stemmer().analyze(word))


@cache
def stemmer() -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer("english")).build()


def plain(text: str) -> bytes:
    return spaced(encode(text)).lower()
