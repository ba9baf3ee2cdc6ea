"""What lab 04 says about its outputs."""

import json
import unicodedata
from collections import Counter
from itertools import pairwise
from statistics import median

from subwordlab.course.checks.bpe import bpe_encode


def _stepped(swl, words):
    """Return the first four tokens that BPE learns from a stepper's words, each with its count."""
    corpus = swl.views.merge_stepper(words).data["corpus"]["words"]
    splits = [(" " + "  ".join(word) + " ", count) for word, count in corpus]
    vocab, learnt = sorted({letter for word, _ in corpus for letter in word}), []
    for _ in range(4):
        pairs = Counter(pair for split, n in splits for pair in list(pairwise(split.split())) * n)
        left, right = min(pairs, key=lambda pair: (-pairs[pair], *map(vocab.index, pair)))
        splits = [(s.replace(f" {left}  {right} ", f" {left}{right} "), n) for s, n in splits]
        vocab.append(left + right)
        learnt.append((left + right, pairs[left, right]))
    return learnt


def the_first_vocabulary(vocab):
    """It starts as the characters, sorted: `a d e l p r s t y`."""
    assert " ".join(vocab) == "a d e l p r s t y"


def a_count_by_hand(toy):
    """The pair `s`, `t` is in `stay`, `stayed` and `rest`, so it occurs 5 + 2 + 3 = 10 times."""
    assert {word: n for word, n in toy.items() if "st" in word} == {
        "stay": 5,
        "stayed": 2,
        "rest": 3,
    }


def the_five_pairs(toy, tally, paper, vocab):
    """The cell counts the five commonest pairs."""
    commonest = {a + b: count for (a, b), count in tally(paper, vocab).most_common(5)}
    pairs = ["pl", "la", "ay", "st", "ta"]
    assert commonest == {p: sum(n for word, n in toy.items() if p in word) for p in pairs}


def the_first_merge(tally, paper, vocab):
    """The winner is `a`, `y`."""
    assert tally(paper, vocab).most_common(1)[0][0] == ("a", "y")


def the_tie(tally, next_paper, next_vocab):
    """This time `p`, `l` and `l`, `ay` share the first place, with 15 each."""
    first, second, third = tally(next_paper, next_vocab).most_common(3)
    assert first[1] == second[1] == 15 > third[1]
    assert (first[0], second[0]) == (("l", "ay"), ("p", "l"))


def stay_comes_before_ed(merges):
    """`stay` is the fifth merge, and `ed` the sixth."""
    assert merges[4:6] == [("st", "ay"), ("e", "d")]


def the_pieces_found(merges):
    """It found `play`, `stay`, `ed` and `re` because they are frequent"""
    assert {"play", "stay", "ed", "re", "lay", "st"} <= {"".join(pair) for pair in merges}


def the_pencil_follows_the_library(toy, vocab, merges, Tokenizer, models, trainers):  # noqa: N803
    """We take Hugging Face's"""
    tokenizer = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(vocab_size=len(vocab) + len(merges), show_progress=False)
    tokenizer.train_from_iterator(Counter(toy).elements(), trainer)
    assert list(map(tuple, json.loads(tokenizer.to_str())["model"]["merges"])) == merges


def one_count_changes_the_vocabulary(swl, toy):
    """`rest` is a whole token after three merges, and `ay` must wait until the fourth."""
    assert _stepped(swl, toy | {"rest": 30})[2:4] == [("rest", 30), ("ay", 22)]


def the_samples_first_merges(swl):
    """In English, the third merge makes `alke`"""
    samples = swl.views.merge_stepper("a").data["corpus"]["samples"]
    english, korean, bengali = (_stepped(swl, text) for _, text in samples)
    assert (english[2][0], korean[1][0], bengali[0][0]) == ("alke", "▁학생", "ছে")
    assert [unicodedata.category(character) for character in "ছে"] == ["Lo", "Mc"]


def the_order_decides(merges):
    """The early merges bring it to `re play s`. Then the ninth joins `play` and `s`, which leaves
    `re` `plays`. The twelfth would have made `replay`, but it comes too late."""
    assert bpe_encode("replays", merges[:8]) == ["re", "play", "s"]
    assert (merges[8], merges[11]) == (("play", "s"), ("re", "play"))
    assert bpe_encode("replays", merges) == ["re", "plays"]


def the_savings_shrink(toy, merges):
    """Each of these merges saves no more than the one before."""
    left = [sum(n * len(bpe_encode(w, merges[:i])) for w, n in toy.items()) for i in range(13)]
    saved = [before - after for before, after in pairwise(left)]
    assert saved == sorted(saved, reverse=True)


def a_new_word(restayed):
    """A word never seen, in three pieces that all mean something."""
    assert restayed == "[re][stay][ed]"


def the_size(bpe):
    """the vocabulary, characters included, had 4,000 tokens"""
    assert bpe.get_vocab_size() == 4000


def late_merges_are_rare(learnt, sentences):
    """The first merges are scraps that turn up everywhere. The last, long or short, are far
    rarer."""
    text = unicodedata.normalize("NFC", " ".join(sentences)).replace(" ", "▁")
    assert max(map(len, learnt[:15])) <= 4
    assert median(map(text.count, learnt[:15])) > 20 * median(map(text.count, learnt[-15:]))


def the_smile_is_new(sentences):
    """the training text has no 🙂"""
    assert not any("🙂" in sentence for sentence in sentences)


def the_smile_is_lost(bpe, encoding):
    """The smile is lost."""
    assert bpe.decode(encoding.ids, skip_special_tokens=False) == "The players rested <unk>"


def bytes_keep_the_smile(on_bytes):
    """The smile survives, with no unknown token at all."""
    text = "The players rested 🙂"
    assert on_bytes.decode(on_bytes.encode(text).ids) == text


def other_scripts_are_spelt_in_bytes(on_bytes):
    """With no merges for Korean or Bengali, each token is a third of a character."""
    assert [len(on_bytes.encode(word).ids) for word in ["강가의", "নদীর"]] == [9, 12]


def fallback_keeps_the_smile(ours):
    """The smile is kept, at the price of four tokens, one for each of its bytes."""
    text = "The players rested 🙂"
    assert ours.decode(ours.encode(text)) == text
    assert sum(token.startswith("<0x") for token in ours.tokenize(text)) == 4


def the_worked_score(paper, counts, scores):
    """`s`, `t` occurs 10 times, `s` 13 times and `t` 10 times, so the pair scores 10 / (13 × 10),
    or 0.077."""
    assert (counts["s", "t"], paper.count("[s]"), paper.count("[t]")) == (10, 13, 10)
    assert round(scores["s", "t"], 3) == 0.077


def the_score_favours_rare_pairs(counts, scores):
    """Rarer pairs now come first."""
    assert all(counts[pair] < counts["a", "y"] / 2 for pair, _ in scores.most_common(3))


def wordpiece_never_goes_back(wordpiece, pieces):
    """The vocabulary could spell it as `re ##stay ##ed`, but WordPiece grabs `rest`"""
    assert {"re", "##stay", "##ed", "rest"} <= set(pieces)
    assert wordpiece.encode("restayed").tokens == ["[UNK]"]
