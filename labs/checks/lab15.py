"""Lab 15: parity-aware BPE, and models that read bytes."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from subwordlab.course.judge import Exercise, Mistake

from .symptoms import is_rounded

Pair = tuple[str, str]
Splits = dict[tuple[str, ...], int]
Texts = dict[str, dict[str, int]]


def spell(words: dict[str, int]) -> dict[tuple[str, ...], int]:
    """Make each word a tuple of single characters."""
    return {tuple(word): count for word, count in words.items()}


def pair_counts(splits: dict[tuple[str, ...], int]) -> Counter[tuple[str, str]]:
    """Count each pair of neighbouring tokens."""
    pairs: Counter[tuple[str, str]] = Counter()
    for tokens, count in splits.items():
        for pair in pairwise(tokens):
            pairs[pair] += count
    return pairs


def apply_merge(
    splits: dict[tuple[str, ...], int], pair: tuple[str, str]
) -> dict[tuple[str, ...], int]:
    """Return new splits, with the pair joined in every word."""
    merged = {}
    for tokens, count in splits.items():
        joined: list[str] = []
        for token in tokens:
            if joined and (joined[-1], token) == pair:
                joined[-1] += token
            else:
                joined.append(token)
        merged[tuple(joined)] = count
    return merged


def train_parity_bpe(
    training: dict[str, dict[str, int]], steering: dict[str, dict[str, int]], n: int
) -> list[tuple[str, str]]:
    """Learn `n` merges. The language that pays most for the steering text chooses each one."""
    training_splits = {language: spell(words) for language, words in training.items()}
    steering_splits = {language: spell(words) for language, words in steering.items()}
    merges = []
    for _ in range(n):
        costs = {}
        for language, splits in steering_splits.items():
            costs[language] = sum(len(tokens) * count for tokens, count in splits.items())
        worst_served = max(costs, key=lambda language: costs[language])

        pairs = pair_counts(training_splits[worst_served])
        best = max(pairs, key=lambda pair: (pairs[pair], pair))
        merges.append(best)

        for language in training:
            training_splits[language] = apply_merge(training_splits[language], best)
            steering_splits[language] = apply_merge(steering_splits[language], best)
    return merges


def _library_merges(training: Texts, steering: Texts, n: int) -> list[Pair]:
    """Ask the library. Before tokenizers 0.23.2 it has no such trainer, so ask the solution."""
    import json

    from tokenizers import Tokenizer, models, trainers

    if not hasattr(trainers, "ParityBpeTrainer"):
        return train_parity_bpe(training, steering, n)
    tokenizer = Tokenizer(models.BPE())
    trainers.ParityBpeTrainer(num_merges=n, show_progress=False).train_from_iterator(
        tokenizer,
        train_iterators=[Counter(words).elements() for words in training.values()],
        dev_iterators=[Counter(words).elements() for words in steering.values()],
    )
    return [(left, right) for left, right in json.loads(tokenizer.to_str())["model"]["merges"]]


def _cost(splits: Splits, slip: str) -> int:
    if slip == "cost in words":
        return sum(splits.values())
    if slip == "cost in pairs":
        return pair_counts(splits).total()
    return sum(len(tokens) * count for tokens, count in splits.items())


def _train_with_a_slip(slip: str, training: Texts, steering: Texts, n: int) -> list[Pair]:
    """Train as the solution does, but for the one step that `slip` names."""
    taught = {language: spell(words) for language, words in training.items()}
    steered = {language: spell(words) for language, words in steering.items()}
    merges: list[Pair] = []
    for _ in range(n):
        measured = taught if slip == "cost of training" else steered
        if slip == "words count once":
            measured = {language: dict.fromkeys(steered[language], 1) for language in steered}
        costs = {language: _cost(splits, slip) for language, splits in measured.items()}
        order = {"last of equals": list(costs)[::-1], "equals by name": sorted(costs)}
        choose = min if slip == "cheapest" else max
        chooser = choose(order.get(slip, costs), key=costs.__getitem__)
        if slip == "by name":
            chooser = max(costs)
        pairs = pair_counts((steered if slip == "pairs of steering" else taught)[chooser])
        if slip == "pairs of all":
            pairs = sum(map(pair_counts, taught.values()), Counter())
        tied = [pair for pair in pairs if pairs[pair] == max(pairs.values())]
        best = {"first of equals": tied[0], "pairs uncounted": max(pairs)}.get(slip, max(tied))
        merges.append(best)
        for language in [chooser] if slip == "chooser only" else training:
            waits = language != chooser
            if slip != "training unmerged" and not (waits and slip == "chooser's training"):
                taught[language] = apply_merge(taught[language], merges[-1])
            if slip != "steering unmerged" and not (waits and slip == "chooser's steering"):
                steered[language] = apply_merge(steered[language], merges[-1])
    return merges


_SLIPS = {
    "cheapest": "The language with the *highest* cost chooses: it is the one that is served worst.",
    "cost of training": "A language's cost is the length of its steering text. The training texts "
    "differ in size, so their lengths say nothing about fairness.",
    "pairs of all": "Count the pairs in the chosen language's training text alone. Counting them "
    "in all the languages is plain BPE.",
    "pairs of steering": "The steering text only says whose turn it is. Count the pairs in that "
    "language's training text.",
    "words count once": "A steering word that occurs 3 times costs its tokens 3 times: add up "
    "`len(tokens) * count`.",
    "first of equals": "Two pairs tie here. Take the one that sorts last: use `max`, with the key "
    "`(pairs[pair], pair)`.",
    "steering unmerged": "The costs never fall, so one language keeps the turn. Apply each merge "
    "to the steering texts too, and count their tokens afresh in each round.",
    "chooser only": "There is one vocabulary for all. Apply each merge to every language's texts, "
    "and not only to those of the language that chose it.",
    "chooser's steering": "A merge shortens every steering text that holds its pair. Apply it to "
    "those of the other languages too.",
    "chooser's training": "A merge changes the pairs of every language. Apply it to the other "
    "languages' training texts too.",
    "training unmerged": "The same pair wins again. Apply each merge to the training texts, and "
    "keep the new splits that `apply_merge` returns.",
    "by name": "English has the higher cost here. `max(costs)` compares the languages' names, so "
    "give it `key=costs.get`.",
    "cost in words": "Both steering texts have one word, but one has more tokens. A word costs "
    "`len(tokens) * count`.",
    "cost in pairs": "Add up the tokens of all the steering words. A word of one token has no "
    "pair, but still costs one.",
    "last of equals": "The costs are level here, so the language that is listed first chooses.",
    "equals by name": "Of equal costs, the language that is listed first wins, whatever its name.",
    "pairs uncounted": "That is not the most frequent pair. Use `max`, with the key "
    "`(pairs[pair], pair)`.",
}


def _words_in_bytes(sentences: list[str]) -> dict[str, int]:
    """Count words, with each byte spelt as the one character that stands for it."""
    from tokenizers import pre_tokenizers

    spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    words = Counter(word for sentence in sentences for word in sentence.split())
    return {spelling.pre_tokenize_str(word)[0][0]: count for word, count in words.items()}


def _parity_cases() -> Iterator[tuple[Any, ...]]:
    from subwordlab.reading.named import starter_sentences

    # Each case before the toy is the first to show one slip, so that its remark is sure.
    yield {"en": {"up": 2}, "es": {"no": 9}}, {"en": {"up": 1}, "es": {"nono": 2}}, 1
    yield {"en": {"up": 9}, "es": {"no": 2}}, {"en": {"upup": 2}, "es": {"no": 1}}, 1
    yield {"en": {"up": 2}, "es": {"no": 9}}, {"en": {"up": 1}, "es": {"nono": 1}}, 1
    yield {"en": {"go": 3}, "es": {"ir": 2, "ya": 2}}, {"en": {"gogo": 1}, "es": {"ir": 1}}, 1
    yield {"en": {"up": 9}, "es": {"no": 2}}, {"en": {"up": 1}, "es": {"nono": 1}}, 1
    yield {"en": {"up": 9, "to": 1}, "es": {"no": 9}}, {"en": {"to": 1}, "es": {"y": 1}}, 1
    yield {"en": {"up": 2}, "es": {"no": 2}}, {"en": {"up": 3}, "es": {"nono": 1}}, 1
    yield {"en": {"up": 2}, "es": {"no": 2}}, {"en": {"up": 1}, "es": {"no": 1}}, 1
    yield {"es": {"no": 2}, "en": {"up": 2}}, {"es": {"no": 1}, "en": {"up": 1}}, 1
    yield {"en": {"up": 2}, "es": {"no": 2}}, {"en": {"up": 1, "a": 3}, "es": {"nono": 1}}, 1
    yield {"en": {"be": 3, "to": 1}, "es": {"no": 2}}, {"en": {"to": 2}, "es": {"no": 1}}, 1
    yield {"en": {"be": 2, "to": 2}, "es": {"no": 2}}, {"en": {"to": 1}, "es": {"no": 1}}, 1
    yield {"en": {"ups": 2}, "es": {"no": 1}}, {"en": {"ups": 3}, "es": {"no": 1}}, 2
    yield {"en": {"up": 9}, "es": {"no": 2, "si": 1}}, {"en": {"ups": 1}, "es": {"nono": 1}}, 2
    yield {"en": {"at": 3, "in": 1}, "es": {"ata": 2}}, {"en": {"cat": 1}, "es": {"ata": 1}}, 2
    yield (
        {"en": {"an": 5, "and": 1, "at": 1}, "es": {"no": 1}},
        {"en": {"at": 3}, "es": {"y": 1}},
        2,
    )
    toy = {"en": {"cat": 20, "cats": 10, "hat": 8}, "es": {"gato": 2, "pato": 1, "rata": 1}}
    yield toy, {"en": {"cats": 1}, "es": {"gatos": 1}}, 4
    rivers = {
        "en": {"river": 9, "rivers": 4},
        "ko": {"강가에서": 2, "강가": 1},
        "bn": {"নদীর": 2, "নদীতে": 1},
    }
    yield rivers, {"en": {"river": 1}, "ko": {"강가에서": 1}, "bn": {"নদীতে": 1}}, 7

    starter = starter_sentences(split="train")
    ends = {"en": 230, "ko": 70, "bn": 70}
    training = {
        language: _words_in_bytes(starter[language][30:end]) for language, end in ends.items()
    }
    steering = {language: _words_in_bytes(starter[language][:30]) for language in ends}
    yield training, steering, 200


def byt5_encode(text: str) -> list[int]:
    """Return ByT5's ids: each UTF-8 byte plus 3, and then 1 for the end of the text."""
    ids = []
    for byte in text.encode("utf-8"):
        ids.append(byte + 3)
    ids.append(1)
    return ids


