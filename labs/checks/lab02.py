"""Lab 02: sentence splitters, from one rule to a real one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from subwordlab.course.judge import Exercise, Function, Mistake

TITLES = {"Dr", "Mr", "Mrs", "Prof", "St", "Mt", "Lt", "Gen", "Rev", "Md", "No", "c", "e.g", "i.e"}
_TARGET = 0.98


def split_at_stops(text: str) -> list[str]:
    """Cut after . ? or ! when white space follows, and after every danda."""
    pieces = re.split(r"(?<=[.?!])\s+|(?<=।)", text)
    return [piece.strip() for piece in pieces if piece.strip()]


def find_abbreviations(text: str) -> set[str]:
    """Return the set of short stems that nearly always have a full stop after them."""
    words = text.lower().split()
    uses = Counter(word.removesuffix(".") for word in words)
    dotted = Counter(word[:-1] for word in words if word.endswith("."))
    return {s for s, n in dotted.items() if 1 <= len(s) <= 4 and n >= 2 and n / uses[s] >= 0.8}


def ends_sentence(word: str, following: str) -> bool:
    """Say whether a sentence ends between two words."""
    word = word.lstrip('("“‘').rstrip('"”’')
    if not word.endswith((".", "?", "!", "।")) or following[0].islower():
        return False
    if not word.endswith("."):
        return True
    stem = word[:-1]
    is_bengali = re.search("[\u0980-\u09ff]", stem)  # there a dot marks only abbreviations
    is_initials = re.fullmatch(r"([A-Z]\.)*[A-Z]", stem)
    return not (is_bengali or is_initials or stem in TITLES)


def my_splitter(text: str) -> list[str]:
    """Return the sentences of a text in English, Korean or Bengali."""
    words, sentences, start = text.split(), [], 0
    for end in range(1, len(words) + 1):
        if end == len(words) or ends_sentence(words[end - 1], words[end]):
            sentences.append(" ".join(words[start:end]))
            start = end
    return sentences


def _abbreviations(
    words: list[str], *, longest: int = 4, share: float = 0.8, strip: Function = str.removesuffix
) -> set[str]:
    """Find abbreviations as the solution does, but for one thing."""
    uses = Counter(strip(word, ".") for word in words)
    dotted = Counter(strip(word, ".") for word in words if word.endswith("."))
    return {s for s, n in dotted.items() if 1 <= len(s) <= longest and n >= max(2, share * uses[s])}


def _split_looking_past_the_end(text: str) -> list[str]:
    words = text.split()
    return [word for i, word in enumerate(words) if ends_sentence(word, words[i + 1])]


def _length(sentences: Iterable[str]) -> int:
    """Count the characters that are not white space."""
    return len("".join("".join(sentences).split()))


def _marks(splitter: Function, language: str) -> Any:
    """Score a splitter as the lab's `score` does, and quote some of its wrong and missed cuts."""
    from subwordlab.reading.named import starter_sentences

    sentences = starter_sentences()[language]
    right, faults = 0, list[str]()
    for start in range(0, len(sentences), 8):
        paragraph = sentences[start : start + 8]
        pieces = splitter(text := " ".join(paragraph))
        pieces = list(pieces) if isinstance(pieces, Iterator) else pieces
        if not isinstance(pieces, list | tuple):
            return repr(pieces) if isinstance(pieces, dict) else pieces  # never taken for marks
        if "".join("".join(pieces).split()) != "".join(text.split()):
            return "sentences that do not spell the text"
        places = [place for place, character in enumerate(text) if not character.isspace()]
        true, found = (set(accumulate(map(_length, parts[:-1]))) for parts in (paragraph, pieces))
        right += len(true & found)
        for cut in sorted(true ^ found):
            at = places[cut] if cut < len(places) else len(text)
            kind = "missed" if cut in true else "wrong" if 0 < cut < len(places) else "empty"
            faults.append(f"{kind}: {text[max(at - 18, 0) : at]}✂{text[at : at + 12]}")
    f1 = 2 * right / (2 * right + len(faults))
    return {"F1": int(f1 * 1000) / 1000, "some cuts": faults[:: len(faults) // 5 + 1]}


def _mostly(kind: str, marks: dict[str, Any]) -> bool:
    return 2 * sum(cut.startswith(kind) for cut in marks["some cuts"]) >= len(marks["some cuts"])


EXERCISES = [
    Exercise(
        name="split_at_stops",
        solution=split_at_stops,
        cases=lambda: [
            ("It rained. Did you get wet?  I did!",),
            ("আমি বই পড়ি। তুমি কোথায়?",),
            ("আমি পড়ি।সে লেখে।কে শোনে?",),
            ("면적은 605.2제곱킬로미터이다. 정말?",),
            ("Stop!\nWho is it? only me",),
            ("Try a.org/?q=1 or Yahoo!Mail.",),
            (" সে লেখে। ",),
            ("",),
        ],
        hints=[
            "In a pattern, `|` means 'or'. `re.split` can also cut at a place with no characters.",
            r'Split at `r"(?<=[.?!])\s+|(?<=।)"`. Then strip each piece, and drop the empty ones.',
        ],
        mistakes=[
            Mistake(
                lambda text: re.split(r"(?<=[.?!।])\s+", text),
                "A danda ends a sentence even with no space after it.",
            ),
            Mistake(
                lambda text: [s.strip() for s in re.split(r"(?<=[.?!।])", text) if s.strip()],
                "You cut inside a number. A full stop needs white space after it.",
            ),
            Mistake(
                lambda text: re.split(r"(?<=[.?!])\s+|(?<=।)\s*", text),
                "The cuts are right. Now strip each piece, and leave out the empty ones.",
                when=lambda got, expected: [s.strip() for s in got if s.strip()] == expected,
            ),
            Mistake(
                lambda text: re.split(r"(?<=[.?!])\s+", text),
                "There is no cut after the danda. It is not the bar `|`: copy `।` from this line.",
            ),
            Mistake(
                lambda text: re.split(r"[.?!]\s+|।", text),
                "Some text is lost. `re.split` drops what its pattern matches, so put each stop "
                "inside `(?<=…)`. Keep the last piece too, with a stop or without.",
                when=lambda got, expected: _length(got) < _length(expected),
            ),
            Mistake(
                lambda text: split_at_stops(re.sub(r"([?!])(?=\w)", r"\1 ", text)),
                "`?` and `!` need white space after them, as a full stop does. "
                "Only the danda doesn't.",
            ),
            Mistake(
                lambda text: [
                    s.strip() for s in re.split(r"(?<=[.?!]) +|(?<=।)", text) if s.strip()
                ],
                "A cut is missing. Cut after each of `.`, `?` and `!`, whatever the next word is. "
                "`\\s` matches any white space, a line end too.",
                when=lambda got, expected: isinstance(got, list) and len(got) < len(expected),
            ),
        ],
    ),
    Exercise(
        name="find_abbreviations",
        solution=find_abbreviations,
        cases=lambda: [
            ("dr. kim met dr. das",),
            ("Dr. Kim met dr. Das",),
            ("mt. fuji is tall.",),
            ("it is. so it is. it is what it is",),
            ("no no. no. no.",),
            ("no. no. no. no",),
            ("a prof. met a prof.",),
            ("the u.s. and the u.s.",),
            ("we agree. they agree. . .",),
            ("no. 1 no. 2 no. 3 no. 4 and no more",),
            ("mr.\nkim met mr.\ndas",),
            ("3.5 or 3.5",),
            ("so.. so..",),
            ("책이 있다. 물도 있다. ড. দাস ও ড. সেন",),
        ],
        hints=[
            "Keep two Counters: all the uses of each stem, and its dotted uses.",
            '`word.removesuffix(".")` gives the stem. Then test each dotted stem for its length, '
            "its dotted count, and `dotted[stem] / uses[stem] >= 0.8`.",
        ],
        mistakes=[
            Mistake(
                lambda text: {f"{stem}." for stem in find_abbreviations(text)},
                "Return the stems, without their last full stop.",
            ),
            Mistake(
                lambda text: find_abbreviations(f"{text} {text}"),
                "One dotted use proves nothing: any word can end a sentence. Ask for two.",
            ),
            Mistake(
                lambda text: find_abbreviations(" ".join(re.findall(r"\S+\.(?!\S)", text))),
                "Count a stem's uses without a stop too. 80% of all its uses must be dotted.",
            ),
            Mistake(
                lambda text: {stem.replace(".", "") for stem in find_abbreviations(text)},
                "Remove only the last full stop: the stem of `u.s.` is `u.s`.",
            ),
            Mistake(
                lambda text: _abbreviations(text.split()),
                "`Dr.` and `dr.` are one word here. Start from `text.lower()`.",
            ),
            Mistake(
                lambda text: set(),
                "`dr` is dotted in both of its uses, and twice is enough. "
                "Count it without its stop.",
            ),
            Mistake(
                lambda text: _abbreviations(text.lower().split(), longest=3),
                "A stem may have 4 characters, not counting its stop. The last word counts too.",
            ),
            Mistake(
                lambda text: _abbreviations(text.lower().split(), longest=99),
                "A stem must have from 1 to 4 characters. A stop by itself has an empty stem.",
                when=lambda got, expected: (
                    isinstance(got, set) and any(not 1 <= len(stem) <= 4 for stem in got)
                ),
            ),
            Mistake(
                lambda text: _abbreviations(text.lower().split(), share=0.81),
                "4 dotted uses of 5 are exactly 80%, which is enough. Compare with `>=`.",
            ),
            Mistake(
                lambda text: _abbreviations(text.lower().split(" ")),
                "A line end parts words too. Call `split()` with no argument.",
            ),
            Mistake(
                lambda text: _abbreviations(text.lower().split(), strip=str.rstrip),
                "A dotted word loses just its last full stop. "
                "`removesuffix` takes off one, where `strip` takes off all.",
            ),
            Mistake(
                lambda text: find_abbreviations(re.sub(r"\S+\.\w+(?!\S)", r"\g<0>.", text)),
                "A word is dotted only if it ends with a full stop. One inside it does not count.",
            ),
            Mistake(
                lambda text: {stem for stem in find_abbreviations(text) if len(stem) > 1},
                "A stem of one character counts, as ড does.",
            ),
        ],
    ),
    Exercise(
        name="my_splitter",
        solution=my_splitter,
        cases=lambda: [("en",), ("ko",), ("bn",)],
        observe=_marks,
        reference=lambda language: f"an F1 of {_TARGET} or more",
        same=lambda got, expected: got["F1"] >= _TARGET,
        compared="your F1 on starter paragraphs in the language named above; ✂ marks a mistake",
        hints=[
            "Go through `text.split()`, and decide after each word whether a sentence ends there. "
            "You may look at that word and at the next.",
            "Don't cut before a lower-case letter, after an initial such as `J.`, or after a "
            "title such as `Dr.`. A stop may have a quotation mark after it.",
            r"A dot after a Bengali letter (`[\u0980-\u09ff]`) marks an abbreviation.",
        ],
        mistakes=[
            Mistake(
                lambda text: re.split(r"[.?!।]\s+", text),
                "Characters were lost or added. Each sentence keeps its stop, and the last "
                "sentence must be there too.",
                when=lambda got, expected: isinstance(got, str) and "do not spell" in got,
            ),
            Mistake(
                lambda text: [text],
                "Most boundaries are missed. Which character ends a sentence in this language?",
                when=lambda got, expected: got["F1"] < 0.5 and _mostly("missed", got),
            ),
            Mistake(
                str.split,
                "Most of your cuts are inside sentences. Cut only after a stop.",
                when=lambda got, expected: got["F1"] < 0.5,
            ),
            Mistake(
                lambda text: [*my_splitter(text), ""],
                "An empty sentence at the start or the end counts as a wrong cut. Leave it out.",
                when=lambda got, expected: _mostly("empty", got),
            ),
            Mistake(
                split_at_stops,
                "A good start. What do the mistakes have in common? Mend the commonest kind.",
                when=lambda got, expected: got["F1"] >= 0.5,
            ),
            Mistake(
                _split_looking_past_the_end,
                "An index runs past the end. The last word has no next one, and a "
                "word may have just one character.",
            ),
        ],
    ),
]
