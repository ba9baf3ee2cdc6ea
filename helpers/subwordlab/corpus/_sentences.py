"""Cut text into sentences, by rules that look at a few characters on each side of a stop."""

import re
import unicodedata

import regex

from subwordlab._base import LabError
from subwordlab.corpus import _abbreviations as words

_WINDOW = 60  # no rule looks further, which keeps the time linear on any text
# Scripts whose stop is an upright stroke: Devanagari, Bengali, Gurmukhi, Odia, Tibetan, Burmese.
_STROKED = (
    "\u0900-\u0963\u0966-\u09f1\u0a01-\u0a75\u0b01-\u0b71\u0f40-\u0fbc\u1000-\u103f\u200c\u200d"
)
_ARMENIAN, _ETHIOPIC = "\u0531-\u0587", "\u1200-\u135a"
_BARS = "|\u01c0\u2223\u2502\uff5c"  # typed for the danda, as are U+09F7, l and I
_WEAK = ".?!…．"  # these have other uses; any other stop needs no space after it
_STOPS = _WEAK + "।॥\u09f7。｡？！؟۔։።፧፨။។៕༎᠃᱾꯫།"
_CLOSERS = "\"'”’»›)\\]}」』》〉）】"


def _stop_pattern(stops: str) -> re.Pattern[str]:
    """Match a stop, or what people type for one. Each case looks back at its first character."""
    cases = [
        f"(?<=[{stops}])",
        f"(?:(?<=[{_STROKED}][{_BARS}lI])|(?<=[{_STROKED}] [{_BARS}l]))(?![A-Za-z0-9])",
        f"(?<=[{_ARMENIAN}]:)|(?<=[{_ARMENIAN}][»).]:)|(?<=:)(?= [Ա-Ֆ])",
        f"(?<=፡) ?[፡:]|(?:(?<=[{_ETHIOPIC}]:)|(?<=[{_ETHIOPIC}].:))[፡:]",
        "(?<=၊)၊",
    ]
    return re.compile(
        f"(?P<stop>[{stops}{_BARS}lI:፡၊](?:{'|'.join(cases)})(?:[{stops}{_BARS}]| \\.(?!\\w))*+)"
        f"(?P<close>(?:[{_CLOSERS}]| [»”](?!\\w)|\\[\\d{{1,3}}\\])*+)"
        "(?P<gap>\\s*+)"
    )


_STOP = _stop_pattern(_STOPS)
_GREEK_STOP = _stop_pattern(_STOPS + ";\u037e")
_LAST_WORD = regex.compile(r"(?r)[\p{L}\p{M}\p{N}\u200c\u200d.'’°]*$")
_NEXT_WORD = regex.compile(r"[\"'“‘(\[]*([\p{L}\p{M}\p{N}]*)(\.?)")
_DOTTED = regex.compile(r"(?:\p{L}{1,2}\.)+\p{L}")  # U.S, p.m, Ph.D
_ONE_AKSHARA = regex.compile(r"(?:\p{L}\p{ccc=Virama})*\p{L}\p{M}*")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")
_KOREAN_QUOTATIVE = re.compile(
    r"이?라[고며는면]|(?:하고|하며|하는|고|며|를|을|는|은|가|와|과|의|에|로|란|등)(?![가-힣])"
)
_STARTS_WITH_MARK = regex.compile(r"\p{M}")
_CLOSES_BRACKET = re.compile(r"[^()]*\)")


def split_sentences(text: str, lang: str | None = None) -> list[str]:
    """Return the sentences of a text. Only the white space between them is lost.

    A line break always ends a sentence. English, Korean and Bengali need no `lang`, and may be
    mixed. A code such as `"de"` or `"el"` adds that language's abbreviations and stops.
    """
    if not isinstance(text, str):
        raise LabError(
            f"split_sentences takes one string, not {type(text).__name__}. "
            "Call it on each text in turn."
        )
    if not isinstance(lang, str | None):
        raise LabError(f'lang is {lang!r}. Give a language code such as "bn", or leave it out.')
    language = re.split("[-_]", (lang or "").lower())[0]
    pattern = _GREEK_STOP if language == "el" else _STOP
    pieces = []
    for line in text.replace("\r", "\n").split("\n"):
        line, start = line.strip(), 0
        for match in pattern.finditer(line):
            if match.end() < len(line) and _ends_sentence(match, start, language):
                pieces.append(line[start : match.end("close")])
                start = match.end()
        if line:
            pieces.append(line[start:])
    return pieces