def cost_gini(costs: list[int]) -> float:
    """Return the Gini coefficient: 0 if all the costs are equal, and more as they spread."""
    gaps = 0
    for one in costs:
        for other in costs:
            gaps += abs(one - other)
    return gaps / (2 * len(costs) * sum(costs))


def entropy_patches(data: bytes, entropies: list[float], threshold: float) -> list[bytes]:
    """Start a patch at the first byte, and at each byte whose entropy is above the threshold."""
    patches: list[bytes] = []
    for position in range(len(data)):
        byte = data[position : position + 1]
        if position == 0 or entropies[position] > threshold:
            patches.append(byte)
        else:
            patches[-1] += byte
    return patches


def _patches_with_an_empty_start(data: bytes, entropies: list[float], limit: float) -> list[bytes]:
    patches = entropy_patches(data, entropies, limit)
    return [b"", *patches] if data and entropies[0] > limit else patches


def _patches_by_adding_numbers(data: bytes, entropies: list[float], limit: float) -> list[bytes]:
    raise TypeError("can't concat int to bytes")


def _patches_with_no_start(data: bytes, entropies: list[float], limit: float) -> list[bytes]:
    if data and entropies[0] <= limit:
        raise IndexError("list index out of range")
    return entropy_patches(data, entropies, limit)


