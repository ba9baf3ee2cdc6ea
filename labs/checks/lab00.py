"""Lab 00: tokens, ids, and where two tokenizers agree."""

from itertools import accumulate, pairwise

from subwordlab.course.judge import Exercise, Mistake

from .symptoms import ends


def glue(tokens: list[str]) -> str:
    """Return the text that a list of tokens spells."""
    return "".join(tokens).replace("▁", " ").removeprefix(" ")


def count_letter(ids: list[int], vocab: list[str], letter: str) -> int:
    """Return how often the letter occurs, in either case, in the pieces with these ids."""
    return sum(vocab[i].lower().count(letter) for i in ids)


def common_ground(first: list[str], second: list[str]) -> list[str]:
    """Return the text of two lists of tokens, cut only at the places where both are cut."""
    text = "".join(first)
    cuts = set(accumulate(map(len, first))) & set(accumulate(map(len, second)))
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts)])]


def _cut_at(tokens: list[str], places: list[int]) -> list[str]:
    return ["".join(tokens)[start:end] for start, end in pairwise([0, *places])]


def _cut_in_step(first: list[str], second: list[str]) -> list[str]:
    in_step = zip(sorted(ends(first)), sorted(ends(second)), strict=False)
    return _cut_at(first, [*(a for a, b in in_step if a == b), len("".join(first))])


_VOCAB = ["▁st", "raw", "ber", "ry", "▁R", "iver", "▁err", "or"]

