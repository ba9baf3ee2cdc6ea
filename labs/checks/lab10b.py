"""Lab 10b: bits per byte. None of the exercises needs torch."""

import math

from subwordlab.course.judge import Exercise, Mistake


def loss_to_bits_per_byte(loss: float, tokens: int, text: str) -> float:
    """Return bits per UTF-8 byte, given the mean loss in nats over a text's tokens."""
    nats = loss * tokens
    bits = nats / math.log(2)
    return bits / len(text.encode("utf-8"))


def text_bits_per_byte(probabilities: list[list[float]], texts: list[str]) -> float:
    """Return bits per UTF-8 byte, given the probability of each token of each text."""
    bits = sum(-math.log2(p) for row in probabilities for p in row)
    return bits / sum(len(text.encode("utf-8")) for text in texts)


def _mean_of_ratios(probabilities: list[list[float]], texts: list[str]) -> float:
    each = [text_bits_per_byte([p], [text]) for p, text in zip(probabilities, texts, strict=True)]
    return sum(each) / len(each)


def add_k_probabilities(counts: dict[int, int], vocab_size: int, k: float) -> list[float]:
    """Return the probability of each id, after adding `k` to the count of every one."""
    total = sum(counts.values()) + k * vocab_size
    return [(counts.get(token, 0) + k) / total for token in range(vocab_size)]


def _over(counts: dict[int, int], vocab_size: int, k: float, added: float) -> list[float]:
    total = sum(counts.values()) + added
    return [(counts.get(token, 0) + k) / total for token in range(vocab_size)]


def _k_for_the_unseen_only(counts: dict[int, int], vocab_size: int, k: float) -> list[float]:
    filled = [counts.get(token, k) for token in range(vocab_size)]
    return [count / sum(filled) for count in filled]


