"""Lab 07: comparing tokenizers."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import Any

from subwordlab.course.judge import Exercise, Function, Mistake, brief

Costs = dict[str, list[int]]


def tokens_per_word(sentences: list[str], tokenize: Callable[[str], list[str]]) -> float:
    """Return all the tokens of the sentences, divided by all their words."""
    tokens = sum(len(tokenize(sentence)) for sentence in sentences)
    return tokens / sum(len(sentence.split()) for sentence in sentences)


def in_threes(text: str) -> list[str]:
    """A toy tokenizer that cuts after every third character."""
    return [text[i : i + 3] for i in range(0, len(text), 3)]


def _tokens_over(divisor: Callable[[str], int]) -> Function:
    return lambda rows, cut: sum(len(cut(row)) for row in rows) / sum(map(divisor, rows))


def renyi_efficiency(tokens: list[str], alpha: float) -> float:
    """Return how evenly the tokens are used, from 0 to 1."""
    shares = [count / len(tokens) for count in Counter(tokens).values()]
    entropy = math.log2(sum(share**alpha for share in shares)) / (1 - alpha)
    return entropy / math.log2(len(shares))


def _renyi_of(terms: Callable[[list[int], int, float], Iterable[float]]) -> Function:
    """Make an efficiency that sums `terms(the counts, their total, alpha)` at the top."""

    def efficiency(tokens: list[str], alpha: float) -> float:
        counts = list(Counter(tokens).values())
        return math.log(sum(terms(counts, len(tokens), alpha)), len(counts)) / (1 - alpha)

    return efficiency


def _shannon(tokens: list[str], alpha: float) -> float:
    shares = [count / len(tokens) for count in Counter(tokens).values()]
    return -sum(share * math.log(share, len(shares)) for share in shares)


def boundary_f1(cut: list[list[str]], gold: list[list[str]]) -> float:
    """Return the F1 of the cuts inside words, against the boundaries between morphemes."""
    right = made = wanted = 0
    for tokens, morphemes in zip(cut, gold, strict=True):
        ours = set(accumulate(len(token) for token in tokens[:-1]))
        theirs = set(accumulate(len(morpheme) for morpheme in morphemes[:-1]))
        right += len(ours & theirs)
        made += len(ours)
        wanted += len(theirs)
    if right == 0:
        return 0.0
    precision, recall = right / made, right / wanted
    return 2 * precision * recall / (precision + recall)


def _with_word_ends(cut: list[list[str]], gold: list[list[str]]) -> float:
    return boundary_f1([[*word, ""] for word in cut], [[*word, ""] for word in gold])


def _mean_of_words(cut: list[list[str]], gold: list[list[str]]) -> float:
    return sum(boundary_f1([a], [b]) for a, b in zip(cut, gold, strict=True)) / len(cut)


def _shared_pieces(cut: list[list[str]], gold: list[list[str]]) -> float:
    right = sum(len(set(a) & set(b)) for a, b in zip(cut, gold, strict=True))
    return 2 * right / sum(map(len, cut + gold))


def _cuts(words: list[list[str]]) -> set[tuple[int, int]]:
    return {(i, at) for i, word in enumerate(words) for at in accumulate(map(len, word[:-1]))}


def _scored_by(score: Callable[[float, float], float]) -> Function:
    """Make an answer that returns `score(precision, recall)`, and minds no division by 0."""

    def scored(cut: list[list[str]], gold: list[list[str]]) -> float:
        right = len(_cuts(cut) & _cuts(gold))
        return score(right / len(_cuts(cut)), right / len(_cuts(gold)))

    return scored


def _lengths_for_places(cut: list[list[str]], gold: list[list[str]]) -> float:
    ours, theirs = ({len(part) for word in words for part in word[:-1]} for words in (cut, gold))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _one_set_for_all(cut: list[list[str]], gold: list[list[str]]) -> float:
    ours, theirs = ({at for _, at in _cuts(words)} for words in (cut, gold))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _cut_words_only(cut: list[list[str]], gold: list[list[str]]) -> float:
    kept = [i for i in range(len(cut)) if cut[i][1:] and gold[i][1:]]
    return boundary_f1([cut[i] for i in kept], [gold[i] for i in kept])


def _whole_gold_skipped(cut: list[list[str]], gold: list[list[str]]) -> float:
    return boundary_f1([a if b[1:] else b for a, b in zip(cut, gold, strict=True)], gold)


def fair_shares(costs: Costs, blocks: int) -> dict[str, int]:
    """Share out the blocks so that the dearest language is as cheap as it can be."""
    given = dict.fromkeys(costs, 0)
    for _ in range(blocks):
        # Only a block for the dearest language can lower the highest cost.
        dearest = max(costs, key=lambda language: costs[language][given[language]])
        given[dearest] += 1
    return given


def _by_saving(costs: Costs, blocks: int) -> dict[str, int]:
    given = dict.fromkeys(costs, 0)
    for _ in range(blocks):
        given[max(costs, key=lambda k: costs[k][given[k]] - costs[k][given[k] + 1])] += 1
    return given


def _outcome(answer: Function, costs: Costs, blocks: int) -> Any:
    given = answer(costs, blocks)
    if given is None or given is ...:
        return given
    if not (
        isinstance(given, Mapping)
        and given.keys() <= costs.keys()
        and all(count in range(blocks + 1) for count in given.values())
    ):
        return f"{brief(given)}, which is not a number of blocks for each language"
    highest = max(row[int(given.get(language, 0))] for language, row in costs.items())
    return {"blocks used": sum(given.values()), "highest cost": highest}


def _curves(languages: int, blocks: int) -> Costs:
    return {
        f"language {n}": [
            (4000 + 700 * (n * n % 11)) // (2 + b) + 90 * n for b in range(blocks + 1)
        ]
        for n in range(languages)
    }


EXERCISES = [
    Exercise(
        name="tokens_per_word",
        solution=tokens_per_word,
        cases=lambda: [
            (["play", "a game of chess."], in_threes),
            (["playing chess"], in_threes),
            (["the cat ate"], in_threes),
            (["no no no", "no no no"], in_threes),
            (["it's well-known"], list),
            (["unbelievable", "it is a cat"], in_threes),
            (["학교에서 배운다", "আমি বই পড়ি", "two  spaces"], in_threes),
        ],
        hints=[
            "`len(tokenize(sentence))` counts the tokens, and `len(sentence.split())` the words.",
            "Add up the tokens, add up the words, and divide once, at the end.",
        ],
        mistakes=[
            Mistake(
                lambda rows, cut: sum(tokens_per_word([row], cut) for row in rows) / len(rows),
                "That is the mean of the sentences' ratios, in which a short sentence weighs as "
                "much as a long one. Add up first, and divide once.",
            ),
            Mistake(
                lambda rows, cut: 1 / tokens_per_word(rows, cut),
                "That is words per token. Divide the other way round.",
            ),
            Mistake(
                _tokens_over(lambda row: len(row.split(" "))),
                "`split(' ')` finds an empty word between two spaces. Use `split()`.",
            ),
            Mistake(
                _tokens_over(lambda row: 1),
                "That is tokens per sentence. Divide by the number of words.",
            ),
            Mistake(
                _tokens_over(len),
                "That is tokens per character. The words of a sentence are `sentence.split()`.",
            ),
            Mistake(
                _tokens_over(lambda row: len(re.findall(r"\w+", row))),
                "Here a word is whatever `split()` gives, with its punctuation.",
            ),
            Mistake(
                _tokens_over(lambda row: len(set(row.split()))),
                "A word counts each time that it occurs. Use no set.",
            ),
            Mistake(
                lambda rows, cut: tokens_per_word(rows, lambda row: list(set(cut(row)))),
                "A token counts each time that it occurs. Use no set.",
            ),
            Mistake(
                lambda rows, cut: tokens_per_word([" ".join(rows)], cut),
                "Tokenize each sentence by itself. Joined up, they are cut in other places.",
            ),
            Mistake(
                lambda rows, cut: tokens_per_word(" ".join(rows).split(), cut),
                "Give `tokenize` whole sentences. Word by word, it never sees the spaces.",
            ),
            Mistake(
                lambda rows, cut: tokens_per_word(rows[:1], cut),
                "Only the first sentence has counted. Is the `return` inside the loop?",
            ),
            Mistake(
                lambda rows, cut: tokens_per_word(rows[-1:], cut),
                "Only the last sentence has counted. Add each to the totals, with `+=`.",
            ),
            Mistake(
                lambda rows, cut: int(tokens_per_word(rows, cut)),
                "The fraction is lost. Divide with `/`, not `//`, and do not round.",
            ),
        ],
    ),
    Exercise(
        name="fair_shares",
        solution=fair_shares,
        cases=lambda: [
            ({"en": [50, 20, 15], "bn": [90, 80, 70]}, 2),
            ({"en": [60, 30, 25, 22], "ko": [70, 55, 45, 40], "bn": [80, 50, 40, 35]}, 3),
            ({"en": [40, 30, 20, 10], "ko": [90, 90, 90, 35]}, 3),
            ({"en": [9], "ko": [8]}, 0),
            (_curves(12, 60), 60),
        ],
        observe=_outcome,
        compared="not your dict of blocks itself, since several may be right, but how many blocks "
        "it gives out and what the dearest language then costs",
        hints=[
            "Hand out the blocks one at a time. Who must get the next one, if the highest cost "
            "is ever to fall?",
            "Keep `given`, a dict that starts at 0 for each language. A language now costs "
            "`costs[language][given[language]]`. Give each block to the dearest.",
        ],
        mistakes=[
            Mistake(
                lambda costs, blocks: _outcome(fair_shares, costs, blocks),
                "Return a dict from each language to its number of blocks, from 0 to `blocks`, "
                'such as `{"en": 0, "bn": 2}`. The check works out the costs.',
                when=lambda got, expected: isinstance(got, str),
            ),
            Mistake(
                lambda costs, blocks: fair_shares(costs, blocks - 1),
                "The numbers must add up to `blocks`. Start each language at 0, and give out one "
                "block in each of `blocks` turns.",
                when=lambda got, expected: got["blocks used"] != expected["blocks used"],
            ),
            Mistake(
                lambda costs, blocks: {max(costs, key=lambda name: costs[name][0]): blocks},
                "The dearest language changes as blocks are given out. Look again after each.",
            ),
            Mistake(
                _by_saving,
                "The dearest language could be cheaper. Give each block to whoever pays most with "
                "the blocks that it has so far. An equal split won't do, and nor will a block for "
                "whoever saves most, as in BPE.",
                when=lambda got, expected: got["highest cost"] > expected["highest cost"],
            ),
        ],
    ),
    Exercise(
        name="renyi_efficiency",
        solution=renyi_efficiency,
        cases=lambda: [
            (list("aabbc"), 3.0),  # even shares, or an alpha of 2, would make mistakes look alike
            (list("abcd"), 2.0),
            (list("aaab"), 2.0),
            (list("abracadabra"), 2.5),
            (["the", "cat", "and", "the", "dog", "and", "the", "bird"], 0.5),
        ],
        hints=[
            "`Counter(tokens)` gives each token's count. Divide by `len(tokens)` for its share p.",
            "V is `len(Counter(tokens))`. The top of the fraction is "
            "`math.log2(sum(p ** alpha for p in shares))`.",
        ],
        mistakes=[
            Mistake(
                lambda tokens, a: renyi_efficiency(tokens, a) * math.log2(len(set(tokens))),
                "That is the entropy, in bits. Divide it by the most that it could be, `log2(V)`.",
            ),
            Mistake(
                lambda tokens, a: (
                    renyi_efficiency(tokens, a) * math.log(len(set(tokens)), len(tokens))
                ),
                "V is the number of different tokens, not the length of the list.",
            ),
            Mistake(
                lambda tokens, a: -renyi_efficiency(tokens, a),
                "The sign is off: divide by `1 - alpha`, not by `alpha - 1`.",
            ),
            Mistake(
                _renyi_of(lambda counts, total, alpha: [n**alpha for n in counts]),
                "Those are counts, and the formula takes shares. Divide each by `len(tokens)`.",
            ),
            Mistake(
                _renyi_of(lambda counts, total, a: [(n / len(counts)) ** a for n in counts]),
                "The shares must add up to 1. Divide each count by `len(tokens)`, and not by V.",
            ),
            Mistake(
                _renyi_of(lambda counts, total, a: [n * (n / total) ** a for n in counts]),
                "The sum has one term for each different token, however often that occurs.",
            ),
            Mistake(
                _renyi_of(lambda counts, total, a: {(n / total) ** a for n in counts}),
                "Two tokens can have the same share, and a set keeps only one of them.",
            ),
            Mistake(
                _renyi_of(lambda counts, total, alpha: [(n / total) ** 2 for n in counts]),
                "The example squares the shares because its `alpha` is 2. Use `share ** alpha`.",
            ),
            Mistake(
                _renyi_of(lambda counts, total, alpha: [n / total * alpha for n in counts]),
                "Raise each share to the power `alpha`, with `**`.",
            ),
            Mistake(
                lambda tokens, a: renyi_efficiency(tokens, a) * math.log(2),
                "The top and the bottom have logarithms to different bases. Use `math.log2` twice.",
                when=lambda got, expected: any(
                    math.isclose(got, expected * math.log(2) ** power) for power in (1, -1)
                ),
            ),
            Mistake(
                lambda tokens, a: renyi_efficiency(tokens, a) * math.log2(len(set(tokens))) ** 2,
                "You multiplied by `log2(V)`. Put brackets round the whole bottom of the fraction.",
            ),
            Mistake(
                _shannon,
                "That is Shannon's entropy, which has no `alpha`. Follow the formula above.",
            ),
        ],
    ),
    Exercise(
        name="boundary_f1",
        solution=boundary_f1,
        cases=lambda: [
            ([["u", "n", "k", "i", "nd", "ness"]], [["un", "kind", "ness"]]),
            ([["play", "ing"]], [["play", "ing"]]),
            ([["un", "k", "indness"]], [["un", "kind", "ness"]]),
            ([["cat", "s"], ["r", "e", "p", "lay"]], [["cat", "s"], ["re", "play"]]),
            ([["학교", "에", "서"], ["দেশের"]], [["학교", "에서"], ["দেশ", "ের"]]),
            ([["cats"], ["d", "ogs"]], [["cat", "s"], ["dog", "s"]]),
            ([["c", "at"], ["dog", "s"]], [["cat"], ["dog", "s"]]),
            ([["cats"]], [["cat", "s"]]),
            ([["cat"]], [["cat"]]),
        ],
        hints=[
            "Turn each word into the set of its cuts: `['un', 'kind', 'ness']` gives `{2, 6}`.",
            "Keep three totals over all words: cuts made, cuts wanted, and cuts in both sets. "
            "If none is in both, return 0.",
        ],
        mistakes=[
            Mistake(
                _with_word_ends,
                "The end of a word is no cut: every tokenizer would get it right for nothing.",
            ),
            Mistake(
                _mean_of_words,
                "Add up the cuts over all the words first, and work out one F1 from the totals.",
            ),
            Mistake(_shared_pieces, "Compare the positions of the cuts, not the pieces."),
            Mistake(
                _scored_by(lambda p, r: 2 * p * r / (p + r)),
                "With no right cut there is nothing to divide by. Return 0 before you divide.",
            ),
            Mistake(
                _scored_by(lambda p, r: p), "That is the precision alone. F1 needs recall too."
            ),
            Mistake(
                _scored_by(lambda p, r: (p + r) / 2),
                "That is the plain mean of precision and recall. F1 is `2 * P * R / (P + R)`.",
            ),
            Mistake(
                _scored_by(lambda p, r: p * r / (p + r)), "That is half of F1: the 2 is missing."
            ),
            Mistake(
                _scored_by(lambda p, r: r),
                "Every boundary was found, but some cuts are wrong. F1 needs the precision too: "
                "the right cuts, divided by all the cuts made.",
            ),
            Mistake(
                _lengths_for_places,
                "A cut's position is the length of all the parts before it, and not of one part.",
            ),
            Mistake(
                lambda cut, gold: 2 * len(_cuts(cut) & _cuts(gold)) / sum(map(len, cut + gold)),
                "Divide by the numbers of cuts. A word of three parts has only two.",
            ),
            Mistake(
                _one_set_for_all,
                "Cuts in different words are different cuts, even at the same position. Compare "
                "them word by word.",
            ),
            Mistake(
                lambda cut, gold: boundary_f1(cut[-1:], gold[-1:]),
                "Only the last word has counted. Add each word to the totals, with `+=`.",
            ),
            Mistake(
                _cut_words_only,
                "A word that the tokenizer left whole still counts: its boundaries were missed.",
            ),
            Mistake(
                _whole_gold_skipped,
                "A word of one morpheme still counts: every cut in it is a wrong one.",
            ),
            Mistake(
                lambda cut, gold: 1.0 if cut == gold else boundary_f1(cut, gold),
                "No cut is right here, so F1 is 0, even though none was called for.",
            ),
        ],
    ),
]
