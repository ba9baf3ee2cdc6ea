"""What lab 05b says about its outputs, and the sums that it works by hand."""

import math
import re
from itertools import pairwise

from subwordlab.course.checks.bpe import bpe_encode, train_bpe
from subwordlab.course.checks.unigram import backward_sums, forward_sums, viterbi


def _rounded(values):
    return [round(value, 6) for value in values]


def _written(values):
    return " ".join(f"{value:g}" for value in values)


def _labels(swl, name):
    """Return all the text that a picture shows, on one line."""
    texts = re.findall(r"<text[^>]*>(.*?)</text>", swl.course.picture(name)._repr_html_())
    return re.sub(r"<[^>]*>", "", " ".join(texts))


def the_table_of_shares(guess, segmentations, probability):
    """The word has five segmentations."""
    found = {" ".join(cut): probability(cut, guess) for cut in segmentations("stay", guess)}
    stated = {"st ay": 0.52, "stay": 0.25, "st a y": 0.13, "s t ay": 0.08, "s t a y": 0.02}
    assert {cut: round(p / 0.04, 6) for cut, p in found.items()} == stated
    assert math.isclose(sum(guess.values()), 1)


def one_step_by_hand(guess, counts_by_listing, normalised, word_probability):
    """With the new probabilities, the word's probability rises from 0.04 to about 0.23."""
    counts = counts_by_listing("stay", guess)
    assert _rounded(counts[piece] for piece in ["st", "ay", "s"]) == [0.65, 0.6, 0.1]
    assert math.isclose(counts.total(), 2)
    assert round(word_probability("stay", normalised(counts)), 2) == 0.23


def the_seed_is_as_described(toy, seed):
    """Ours has every character, and every substring that occurs in two different words."""
    parts = {word[i:j] for word in toy for j in range(len(word) + 1) for i in range(j)}
    assert set(seed) == {p for p in parts if len(p) == 1 or sum(p in word for word in toy) >= 2}
    assert len(set(seed.values())) == 1


def the_likelihood_rises(toy, history, log_likelihood):
    """The log-likelihood rises, and then levels off."""
    gains = [log_likelihood(toy, b) - log_likelihood(toy, a) for a, b in pairwise(history)]
    assert min(gains) > 0
    assert gains[-1] < 0.1


def bpes_first_merge_fades(toy, history):
    """In the end `ay` fades."""
    assert train_bpe(toy, 1) == [("a", "y")]
    assert history[-1]["ay"] < history[0]["ay"] / 10


def the_pieces_help_one_another(history):
    """That raises the share of `play` `ed` in the next step, so `ed` gains too, and `ayed` loses"""
    assert history[1]["play"] > 5 * history[1]["pl"]
    assert history[2]["ed"] > 2 * history[1]["ed"]
    assert history[2]["ayed"] < history[1]["ayed"]


def a_loss_by_hand(guess, without, word_probability, losses_of):
    """falls from log(0.04) = −3.2 to log(0.018) = −4.0. The loss of `st` is 0.8."""
    assert math.isclose(1 - guess["st"], 0.87)
    assert round(word_probability("stay", without("st", guess)), 3) == 0.018
    assert round(losses_of({"stay": 1}, guess)["st"], 1) == 0.8


def five_pieces_matter(toy_losses):
    """Five pieces do all the work."""
    assert sum(loss > 10 for loss in toy_losses.values()) == 5
    assert sum(-0.5 < loss < 0 for loss in toy_losses.values()) == len(toy_losses) - 5
    assert max(toy_losses, key=toy_losses.get) == "play"


def pruning_is_free_at_first(toy, seed, train_unigram, log_likelihood):
    """Down to 14 pieces, pruning costs nothing. It even helps a little"""
    whole, *pruned = [
        log_likelihood(toy, train_unigram(toy, seed, size)) for size in (26, 14, 13, 12, 11, 10)
    ]
    assert pruned[0] > whole
    assert all(after < before - 1 for before, after in pairwise(pruned))


def em_wins_back_a_part(toy, seed, train_unigram, losses_of, log_likelihood):
    """Below 14 pieces, each pruning knocks it down, and EM wins back only a part of the fall."""
    models = [train_unigram(toy, seed, size) for size in range(14, 8, -1)]
    for before, after in pairwise(models):
        fall = min(losses_of(toy, before).values())
        assert 0 < log_likelihood(toy, before) - log_likelihood(toy, after) < fall


def unigram_needs_no_stepping_stones(toy, seed, train_unigram):
    """can still cut the new word `restayed` into `re` `stay` `ed`. BPE needs seven merges"""
    scores = {piece: math.log(p) for piece, p in train_unigram(toy, seed, 13).items()}
    assert sum(len(piece) > 1 for piece in scores) == 4
    cut = ["re", "stay", "ed"]
    assert viterbi("restayed", scores) == bpe_encode("restayed", train_bpe(toy, 7)) == cut
    assert bpe_encode("restayed", train_bpe(toy, 6)) != cut


def the_forward_picture_has_the_labs_numbers(swl, guess):
    """`forward_sums("stay", guess)` gives `[1, 0.2, 0.15, 0.03, 0.04]`."""
    alpha, labels = forward_sums("stay", guess), _labels(swl, "forward_sums")
    assert _rounded(alpha) == [1, 0.2, 0.15, 0.03, 0.04]
    assert f"alpha {_written(alpha)}" in labels
    for piece, p in guess.items():
        before = alpha["stay".index(piece)]
        assert f"{piece} {before:g} × {p} {before * p:g}" in labels


def the_backward_sums(guess):
    """`backward_sums("stay", guess)` gives `[0.04, 0.02, 0.2, 0.2, 1]`."""
    assert _rounded(backward_sums("stay", guess)) == [0.04, 0.02, 0.2, 0.2, 1]


def the_second_picture_has_the_labs_numbers(swl, guess, counts_by_listing):
    """Out of the word's 0.04, that is a share of 0.15."""
    alpha, beta = forward_sums("stay", guess), backward_sums("stay", guess)
    labels = _labels(swl, "forward_backward")
    assert f"alpha {_written(alpha)} beta {_written(beta)}" in labels
    assert all(f"{piece} {p}" in labels for piece, p in guess.items())
    assert f"beginnings {alpha[2]:g} alpha[2] the arc {guess['a']} a endings {beta[3]:g}" in labels
    assert f"share {counts_by_listing('stay', guess)['a']:g} of the arc" in labels


def an_arcs_share_is_its_count(guess, by_arc, counts_by_listing):
    """The share is 1 × 0.13 × 0.2 / 0.04 = 0.65, just as listing gave."""
    assert math.isclose(by_arc, 0.65)
    assert math.isclose(by_arc, counts_by_listing("stay", guess)["st"])


def common_words_come_in_scraps(unigram):
    """even common words can come out in scraps."""
    assert len(unigram.encode("The players rested").tokens) > 3


def the_real_m_step_takes_a_half(letters, treated_as):
    """The frequent piece hardly notices, but the rare one has lost a quarter of its count."""
    assert all(abs(letters[piece] - 0.5 - treated_as[piece]) < 0.05 for piece in letters)


def the_two_tokenizers_differ(both):
    """Where the two tokenizers differ, whose cuts come closer to stems and endings?"""
    text = "The players were reporting. 사람들이 학교에서 মানুষের শহরগুলোতে"
    assert both["bpe_huggingface"].tokenize(text) != both["unigram_huggingface"].tokenize(text)
