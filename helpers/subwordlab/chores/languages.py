"""The course's languages, and the corpora that go by a name."""

from typing import NamedTuple


class Language(NamedTuple):
    english_name: str
    own_name: str


LANGUAGES = {
    "en": Language("English", "English"),
    "ko": Language("Korean", "한국어"),
    "bn": Language("Bengali", "বাংলা"),
}
WIKIPEDIAS = {"enko": ("en", "ko"), "bnwiki": ("bn",)}
CORPUS_NAMES = (*WIKIPEDIAS, "starter")


def language_name(code: str, *, own: bool = False) -> str:
    """Return a language's name in English or in itself. Any other label stays as it is."""
    language = LANGUAGES.get(code, Language(code, code))
    return language.own_name if own else language.english_name


def languages_named(corpus: str) -> str:
    """Return "English and Korean" for `enko`."""
    return " and ".join(map(language_name, WIKIPEDIAS.get(corpus, [corpus])))