EXERCISES = [
    Exercise(
        name="loss_to_bits_per_byte",
        solution=loss_to_bits_per_byte,
        cases=lambda: [
            (3 * math.log(2), 2, "green"),
            (math.log(2), 3, "tea"),
            (2.5, 4, "green tea"),
            (4.0, 2, "녹차"),
            (3.2, 5, "আমি চা খাই"),
            (0.0, 1, "a"),
        ],
        hints=[
            "Go in three steps: from the mean to the total, from nats to bits, and then per byte.",
            "The total is `loss * tokens`, and one bit is `math.log(2)` nats.",
            'The text has `len(text.encode("utf-8"))` bytes.',
        ],
        mistakes=[
            Mistake(
                lambda loss, tokens, text: loss_to_bits_per_byte(loss, 1, text),
                "The loss is a mean over the tokens. Multiply by their number to get the total.",
            ),
            Mistake(
                lambda loss, tokens, text: loss_to_bits_per_byte(loss, tokens, text) * math.log(2),
                "Those are nats per byte. Divide by `math.log(2)` to get bits.",
            ),
            Mistake(
                lambda loss, tokens, text: loss * tokens * math.log(2) / len(text.encode()),
                "A bit is less than a nat, so there are more bits than nats: divide by "
                "`math.log(2)`, and do not multiply.",
            ),
            Mistake(
                lambda loss, tokens, text: loss * tokens / 0.69 / len(text.encode()),
                "Very close. Use `math.log(2)` itself, and round nothing.",
                when=lambda got, expected: math.isclose(got, expected, rel_tol=0.01),
            ),
            Mistake(
                lambda loss, tokens, text: loss / math.log(2),
                "That is bits per token. Find all the bits, and divide by the text's bytes.",
            ),
            Mistake(
                lambda loss, tokens, text: loss_to_bits_per_byte(loss, tokens, "x" * len(text)),
                "`len(text)` counts characters. A Korean or Bengali one has three bytes.",
            ),
            Mistake(
                lambda loss, tokens, text: loss_to_bits_per_byte(loss / tokens, 1, text),
                "The loss has been divided by the tokens already. Multiply by them, to undo that.",
            ),
            Mistake(
                lambda loss, tokens, text: loss / len(text.encode()),
                "Two steps are missing. The loss is for one token, and it is in nats.",
            ),
            Mistake(
                lambda loss, tokens, text: loss * tokens / math.log(2),
                "Those are all the bits. Now divide them by the text's bytes.",
            ),
            Mistake(
                lambda loss, tokens, text: loss_to_bits_per_byte(loss, tokens, text) / 8,
                "The result is eight times too small. Divide by the number of bytes in the text, "
                "and not by the bits that store them.",
            ),
            Mistake(
                lambda loss, tokens, text: math.log2(loss) * tokens / len(text.encode()),
                "The loss is a logarithm already. Only its unit must change: divide by "
                "`math.log(2)`.",
            ),
            Mistake(
                lambda loss, tokens, text: 1 / loss_to_bits_per_byte(loss, tokens, text),
                "Those are bytes per bit. Divide the bits by the bytes.",
            ),
            Mistake(
                lambda loss, tokens, text: loss_to_bits_per_byte(loss, tokens, text) // 1,
                "The fraction is lost. Divide with `/`, and round nothing.",
            ),
        ],
    ),
    Exercise(
        name="text_bits_per_byte",
        solution=text_bits_per_byte,
        cases=lambda: [
            ([[0.5, 0.125]], ["green"]),
            ([[0.125, 0.125]], ["차"]),
            ([[0.25], [0.5, 0.0625]], ["a", "bowl"]),
            ([[0.5], [0.01, 0.2, 0.3]], ["a", "আমি চা খাই"]),
            ([[0.001] * 200], ["la" * 300]),
        ],
        hints=[
            "A token of probability p costs `-math.log2(p)` bits. Add up the costs.",
            'Divide once, by the sum of `len(text.encode("utf-8"))` over the texts.',
        ],
        mistakes=[
            Mistake(
                lambda rows, texts: text_bits_per_byte(rows, texts) * math.log(2),
                "Those are nats. Bits need the logarithm to base 2.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte(rows, ["x" * len(t) for t in texts]),
                "`len(text)` counts characters. A Korean or Bengali one has three bytes.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte(rows, ["x" * len(row) for row in rows]),
                "That is bits per token. Divide by the bytes of the texts.",
            ),
            Mistake(
                lambda rows, texts: -text_bits_per_byte(rows, texts),
                "The logarithm of a probability is negative. The cost is `-math.log2(p)`.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte([[math.prod(row)] for row in rows], texts),
                "The product of so many probabilities is too small for a float, and becomes 0. "
                "Take the cost of each token, and add up the costs.",
            ),
            Mistake(
                _mean_of_ratios,
                "A mean of ratios lets a short text count as much as a long one. "
                "Divide all the bits by all the bytes.",
            ),
            Mistake(
                lambda rows, texts: _mean_of_ratios(rows, texts) * len(texts),
                "You add up each text's own figure. Add up the bits and the bytes, and divide "
                "once.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte(rows, ["x"]),
                "Those are all the bits. Now divide them by the bytes of the texts.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte([[sum(row)] for row in rows], texts),
                "It is the costs that add up, and not the probabilities. Take `-math.log2(p)` of "
                "each token.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte(
                    [[p**p for p in row] for row in rows], texts
                ),
                "Do not multiply a cost by `p`. Each of these tokens really came, so each is paid "
                "for in full.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte(rows, [" ".join(texts)]),
                "You count a byte between the texts. Count only the texts' own bytes.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte(rows[:1], texts[:1]),
                "Only the first text is counted. Is the `return` inside your loop?",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte(rows[-1:], texts[-1:]),
                "Only the last text is counted. Start the totals before the loop, and add to them.",
            ),
            Mistake(
                lambda rows, texts: text_bits_per_byte([row[1:] for row in rows], texts),
                "The first probability is left out. No start token is listed here, so all count.",
            ),
        ],
    ),
    Exercise(
        name="add_k_probabilities",
        solution=add_k_probabilities,
        cases=lambda: [
            ({0: 3, 1: 1}, 2, 1),
            ({0: 3, 1: 1}, 4, 1),
            ({2: 5, 0: 1}, 3, 0.5),
            ({}, 4, 1),
            ({0xEC: 2, 0xE0: 1}, 256, 0.01),  # the first bytes of 차 and of চ
        ],
        hints=[
            "Loop over `range(vocab_size)`. `counts.get(token, 0)` is 0 for an id never seen.",
            "The probabilities must add up to 1, so divide by the sum of the new counts: the old "
            "total, and `k` for each of the `vocab_size` ids.",
        ],
        mistakes=[
            Mistake(
                lambda counts, size, k: _over(counts, size, k, added=0),
                "Those add up to more than 1. The total grows too, by all that you added.",
            ),
            Mistake(
                lambda counts, size, k: _over(counts, size, k, added=k * len(counts)),
                "The ids that were never seen get `k` too, so the total grows by `k * vocab_size`.",
            ),
            Mistake(
                lambda counts, size, k: _over(counts, size, k, added=size),
                "Each id gets `k`, and not 1, so the total grows by `k * vocab_size`.",
            ),
            Mistake(
                lambda counts, size, k: add_k_probabilities(
                    {token: counts[token] for token in range(size)}, size, k
                ),
                "An id that was never seen is not in `counts`. `counts.get(token, 0)` gives it 0.",
            ),
            Mistake(
                lambda counts, size, k: add_k_probabilities(counts, size, 1),
                "Add `k`, which need not be 1.",
            ),
            Mistake(
                lambda counts, size, k: dict(enumerate(add_k_probabilities(counts, size, k))),
                "Return a list, with the probability of id 0 first, and not a dict.",
                when=lambda got, _: isinstance(got, dict),
            ),
            Mistake(
                lambda counts, size, k: add_k_probabilities(counts, size, k)[: len(counts)],
                "The list needs one entry for each id, seen or not. Loop over `range(vocab_size)`.",
                when=lambda got, expected: isinstance(got, list) and len(got) != len(expected),
            ),
            Mistake(
                lambda counts, size, k: [counts.get(token, 0) + k for token in range(size)],
                "Those are the new counts. Divide each by their total.",
            ),
            Mistake(
                _k_for_the_unseen_only,
                "Every id gets `k` more, and that includes those that were seen.",
            ),
            Mistake(
                lambda counts, size, k: add_k_probabilities(
                    dict(enumerate(counts.values())), size, k
                ),
                "The numbers are right, but not their places. The probability of id `i` goes at "
                "index `i`, whatever the order of `counts`.",
            ),
            Mistake(
                lambda counts, size, k: _over(counts, size, k, added=k),
                "Those do not add up to 1. Divide by the sum of the new counts, which is "
                "`sum(counts.values()) + k * vocab_size`.",
                when=lambda got, _: not math.isclose(sum(got), 1, rel_tol=1e-6),
            ),
        ],
    ),
]
