"""The solutions of lab 04: byte-pair encoding from scratch, and WordPiece's encoder."""

import heapq
from collections import Counter, defaultdict
from itertools import pairwise


def count_pairs(splits: dict[tuple[str, ...], int]) -> Counter[tuple[str, str]]:
    """Count each pair of neighbouring tokens, over all uses of all words."""
    pairs: Counter[tuple[str, str]] = Counter()
    for tokens, count in splits.items():
        for pair in pairwise(tokens):
            pairs[pair] += count
    return pairs


def merge_pair(tokens: tuple[str, ...], pair: tuple[str, str]) -> tuple[str, ...]:
    """Join each occurrence of the pair, from left to right."""
    if pair[0] not in tokens:  # most words: a quick way out
        return tuple(tokens)
    merged, i = [], 0
    while i < len(tokens):
        if tuple(tokens[i : i + 2]) == pair:
            merged.append(pair[0] + pair[1])
            i += 2
        else:
            merged.append(tokens[i])
            i += 1
    return tuple(merged)


def bpe_encode(word: str, merges: list[tuple[str, str]]) -> list[str]:
    """Cut a word into tokens by replaying the merges in the order they were learnt."""
    tokens = tuple(word)
    for pair in merges:
        tokens = merge_pair(tokens, pair)
    return list(tokens)


def train_bpe(words: dict[str, int], n: int) -> list[tuple[str, str]]:
    """Learn up to `n` merges. Of equally frequent pairs, the one with the lowest ids wins."""
    ids = {character: i for i, character in enumerate(sorted(set("".join(words))))}
    splits = {tuple(word): count for word, count in words.items()}
    merges: list[tuple[str, str]] = []
    while len(merges) < n and (pairs := count_pairs(splits)):
        best = min(pairs, key=lambda pair: (-pairs[pair], ids[pair[0]], ids[pair[1]]))
        merges.append(best)
        ids[best[0] + best[1]] = len(ids)
        splits = {merge_pair(tokens, best): count for tokens, count in splits.items()}
    return merges


def train_bpe_fast(words: dict[str, int], n: int) -> list[tuple[str, str]]:
    """Learn the same merges, but count once and then visit only the words that change."""
    ids = {character: i for i, character in enumerate(sorted(set("".join(words))))}
    splits = {word: tuple(word) for word in words}
    pairs = count_pairs({splits[word]: count for word, count in words.items()})
    homes = defaultdict(set)  # the words in which each pair has been seen
    for word, tokens in splits.items():
        for pair in pairwise(tokens):
            homes[pair].add(word)

    def entry(pair: tuple[str, str]) -> tuple[int, int, int, tuple[str, str]]:
        return -pairs[pair], ids[pair[0]], ids[pair[1]], pair

    heap = sorted(map(entry, pairs))  # a sorted list is a heap
    merges: list[tuple[str, str]] = []
    while heap and len(merges) < n:
        minus_count, _, _, best = heapq.heappop(heap)
        if -minus_count != pairs[best]:
            continue  # out of date: the count has changed since
        merges.append(best)
        ids[best[0] + best[1]] = len(ids)
        changes: Counter[tuple[str, str]] = Counter()
        for word in homes.pop(best):
            for pair in pairwise(splits[word]):
                changes[pair] -= words[word]
            splits[word] = merge_pair(splits[word], best)
            for pair in pairwise(splits[word]):
                changes[pair] += words[word]
                homes[pair].add(word)
        for pair, change in changes.items():
            pairs[pair] += change
            if change and pairs[pair]:
                heapq.heappush(heap, entry(pair))
    return merges


def wordpiece_encode(word: str, vocab: set[str]) -> list[str]:
    """Take the longest token that fits, again and again. At a dead end, give up the word."""
    tokens, start = [], 0
    while start < len(word):
        prefix = "##" if start else ""
        ends = [end for end in range(start + 1, len(word) + 1) if prefix + word[start:end] in vocab]
        if not ends:
            return ["[UNK]"]
        tokens.append(prefix + word[start : max(ends)])
        start = max(ends)
    return tokens