EXERCISES = [
    Exercise(
        name="glue",
        solution=glue,
        cases=lambda: [
            (["▁to", "ken", "s", "▁rule"],),
            (["▁책", "을", "▁읽", "는다", "."],),
            (["▁snake", "_", "case"],),
            (["▁Hi", ",", "▁Se", "oul"],),
            (["▁", "▁", "▁return", "▁x", "▁"],),
            ([],),
        ],
        hints=[
            '`"".join(tokens)` makes one string, and its `replace` method swaps the marks.',
            'Join, then `.replace("▁", " ")`, then `.removeprefix(" ")`.',
        ],
        mistakes=[
            Mistake(
                lambda tokens: "".join(tokens).replace("▁", " "),
                "Nearly! The first ▁ was added by the tokenizer, so take that space off.",
            ),
            Mistake(
                lambda tokens: "".join(tokens).replace("▁", " ").strip(),
                "Nearly! This text has spaces of its own at its ends, as a line of code may. "
                "Remove only the first one.",
                when=lambda got, expected: got.strip() == expected.strip() and expected[0] == " ",
            ),
            Mistake(
                lambda tokens: "".join(tokens).replace("_", " "),
                "The mark ▁ is still there. It is not the underscore `_`: copy it from this line.",
                when=lambda got, expected: isinstance(got, str) and "▁" in got,
            ),
            Mistake(
                lambda tokens: " ".join(tokens).replace("▁", ""),
                'Join with `""` and not with `" "`. Only a ▁ makes a space.',
            ),
            Mistake(
                lambda tokens: "".join(tokens).replace("▁", ""),
                "The spaces are gone. A ▁ stands for a space, so put one in its place.",
            ),
            Mistake(
                lambda tokens: [token.replace("▁", " ") for token in tokens],
                'That is still a list. `"".join(...)` makes one string of it.',
                when=lambda got, expected: isinstance(got, list),
            ),
            Mistake(
                lambda tokens: glue(tokens).replace("_", " "),
                "An underscore is part of the text, and stays. Only the mark ▁ is a space.",
            ),
            Mistake(
                lambda tokens: glue([tokens[0], *tokens[1:]]),
                "An empty list has no first token. Join first, and then look at the string.",
            ),
        ],
    ),
    Exercise(
        name="count_letter",
        solution=count_letter,
        cases=lambda: [
            ([0, 1, 2, 3], _VOCAB, "r"),
            ([6, 7], _VOCAB, "r"),
            ([4, 5], _VOCAB, "r"),
            ([0, 1, 0, 1], _VOCAB, "w"),
            ([0, 1, 2, 3], _VOCAB, "y"),
            ([], _VOCAB, "r"),
        ],
        hints=[
            "`vocab[i]` is a string, and strings have the methods `lower` and `count`.",
            "Add up `vocab[i].lower().count(letter)` for each `i` in `ids`.",
        ],
        mistakes=[
            Mistake(
                lambda ids, vocab, letter: sum(letter in vocab[i].lower() for i in ids),
                "You count the pieces that hold the letter, but one piece can hold it twice.",
            ),
            Mistake(
                lambda ids, vocab, letter: sum(vocab[i].count(letter) for i in ids),
                "Capitals count too: lower each piece first.",
            ),
            Mistake(
                lambda ids, vocab, letter: "".join(vocab).lower().count(letter),
                "You count in the whole vocabulary. Count only in the pieces that `ids` names.",
            ),
            Mistake(
                lambda ids, vocab, letter: count_letter([*range(len(ids))], vocab, letter),
                "Do you look up positions in `ids`? Look up the ids themselves: `for i in ids`.",
            ),
            Mistake(
                lambda ids, vocab, letter: count_letter([*set(ids)], vocab, letter),
                "An id that occurs twice spells its piece twice. Count it each time.",
            ),
            Mistake(
                lambda ids, vocab, letter: count_letter(ids, vocab, "r"),
                "You count the r's, whatever is asked for. Use the argument `letter`.",
            ),
            Mistake(
                lambda ids, vocab, letter: count_letter(ids[-1:], vocab, letter),
                "Some pieces seem not to count. Add each piece's count to a total with `+=`, and "
                "`return` it after the loop.",
                when=lambda got, expected: got < expected,
            ),
        ],
    ),
    Exercise(
        name="common_ground",
        solution=common_ground,
        cases=lambda: [
            (["un", "believ", "able", "s"], ["unbe", "liev", "ab", "le", "s"]),
            (["to", "ken"], ["to", "ken"]),
            (["to", "ken"], ["tok", "en"]),
            (["b", "an", "an", "a"], ["ba", "n", "a", "na"]),
            (["도서", "관", "에서"], ["도", "서관", "에", "서"]),
            (["a" * 7, "b", "c" * 25, "d"], [*"a" * 7, "b", *"c" * 25, "d"]),
            ([], []),
        ],
        hints=[
            "Think of positions, not of pieces. How many characters come before each cut?",
            "`itertools.accumulate(map(len, first))` gives the place where each token ends. "
            "Make a set of those for each list, and keep what is in both.",
            "Sort the shared places, put 0 in front, and slice the text between neighbours.",
        ],
        mistakes=[
            Mistake(
                lambda first, second: [token for token in first if token in second],
                "Those are the tokens in both lists. Compare the places of the cuts instead: "
                "the result must still spell the whole text.",
            ),
            Mistake(
                lambda first, second: _cut_at(first, sorted(ends(first) | ends(second))),
                "You cut where either does. Cut only where both do.",
            ),
            Mistake(
                lambda first, second: common_ground(first, second)[:-1],
                "The last stretch is missing: the end of the text closes it.",
            ),
            Mistake(
                lambda first, second: common_ground(first, second)[1:],
                "The first stretch is missing: it starts at 0, where no token ends.",
            ),
            Mistake(
                lambda first, second: sorted(ends(first) & ends(second)),
                "Those are numbers. Return the stretches of text between the shared cuts.",
                when=lambda got, expected: isinstance(got[0], int),
            ),
            Mistake(
                lambda first, second: _cut_at(first, [*ends(first) & ends(second)]),
                "A set keeps no order. Sort the places before you slice between them.",
            ),
            Mistake(
                lambda first, second: [*common_ground(first, second), ""],
                "The cuts are right, but there is an empty string. Is a place in your list twice?",
                when=lambda got, expected: [part for part in got if part] == expected,
            ),
            Mistake(
                _cut_in_step,
                "A shared cut is missing. Name each cut by the number of characters before it: the "
                "two lists may reach it after different numbers of tokens.",
                when=lambda got, expected: (
                    "".join(got) == "".join(expected) and ends(got) < ends(expected)
                ),
            ),
            Mistake(
                lambda first, second: [part[:-1] for part in common_ground(first, second)],
                "Your pieces do not join to the text again. Each runs from one shared cut to the "
                "next, as `text[start:end]`, and the first starts at 0.",
                when=lambda got, expected: "".join(got) != "".join(expected),
            ),
        ],
    ),
]
