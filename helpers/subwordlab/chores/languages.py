"""The course's languages, and the corpora that go by a name."""

LANGUAGES = {"en": "English", "ko": "Korean", "bn": "Bengali"}
OWN_NAMES = {"en": "English", "ko": "한국어", "bn": "বাংলা"}
WIKIPEDIAS = {"enko": ("en", "ko"), "bnwiki": ("bn",)}
CORPUS_NAMES = (*WIKIPEDIAS, "starter")


def language_name(code: str) -> str:
    """Return a language's name in English. Any other label stays as it is."""
    return LANGUAGES.get(code, code)


def languages_named(corpus: str) -> str:
    """Return "English and Korean" for `enko`."""
    return " and ".join(map(language_name, WIKIPEDIAS.get(corpus, [corpus])))