def _ends_sentence(match: re.Match[str], start: int, language: str) -> bool:
    stop, close, gap = match.groups()
    before = match.string[max(start, match.start() - _WINDOW) : match.start()]
    after = match.string[match.end() : match.end() + _WINDOW]
    if not before or after[0] in ",;:" or _STARTS_WITH_MARK.match(after):
        return False
    if "(" in before.rpartition(")")[2] and ")" not in close and _CLOSES_BRACKET.match(after):
        return False
    if close and _next_word(after)[0] in words.QUOTATIVES:
        return False
    if stop.strip(_WEAK + " ;"):
        return not (close and not gap and "\u3041" <= after[0] <= "\u3096")  # 「…。」と
    if (close or not gap or stop != ".") and _KOREAN_QUOTATIVE.match(after):
        return False
    if not gap:
        return not close and _ends_without_space(before, stop, after[0])
    if stop == ".":
        return _full_stop_ends(before, close, after, language)
    if stop[-1] in ".…":  # an ellipsis
        return after[0].isupper() or before[-1] in "다요"
    return not after[0].islower() and not (close.endswith(")") and not after[0].isupper())


def _ends_without_space(before: str, stop: str, first: str) -> bool:
    if _is_hangul(first):
        return before[-1] in "다요까"
    if stop[-1] in "?!":
        return unicodedata.category(first) == "Lo"  # a letter of a script that has no capitals
    closing = _is_indic(first) and _last_word(before) in words.CLOSING_SYLLABLES
    return stop in (".", "．") and (closing or bool(_UNSPACED.fullmatch(before[-1] + first)))


def _last_word(before: str) -> str:
    found = _LAST_WORD.search(before)
    assert found  # it can match nothing
    return unicodedata.normalize("NFC", found[0].lstrip(".'’"))


def _next_word(after: str) -> tuple[str, str]:
    """Return the word, and the full stop after it if there is one."""
    found = _NEXT_WORD.match(after)
    assert found  # it can match nothing
    return found[1], found[2]


def _full_stop_ends(before: str, close: str, after: str, language: str) -> bool:
    if _is_hangul(before[-1]):
        return len(before) > 1  # 가. 나. 다. number a list
    if close:
        return not after[0].islower() and not (close == ")" and not after[0].isupper())
    word, (following, its_stop) = _last_word(before), _next_word(after)
    if "ա" <= after[0] <= "ֆ":  # in Armenian a full stop only divides clauses
        return False
    if word in words.LEADING or word in words.LEADING_BY_LANGUAGE.get(language, ()):
        return False
    if word.isdigit():
        is_list_item = word == before and len(word) < 3
        is_ordinal = language in words.DOTTED_ORDINALS and len(word) < 3
        is_date = re.search(r"\d\. \d\d?$", before) or re.match(r"\d\d?\.(?!\d)", after)
        return not (is_list_item or is_ordinal or is_date or after[0].islower())
    if word in words.BEFORE_NUMBER and after[0].isdigit():
        return False
    if _is_abbreviation(word) or before.endswith("et al"):
        return following in words.OPENERS and not its_stop
    return not (following.islower() and len(word) <= 4 and not before.islower())


def _is_abbreviation(word: str) -> bool:
    if word in words.TRAILING or word in words.LETTER_NAMES:
        return True
    if word and _is_indic(word[0]) and not word[0].isdigit():
        initial = _ONE_AKSHARA.fullmatch(word) and word not in words.CLOSING_SYLLABLES
        return "." in word or bool(initial)
    initial = len(word) == 1 and (word.isupper() or "\u0621" <= word <= "\u064a")  # or Arabic
    return bool(initial or _DOTTED.fullmatch(word))


def _is_hangul(character: str) -> bool:
    return "가" <= character <= "힣" or "\u1100" <= character <= "\u11ff"


def _is_indic(character: str) -> bool:
    return "\u0900" <= character <= "\u0d7f"
