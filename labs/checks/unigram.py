"""The solutions of labs 05 and 05b: the Unigram model's algorithms, from scratch."""

import math
from random import Random


def log_probability(pieces: list[str], probs: dict[str, float]) -> float:
    """Return the natural logarithm of a segmentation's probability."""
    total = 0.0
    for piece in pieces:
        total += math.log(probs[piece])
    return total


def best_prefix_scores(text: str, scores: dict[str, float]) -> list[float]:
    """Return the score of the best segmentation of text[:i], for each i."""
    best = [0.0] + [-math.inf] * len(text)
    for end in range(1, len(text) + 1):
        for start in range(end):
            piece = text[start:end]
            if piece in scores:
                candidate = best[start] + scores[piece]
                if candidate > best[end]:
                    best[end] = candidate
    return best


def viterbi(text: str, scores: dict[str, float]) -> list[str]:
    """Return the segmentation whose scores have the highest sum."""
    best = [0.0] + [-math.inf] * len(text)  # best[i]: the best score of text[:i]
    back = [0] * (len(text) + 1)  # back[i]: where that segmentation's last piece starts
    for end in range(1, len(text) + 1):
        for start in range(end):
            piece = text[start:end]
            if piece in scores:
                candidate = best[start] + scores[piece]
                if candidate > best[end]:
                    best[end] = candidate
                    back[end] = start

    pieces = []
    end = len(text)
    while end > 0:
        start = back[end]
        pieces.append(text[start:end])
        end = start
    pieces.reverse()  # we met the last piece first
    return pieces


def prune(probs: dict[str, float], losses: dict[str, float], size: int) -> dict[str, float]:
    """Keep every character, and the costliest longer pieces up to `size` pieces in all."""
    kept = [piece for piece in probs if len(piece) == 1]
    longer = [piece for piece in probs if len(piece) > 1]
    longer.sort(key=lambda piece: losses[piece], reverse=True)  # the highest loss first
    for piece in longer:
        if len(kept) < size:
            kept.append(piece)
    total = sum(probs[piece] for piece in kept)
    return {piece: probs[piece] / total for piece in kept}


def forward_sums(word: str, probs: dict[str, float]) -> list[float]:
    """Return the total probability of word[:i], for each i."""
    alpha = [1.0] + [0.0] * len(word)
    for end in range(1, len(word) + 1):
        for start in range(end):
            piece = word[start:end]
            if piece in probs:
                alpha[end] += alpha[start] * probs[piece]
    return alpha


def backward_sums(word: str, probs: dict[str, float]) -> list[float]:
    """Return the total probability of word[i:], for each i."""
    beta = [0.0] * len(word) + [1.0]
    for start in reversed(range(len(word))):
        for end in range(start + 1, len(word) + 1):
            piece = word[start:end]
            if piece in probs:
                beta[start] += probs[piece] * beta[end]
    return beta


def expected_counts(word: str, probs: dict[str, float]) -> dict[str, float]:
    """Return how often each piece is used in the word, on average over its segmentations."""
    alpha = forward_sums(word, probs)
    beta = backward_sums(word, probs)
    whole_word = alpha[-1]
    counts: dict[str, float] = {}
    for start in range(len(word)):
        for end in range(start + 1, len(word) + 1):
            piece = word[start:end]
            if piece in probs:
                share = alpha[start] * probs[piece] * beta[end] / whole_word
                counts[piece] = counts.get(piece, 0.0) + share
    return counts


def sample_segmentation(word: str, probs: dict[str, float], rng: Random) -> list[str]:
    """Draw a segmentation in proportion to its probability, the last piece first."""
    alpha = forward_sums(word, probs)
    pieces = []
    end = len(word)
    while end > 0:
        starts = []
        weights = []
        for start in range(end):
            piece = word[start:end]
            if piece in probs:
                starts.append(start)
                weights.append(alpha[start] * probs[piece])
        chosen = rng.choices(starts, weights)[0]
        pieces.append(word[chosen:end])
        end = chosen
    pieces.reverse()  # we drew the last piece first
    return pieces
