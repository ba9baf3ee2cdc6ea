"""What lab 10b says about its outputs."""

import math
import random
import unicodedata
from collections import Counter


def _interval(best, name):
    """Return the bootstrap's 95% range for the nats that `name` pays beyond BPE's."""
    extra, dice = list(best[name] - best["BPE"]), random.Random(0)
    totals = sorted(sum(dice.choices(extra, k=len(extra))) for _ in range(4000))
    return totals[100], totals[-101]


def the_pictures_sums(swl):
    """That gives one bit a byte against two, and the right winner."""
    subwords, letters = -math.log(1 / 16 * 1 / 4), -6 * math.log(1 / 4)
    assert math.isclose(swl.batches.bits_per_byte(subwords, "played"), 1)
    assert math.isclose(swl.batches.bits_per_byte(letters, "played"), 2)
    assert round(subwords / 2, 2) == 2.08


def smoothing_is_as_worked(smooth, after_green):
    """So `tea` gets (2.25 + 0.375) / 4, and `fish` gets 0.375 / 4."""
    shares = [smooth(after_green, token, 1 / 4) for token in ["tea", "rice", "fish", "green"]]
    assert (shares[0], shares[2], sum(shares)) == ((2.25 + 0.375) / 4, 0.375 / 4, 1)


def the_climb_is_as_worked(smooth, tiny):
    """The context `green` has a single count, and answers (0.25 + 0.75 × 0.21) / 1, about 0.41."""
    empty = smooth(tiny[()], "tea", 1 / 5)
    assert math.isclose(empty, (0.25 + 3 / 5) / 4) and round(empty, 2) == 0.21
    assert round(smooth(tiny[("green",)], "tea", empty), 2) == 0.41


def context_helps_the_known_pair(tiny_bills):
    """it can tell them apart, and pays less for the pair that it knows."""
    tea, rice = tiny_bills["tea"], tiny_bills["rice"]
    assert tea[0] == rice[0] and tea[1] < rice[1]


def the_vocabularies_are_equal(contestants):
    """BPE and Unigram have 3,000 tokens each."""
    assert contestants["BPE"][2] == contestants["Unigram"][2] == 3000


def perplexity_picks_the_loser(counting):
    """Bytes have by far the lowest perplexity, and by far the most bits per byte."""
    bigram = counting[counting["context"] == 1].set_index("name")
    subwords = bigram.drop("bytes")
    assert 5 * bigram.loc["bytes", "perplexity"] < subwords["perplexity"].min()
    assert bigram.loc["bytes", "bits per byte"] > 1.25 * subwords["bits per byte"].max()


def context_closes_the_gap(curves):
    """Nearly all of the gap closes."""
    gap = curves["bytes"].min() - curves["BPE"].min()
    assert abs(gap) < 0.15 * (curves.loc[1, "bytes"] - curves.loc[1, "BPE"])


def the_curves_flatten(curves):
    """The curves then flatten, or even rise"""
    assert (curves.loc[6] > 0.98 * curves.loc[3]).all()


def the_piles_wobble(by_pile):
    """the gap moves by a per cent or more"""
    assert (by_pile.max(axis=1) - by_pile.min(axis=1) >= 1).all()


def a_pile_wobbles_twice_as_much(by_pile):
    """A pile is only a fifth of the test, though, and wobbles about twice as much as the whole test
    would."""
    assert round(math.sqrt(len(by_pile.columns))) == 2


def five_signs_seldom_agree(by_pile):
    """all five would fall the same way only one time in sixteen"""
    assert 2 / 2 ** len(by_pile.columns) == 1 / 16


def bytes_cannot_be_ranked(by_pile, best):
    """Where the sign changes, as it does for bytes, this check cannot rank the two."""
    assert by_pile.loc["bytes"].min() < 0 < by_pile.loc["bytes"].max()
    low, high = _interval(best, "bytes")
    assert low < 0 < high


def unigram_leads_on_the_piles(by_pile):
    """Unigram is ahead on every pile, or on all but one."""
    assert (by_pile.loc["Unigram"] < 0).sum() >= 4


def unigrams_lead_is_real_and_tiny(best):
    """its lead is more than the luck of these sentences. But it is tiny, under one per cent"""
    assert _interval(best, "Unigram")[1] < 0
    assert best["Unigram"].sum() > 0.99 * best["BPE"].sum()


