"""Lab 14: extending a finished BPE, and the model that reads its ids."""

import math
from collections import Counter
from itertools import pairwise

from subwordlab.course.judge import Exercise, Mistake

from .symptoms import is_rounded


def moved_tokens(old_vocab: dict[str, int], new_vocab: dict[str, int]) -> set[str]:
    """Return the old tokens that have lost their id."""
    moved = set()
    for token, old_id in old_vocab.items():
        if new_vocab.get(token) != old_id:
            moved.add(token)
    return moved


def replay_merges(tokens: list[str], merges: list[tuple[str, str]]) -> list[str]:
    """Apply each merge in turn, from left to right, as in lab 04."""
    for left, right in merges:
        merged: list[str] = []
        for token in tokens:
            if merged and merged[-1] == left and token == right:
                merged[-1] = left + right
            else:
                merged.append(token)
        tokens = merged
    return tokens


def continue_bpe(
    words: dict[str, int], old_merges: list[tuple[str, str]], n: int
) -> list[tuple[str, str]]:
    """Learn up to `n` more merges, starting from where the old merges leave the words."""
    cuts = {}
    for word in words:
        cuts[word] = replay_merges(list(word), old_merges)

    new_merges = []
    for _ in range(n):
        pairs: Counter[tuple[str, str]] = Counter()
        for word, count in words.items():
            for pair in pairwise(cuts[word]):
                pairs[pair] += count
        if not pairs:
            break
        best, _count = pairs.most_common(1)[0]
        new_merges.append(best)
        for word in words:
            cuts[word] = replay_merges(cuts[word], [best])
    return new_merges


def unreachable_tokens(merges: list[tuple[str, str]]) -> set[str]:
    """Return the tokens that the merges name, but never arrive at."""
    unreachable = set()
    for left, right in merges:
        token = left + right
        if replay_merges(list(token), merges) != [token]:
            unreachable.add(token)
    return unreachable


def new_token_share(old_scores: list[float], new_scores: list[float]) -> float:
    """Return the probability that the softmax gives to the new tokens together."""
    highest = max(old_scores + new_scores)
    old_total = sum(math.exp(score - highest) for score in old_scores)
    new_total = sum(math.exp(score - highest) for score in new_scores)
    return new_total / (old_total + new_total)


Merges = list[tuple[str, str]]


def _first_counts(words: dict[str, int], old_merges: Merges) -> Counter[tuple[str, str]]:
    pairs: Counter[tuple[str, str]] = Counter()
    for word, count in words.items():
        for pair in pairwise(replay_merges(list(word), old_merges)):
            pairs[pair] += count
    return pairs


def _counting_once(words: dict[str, int], old_merges: Merges, n: int) -> Merges:
    return [pair for pair, _ in _first_counts(words, old_merges).most_common(n)]


def _comparing_spellings(words: dict[str, int], old_merges: Merges, n: int) -> Merges:
    tokens = map("".join, old_merges)
    return continue_bpe(words, [(t[:i], t[i:]) for t in tokens for i in range(1, len(t))], n)


def _past_the_end(words: dict[str, int], old_merges: Merges, n: int, error: Exception) -> Merges:
    merges = continue_bpe(words, old_merges, n)
    if len(merges) < n:
        raise error
    return merges


def _by_earlier_merges(merges: Merges) -> set[str]:
    unreachable = set()
    for rank, (left, right) in enumerate(merges):
        if replay_merges(list(left + right), merges[: rank + 1]) != [left + right]:
            unreachable.add(left + right)
    return unreachable


def _unshifted(old_scores: list[float], new_scores: list[float]) -> float:
    return sum(map(math.exp, new_scores)) / sum(map(math.exp, old_scores + new_scores))


def _shifted_apart(old_scores: list[float], new_scores: list[float]) -> float:
    old = [score - max(old_scores) for score in old_scores]
    return _unshifted(old, [score - max(new_scores) for score in new_scores])


_TOY_MERGES = [("a", "y"), ("l", "ay"), ("p", "lay")]