def _patches_of_zeros(data: bytes, entropies: list[float], limit: float) -> list[bytes]:
    return [bytes(sum(patch)) for patch in entropy_patches(data, entropies, limit)]


EXERCISES = [
    Exercise(
        name="train_parity_bpe",
        solution=train_parity_bpe,
        cases=_parity_cases,
        reference=_library_merges,
        seconds=20,
        too_slow="Keep the splits from one round to the next, and count the pairs once a round.",
        hints=[
            "Before the loop, make two dicts from each language to its splits, with `spell`: one "
            "for the training texts and one for the steering texts.",
            "In each round, make a dict of costs. A language's cost is the sum of "
            "`len(tokens) * count` over its steering splits. `max(costs, key=costs.get)` is the "
            "worst-served language, and the first of equals.",
            "Give that language's training splits to `pair_counts`, and choose the pair. Then loop "
            "over all the languages, and replace both of their splits with what `apply_merge` "
            "returns.",
        ],
        mistakes=[
            *(Mistake(partial(_train_with_a_slip, slip), why) for slip, why in _SLIPS.items()),
            Mistake(
                lambda *given: ["".join(pair) for pair in train_parity_bpe(*given)],
                "Return the pairs, such as `('n', 'o')`, and not the tokens that they make.",
            ),
            Mistake(
                lambda training, steering, n: train_parity_bpe(training, steering, 1),
                "There should be `n` merges. Go round `n` times, and return after the loop.",
                when=lambda got, expected: isinstance(got, list) and len(got) != len(expected),
            ),
        ],
    ),
    Exercise(
        name="cost_gini",
        solution=cost_gini,
        seconds=2,
        cases=lambda: [
            ([10, 30],),
            ([7, 7, 7],),
            ([500],),
            ([4000, 4000, 6000],),
            ([10_191, 12_032, 27_310],),
            ([0, 0, 12, 0],),
        ],
        hints=[
            "Use two loops over `costs`, one inside the other, and add up `abs(one - other)`.",
            "Divide that sum by `2 * len(costs) * sum(costs)`.",
        ],
        mistakes=[
            Mistake(
                lambda costs: cost_gini(costs) / 2,
                "This is half the right value. Take each pair in both orders, and divide by "
                "`2 * len(costs) * sum(costs)`.",
            ),
            Mistake(
                lambda costs: cost_gini(costs) * 2,
                "This is twice the right value. Is the 2, or `len(costs)`, missing from the "
                "divisor?",
            ),
            Mistake(
                lambda costs: cost_gini(costs) * (len(costs) * sum(costs)) ** 2,
                "`gaps / 2 * n * total` divides by the 2 alone. Put the divisor in parentheses.",
            ),
            Mistake(
                lambda costs: 0.0,
                "The result is 0, though the costs differ. Take `abs` of each gap, or they cancel "
                "out, and divide with `/`, not `//`.",
            ),
            Mistake(
                lambda costs: sum(abs(a - b) for a, b in pairwise(costs)) / len(costs) / sum(costs),
                "Some gaps are missing. Take every language with every other, even if they are not "
                "neighbours, or if their cost occurs twice.",
            ),
            Mistake(
                lambda costs: cost_gini(costs) * len(costs) / 2,
                "There are not always two languages. Divide by `len(costs)`.",
            ),
            Mistake(
                lambda costs: round(cost_gini(costs), 2),
                "Do not round the result.",
                when=is_rounded,
            ),
        ],
    ),
    Exercise(
        name="byt5_encode",
        solution=byt5_encode,
        seconds=2,
        cases=lambda: [
            ("Hi",),
            ("a cat\n",),
            ("",),
            ("café",),
            ("강",),
            ("নদী",),
            (" 🙂 ",),
            ("e\u0301",),
        ],
        hints=[
            '`text.encode("utf-8")` gives the bytes, and a loop over bytes gives numbers.',
            "Make a list of each of those numbers plus 3, and put 1 at its end.",
        ],
        mistakes=[
            Mistake(
                lambda text: [*text.encode(), 1],
                "Ids 0, 1 and 2 are taken by special tokens, so add 3 to each byte.",
            ),
            Mistake(lambda text: byt5_encode(text)[:-1], "End the list with 1, the end of text."),
            Mistake(
                lambda text: [*byt5_encode(text)[:-1], 4],
                "The end of text is the id 1 itself, with nothing added to it.",
                when=lambda got, expected: got[:-1] == expected[:-1] and len(got) == len(expected),
            ),
            Mistake(
                lambda text: [*(ord(character) + 3 for character in text), 1],
                "`ord` gives a code point, which is the same as the byte only in ASCII. Loop over "
                '`text.encode("utf-8")`.',
            ),
            Mistake(
                lambda text: [character + 3 for character in text],
                "Is a character being used as a number? A loop over a string gives characters, and "
                'a loop over `text.encode("utf-8")` gives numbers.',
            ),
            Mistake(
                lambda text: [*(character.encode()[0] + 3 for character in text), 1],
                "A character can have several bytes, and each gets an id.",
            ),
            Mistake(
                lambda text: [1, *byt5_encode(text)],
                "The 1 comes just once, after all the bytes.",
                when=lambda got, expected: 1 in got[:-1],
            ),
            Mistake(
                lambda text: [*(byte + 2 for byte in text.encode()), 1],
                "There are three special ids, 0, 1 and 2, so byte 0 has the id 3.",
            ),
            Mistake(
                lambda text: byt5_encode(text.strip()),
                "White space has bytes too. Do not strip it.",
            ),
        ],
    ),
    Exercise(
        name="entropy_patches",
        solution=entropy_patches,
        seconds=2,
        cases=lambda: [
            (b"a cat", [4.0, 1.0, 5.0, 2.0, 1.0], 3.0),
            (b"ate", [0.5, 1.0, 4.0], 3.0),
            (b"cat", [4.0, 3.0, 1.0], 3.0),
            (b"xyz", [8.0, 8.0, 8.0], 3.0),
            (b"", [], 3.0),
            ("강가".encode(), [2.0, 2.5, 1.0, 3.5, 0.5, 1.0], 2.2),
            ("নদী".encode(), [1.0, 0.0, 4.5, 0.5, 1.0, 4.0, 0.5, 1.0, 2.0], 3.0),
        ],
        hints=[
            "Walk along the positions with a list of patches. Each byte either starts a new "
            "patch, or is added to the last one.",
            "`data[i]` is a number, but `data[i : i + 1]` is bytes, which you can append to the "
            "list or add to `patches[-1]`.",
        ],
        mistakes=[
            Mistake(
                lambda data, entropies, limit: entropy_patches(data, [0.0, *entropies], limit),
                "A byte that is hard to guess starts a patch. You let it end one.",
            ),
            Mistake(
                lambda *given: entropy_patches(*given)[:-1],
                "The last patch is lost. Add what is left when the loop ends.",
            ),
            Mistake(
                _patches_with_an_empty_start,
                "No patch may be empty. The first byte starts one patch, whatever its entropy.",
            ),
            Mistake(
                lambda data, entropies, limit: entropy_patches(data, entropies, limit - 1e-9),
                "An entropy that equals the threshold is not above it: use `>`.",
            ),
            Mistake(
                lambda *given: [list(patch) for patch in entropy_patches(*given)],
                "Each patch should be bytes. `bytes(numbers)` makes them from a list of numbers.",
            ),
            Mistake(
                _patches_by_adding_numbers,
                "Is a number being used as bytes? `data[i]` is a number, and `data[i : i + 1]` "
                "is bytes.",
            ),
            Mistake(
                _patches_of_zeros,
                "`bytes(97)` makes 97 zero bytes. For the one byte 97, write `bytes([97])`.",
            ),
            Mistake(
                lambda *given: entropy_patches(*given) or [b""],
                "Empty data has no patches. Add the last patch only if it holds something.",
            ),
            Mistake(
                lambda data, entropies, limit: entropy_patches(
                    data, [-one for one in entropies], -limit
                ),
                "You cut at the bytes that are easy to guess. Cut at those above the threshold.",
            ),
            Mistake(
                lambda data, entropies, limit: entropy_patches(data, entropies, 3),
                "Use `threshold`: it is not always 3.",
            ),
            Mistake(
                lambda *given: [patch.decode() for patch in entropy_patches(*given)],
                "Keep each patch as bytes. It may end in the middle of a character.",
                when=lambda got, expected: isinstance(got, list) and isinstance(got[0], str),
            ),
            Mistake(
                lambda *given: entropy_patches(*given)[1:],
                "Your patches do not spell the data. Each byte belongs to exactly one patch, and "
                "the first byte starts one, whatever its entropy.",
                when=lambda got, expected: b"".join(got) != b"".join(expected),
            ),
            Mistake(
                _patches_with_no_start,
                "Here the first byte is easy to guess, and there is no patch yet to add it to. It "
                "starts one, whatever its entropy.",
            ),
        ],
    ),
]