def the_bigrams_gap_is_no_noise(curves, by_pile):
    """with one token of context was far larger than this noise"""
    gap = 100 * (curves.loc[1, "bytes"] / curves.loc[1, "BPE"] - 1)
    assert gap > 5 * (by_pile.loc["bytes"].max() - by_pile.loc["bytes"].min())


def bytes_suit_english_better(by_language, by_pile):
    """Bytes beat BPE on English, and lose to it on Bengali, each by more than the piles wobble."""
    wobble = by_pile.loc["bytes"].max() - by_pile.loc["bytes"].min()
    assert by_language.loc["bytes", "en"] < -wobble
    assert by_language.loc["bytes", "bn"] > wobble


def bengali_wants_more_bytes(best, costs, languages, by_language):
    """With six bytes of context, the gap on Bengali is about half as large."""
    bengali = best.assign(six=costs["bytes", 6], language=languages).query("language == 'bn'")
    gap = 100 * (bengali["six"].sum() / bengali["BPE"].sum() - 1)
    assert 0.35 < gap / by_language.loc["bytes", "bn"] < 0.65


def unigram_suits_bengali(best, languages):
    """Unigram, for its part, owes its lead to Bengali."""
    saved = (best["BPE"] - best["Unigram"]).to_frame("nats").assign(language=languages)
    by_language = saved.groupby("language")["nats"].sum()
    assert by_language["bn"] > 0.9 * by_language.sum() > 0


def the_best_context_is_short(curves):
    """The best context for the three together is a few bytes"""
    assert 3 <= curves["bytes"].idxmin() <= 4


def words_cheat(word_score, curves, words, korean):
    """It pays less than half as much as the best so far, and the score is worthless."""
    assert word_score < curves.min().min() / 2
    assert words.unk_id in words.encode(korean)


def our_three_lose_nothing(trained, heldout_texts):
    """tokenizers that can give the text back, as our three can"""
    for tok in trained.values():
        for text in heldout_texts:
            assert tok.decode(tok.encode(text)) == unicodedata.normalize("NFC", text)


def the_terms_are_as_stated(terms):
    """The narrow byte model does less work than the subword models. The wide one has about as many
    weights as they have, but it uses most of them at every byte, and so does several times their
    work."""
    weights, work = terms["weights"], terms["millions of multiplications"]
    for name in ["BPE", "Unigram"]:
        assert 3 * work[name] < work["bytes, same weights"]
        assert work["bytes, same width"] < work[name]
        assert abs(weights["bytes, same weights"] / weights[name] - 1) < 0.05


def the_terms_decide(runs):
    """At the same width, bytes lose to BPE. With the same number of weights, they beat it. Both
    gaps are a matter of some per cent"""
    gaps = runs.mean(axis=1) / runs.loc["BPE"].mean() - 1
    assert -0.1 < gaps["bytes, same weights"] < 0 < gaps["bytes, same width"] < 0.1


def more_work_wins(runs, terms):
    """in each pair the winner is the one that does more work"""
    for entry in ["bytes, same width", "bytes, same weights"]:
        work = terms.loc[["BPE", entry], "millions of multiplications"]
        assert runs.loc[["BPE", entry]].mean(axis=1).idxmin() == work.idxmax()


def the_subwords_are_close(runs, terms):
    """BPE and Unigram, which have the same weights and do nearly the same work, lie within several
    per cent of each other too."""
    ratio = terms.loc["Unigram"] / terms.loc["BPE"]
    assert ratio["weights"] == 1 and abs(ratio["millions of multiplications"] - 1) < 0.1
    assert abs(runs.loc["Unigram"].mean() / runs.loc["BPE"].mean() - 1) < 0.08


def three_seeds_are_few(SEEDS):
    """that happens to two equally good tokenizers in one experiment out of ten"""
    assert 2 / math.comb(2 * len(SEEDS), len(SEEDS)) == 0.1


def most_tokens_are_rare(contestants):
    """most of BPE's tokens occur fewer than ten times in it"""
    rows, _, size = contestants["BPE"]
    counts = Counter(token for ids in rows for token in ids)
    assert sum(count >= 10 for count in counts.values()) < size / 2


def counting_beats_the_lstms(runs, curves):
    """counting beats all these LSTMs"""
    assert curves.min().min() < runs.min().min()