EXERCISES = [
    Exercise(
        name="continue_bpe",
        solution=continue_bpe,
        seconds=2,
        # No step of any case has a tie for the first place.
        cases=lambda: [
            ({"pay": 3}, _TOY_MERGES, 1),
            ({"강가": 2, "강둑": 1, "강물": 5, "강변": 3}, _TOY_MERGES, 1),
            ({"pal": 4, "pay": 3, "papaya": 2}, _TOY_MERGES, 2),
            ({"নদ": 1, "নদী": 3, "নদীর": 2}, _TOY_MERGES, 3),
            ({"plays": 2, "play": 9}, _TOY_MERGES, 1),
            ({"abc": 2}, [("b", "c"), ("a", "b")], 1),
            ({"abc": 2}, [("b", "c"), ("a", "b"), ("ab", "c")], 1),
            ({"ayay": 2}, _TOY_MERGES, 1),
            ({"하하하": 2, "하나": 3}, [], 3),
            ({"play": 5, "pay": 1}, _TOY_MERGES, 4),
            ({"pal": 4}, _TOY_MERGES, 0),
        ],
        hints=[
            "First cut every word: start from its characters, and apply each old merge in order.",
            "From there it is lab 04's loop. Up to `n` times: count the pairs, take the "
            "commonest, and merge it in every word.",
            "`pairs.most_common(1)[0][0]` is the commonest pair of a `Counter`. Leave the loop "
            "if `pairs` is empty, and return the new merges only.",
        ],
        mistakes=[
            Mistake(
                lambda words, old, n: continue_bpe(words, [], n),
                "The old merge of `a` with `y` has not been applied. Cut every word with all the "
                "old merges before you count.",
                when=lambda got, expected: (
                    expected == [("p", "ay")] and got in ([("p", "a")], [("a", "y")])
                ),
            ),
            Mistake(
                lambda words, old, n: old + continue_bpe(words, old, n),
                "Return the new merges only, without the old ones before them.",
            ),
            Mistake(
                lambda words, old, n: ["".join(pair) for pair in continue_bpe(words, old, n)],
                "Return the pairs, such as `('p', 'ay')`, and not the tokens that they make.",
            ),
            Mistake(
                lambda words, old, n: continue_bpe(dict.fromkeys(words, 1), old, n),
                "A word that occurs 5 times holds its pairs 5 times: add its count, not 1.",
            ),
            Mistake(
                _counting_once,
                "Each merge changes the pairs. Apply it to every word, and then count again.",
            ),
            Mistake(
                lambda words, old, n: continue_bpe(words, old, 1) * n,
                "The same pair wins every time. Merge it in every word, and keep the new cuts "
                "for the next round.",
            ),
            Mistake(
                lambda words, old, n: _past_the_end(words, old, n, ValueError("no pair is left")),
                "When every word is one token, `max` has no pair to choose from: stop early.",
            ),
            Mistake(
                lambda words, old, n: _past_the_end(words, old, n, IndexError("no pair is left")),
                "When every word is one token, the list of pairs is empty: stop early.",
            ),
            Mistake(
                lambda words, old, n: [max(_first_counts(words, old))],
                "That pair sorts last, but is not the commonest. Give `max` a key: `pairs.get`.",
            ),
            Mistake(
                lambda words, old, n: [_first_counts(words, old).most_common()[-1][0]],
                "That is the rarest pair. Merge the commonest.",
            ),
            Mistake(
                lambda words, old, n: _first_counts(words, old).most_common(n),
                "`most_common` gives each pair with its count. Keep the pair alone.",
                when=lambda got, expected: isinstance(got[0][1], int),
            ),
            Mistake(
                lambda words, old, n: continue_bpe(words, old[:1], n),
                "An old merge has been missed. Apply them all, in the order of the list, each to "
                "what the one before has left.",
            ),
            Mistake(
                lambda words, old, n: continue_bpe(words, sorted(old), n),
                "The old merges compete for the `b` here. Apply them in the order of the list.",
            ),
            Mistake(
                _comparing_spellings,
                "The merge `ab c` does not join `a bc`. Compare the two tokens, and not the text "
                "that they spell.",
            ),
            Mistake(
                lambda words, old, n: continue_bpe(words, old, n - len(old)),
                "You stop too soon. `n` counts the new merges alone, and a pair may be merged even "
                "if it occurs only once.",
                when=lambda got, expected: got == expected[: len(got)],
            ),
            Mistake(
                lambda words, old, n: continue_bpe(words, old, n + 1),
                "That is one merge too many. Stop at `n`.",
            ),
        ],
    ),
    Exercise(
        name="moved_tokens",
        solution=moved_tokens,
        cases=lambda: [
            ({"a": 0, "b": 1, "c": 2}, {"a": 0, "b": 2, "c": 1}),
            ({"a": 0, "b": 1}, {"a": 1, "b": 0}),
            ({"a": 0, "b": 1}, {"a": 0, "b": 1, "강": 2, "নদী": 3}),
            ({"a": 0, "b": 1, "ab": 2}, {"a": 0, "c": 1, "b": 2}),
            ({"the": 0, "강": 1, "নদী": 2}, {"নদী": 2, "강": 1, "river": 0}),
            ({"강": 0, "가": 1}, {"가": 1, "강": 0}),
            ({"강": 50_257}, {"강": int("50257")}),  # equal ids that are not one object
        ],
        hints=[
            "Loop over `old_vocab.items()`, and look each token up in the new vocabulary.",
            "`new_vocab.get(token)` gives `None` for a missing token, which differs from any id.",
        ],
        mistakes=[
            Mistake(
                lambda old, new: sorted(moved_tokens(old, new)),
                "The right tokens, but not in a set. Return `set(...)`.",
                when=lambda got, expected: set(got) == expected,
            ),
            Mistake(
                lambda old, new: old.keys() - new.keys(),
                "A token that is still there may have another id. Compare the ids too.",
            ),
            Mistake(
                lambda old, new: moved_tokens(new, old),
                "A token that only the new vocabulary has is no harm. Loop over the old one.",
            ),
            Mistake(
                lambda old, new: {token for token in old if new[token] != old[token]},
                "An old token may be missing from the new vocabulary. Look it up with `.get`.",
            ),
            Mistake(
                lambda old, new: moved_tokens(old, new) & new.keys(),
                "A token that is missing from the new vocabulary has lost its id too.",
            ),
            Mistake(
                lambda old, new: moved_tokens(old, new) | {key for key in old if not new.get(key)},
                "The id 0 counts as false, but that token is not missing. Compare the ids alone.",
            ),
            Mistake(
                lambda old, new: old.keys() - moved_tokens(old, new),
                "Those are the tokens that have kept their id. Return the others.",
            ),
            Mistake(
                lambda old, new: old.items() - new.items(),
                "Return the tokens alone, without their ids.",
                when=lambda got, expected: any(isinstance(item, int | tuple) for item in got),
            ),
            Mistake(
                lambda old, new: {token for token in old if new.get(token, 0) != old[token]},
                "0 is an id too, so it cannot mark a missing token. Plain `.get` gives `None`.",
            ),
            Mistake(
                lambda old, new: {token for token in old if new.get(token) is not old[token]},
                "Compare ids with `!=`. Two large numbers can be equal without being one object, "
                "which is what `is` asks.",
            ),
        ],
    ),
    Exercise(
        name="unreachable_tokens",
        solution=unreachable_tokens,
        seconds=2,
        cases=lambda: [
            ([("a", "y"), ("p", "a"), ("pa", "y")],),
            ([*_TOY_MERGES, ("p", "a"), ("p", "ay")],),
            ([("가", "의"), ("강", "가"), ("강가", "의"), ("강가의", "집")],),
            ([("দ", "ী"), ("ন", "দ"), ("নদ", "ী"), ("ন", "দী")],),
            ([("b", "c"), ("a", "b"), ("ab", "c")],),
            ([("z", "z"), ("z", "zz")],),
            ([("pa", "y")],),
            ([],),
        ],
        hints=[
            "For each merge, join its two halves. That is the token to try.",
            "Encode the token as if it were a word, with the whole list of merges. It is "
            "unreachable if more than one piece comes out.",
        ],
        mistakes=[
            Mistake(
                lambda merges: sorted(unreachable_tokens(merges)),
                "The right tokens, but not in a set. Return `set(...)`.",
                when=lambda got, expected: set(got) == expected,
            ),
            Mistake(
                lambda merges: set(map("".join, merges)) - unreachable_tokens(merges),
                "Those are the tokens that can be reached. Return the others.",
            ),
            Mistake(
                lambda merges: {pair for pair in merges if "".join(pair) == "pay"},
                "Return the tokens, such as `'pay'`, and not the pairs that were to make them.",
                when=lambda got, expected: any(isinstance(item, tuple) for item in got),
            ),
            Mistake(
                lambda merges: set(),
                "You find every token reachable, but `pay` comes out as `p` and `ay`, which is not "
                "one piece. Start from the token's single characters, not from its two halves, and "
                "apply the merges from the first on.",
            ),
            Mistake(
                _by_earlier_merges,
                "A later merge may reach the same token by another way. Replay the whole list.",
            ),
            Mistake(
                lambda merges: set(map("".join, merges)),
                "You find every token unreachable. Do you compare a tuple with a list, or with a "
                "string? It is enough to count the pieces.",
            ),
            Mistake(
                lambda merges: unreachable_tokens(sorted(merges)),
                "The merges compete for the `b` here. Apply them in the order of the list.",
            ),
            Mistake(
                lambda merges: unreachable_tokens(merges) & {"".join(merges[-1])},
                "More than one token is unreachable here. Try the token of every merge.",
            ),
        ],
    ),
    Exercise(
        name="new_token_share",
        solution=new_token_share,
        cases=lambda: [
            ([-50, -50, -50], [-50]),
            ([2, 1], [0.5, 0]),
            ([-50, -51], [0]),
            ([-50, -54], [-52, -52]),
            ([-900, -901], [-902]),
            ([-3, 1], [800, 799]),
            ([1, 722], [2]),
        ],
        hints=[
            "Add up `math.exp(score)` for the new scores, and divide by that sum for all scores.",
            "Take `highest = max(old_scores + new_scores)`, and use `math.exp(score - highest)` "
            "in both sums.",
        ],
        mistakes=[
            Mistake(
                lambda old, new: new_token_share(new, old),
                "That is the share of the old tokens. Return that of the new ones.",
            ),
            Mistake(
                lambda old, new: new_token_share(old, new) / new_token_share(new, old),
                "Divide by the total for all the tokens, the old and the new together.",
            ),
            Mistake(
                lambda old, new: sum(new) / sum(old + new),
                "Scores are not probabilities. Apply `math.exp` to each before you add them up.",
            ),
            Mistake(
                _shifted_apart,
                "Subtract the same number from both lists, or the gap between them is lost.",
            ),
            Mistake(
                _unshifted,
                "`math.exp(-900)` rounds to zero. Subtract the highest score from all of them, "
                "even if it is far below zero.",
            ),
            Mistake(
                lambda old, new: _unshifted(
                    [score - max(old) for score in old], [score - max(old) for score in new]
                ),
                "`math.exp` was given too high a number. Subtract the highest score, which may be "
                "a new token's: look for it in both lists.",
            ),
            Mistake(
                lambda old, new: _unshifted(
                    [score - max(new) for score in old], [score - max(new) for score in new]
                ),
                "The highest score is an old token's here. Use `max(old_scores + new_scores)`.",
            ),
            Mistake(
                lambda old, new: len(new) / len(old + new),
                "The tokens are not equally likely here. Each counts for `math.exp` of its score.",
            ),
            Mistake(
                lambda old, new: new_token_share(old, new) / len(new),
                "That is the mean for one new token. Return the total for them all.",
            ),
            Mistake(
                lambda old, new: new_token_share(old + new[:-1], new[-1:]),
                "That is the probability of the last new token alone. Add up those of them all.",
            ),
            Mistake(
                lambda old, new: [new_token_share(old, new)],
                "Return one number: the sum of the new tokens' probabilities.",
                when=lambda got, expected: isinstance(got, list),
            ),
            Mistake(
                lambda old, new: 100 * new_token_share(old, new),
                "Return a probability, between 0 and 1, and not a percentage.",
            ),
            Mistake(
                lambda old, new: round(new_token_share(old, new), 2),
                "Do not round the result.",
                when=is_rounded,
            ),
        ],
    ),
]
