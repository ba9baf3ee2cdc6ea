"""What lab 06 says about its outputs."""

import unicodedata
from collections import Counter
from itertools import pairwise


def the_scores_count_down(sp):
    """After them the score only counts down"""
    assert sp.id_to_piece([0, 1, 2]) == ["<unk>", "<s>", "</s>"]
    assert [sp.get_score(i) for i in range(3, 8)] == [0, -1, -2, -3, -4]


def the_defaults_disagree(agreement, sp):
    """They agree on most words, but far from all"""
    assert 0.5 < agreement(sp) < 0.9


def the_clue_is_punctuation(only_hf):
    """Most of them join letters to punctuation"""
    classes = [{unicodedata.category(c)[0] for c in piece} for piece in only_hf[:12]]
    assert sum({"L", "P"} <= found for found in classes) > 6


def no_piece_crosses_scripts(sp):
    """a Korean ending can never join a Latin word or a number"""
    for piece in sp.id_to_piece(list(range(3, sp.vocab_size()))):
        hangul = any("가" <= c <= "힣" for c in piece)
        assert not (hangul and any(c.isascii() for c in piece)), piece


def the_settings_close_the_gap(agreement, sp, agreed):
    """The rule about scripts matters most, and more than half of the gap is gone by the end."""
    shares = [agreement(sp), *agreed.values()]
    steps = [after - before for before, after in pairwise(shares)]
    assert steps[0] == max(steps)
    assert 0 < 1 - shares[-1] < (1 - shares[0]) / 2


def late_merges_are_ties(hf, sentences):
    """Late in training, many pairs share the highest count."""
    pairs = Counter()
    for encoding in hf.encode_batch(sentences):
        pairs.update(pair for pair in pairwise(encoding.tokens) if pair[1][0] != "▁")
    # The last count in hand may be nearly used up, so the one below it counts too.
    highest = max(pairs.values())
    assert sum(count >= highest - 1 for count in pairs.values()) > 50


def the_normaliser_changes_every_sample(sp, samples):
    """Not one comes back the same."""
    assert all(sp.decode(sp.encode(text)) != text for text in samples)
    seen = ["▁5▁m2", "▁\u110f\u110f", "▁(주)한글", "▁উদ্▁যাপন", "▁two▁spaces", "▁a▁tab"]
    assert [sp.normalize(text) for text in samples] == seen


def korean_has_the_largest_alphabet(train):
    """Korean needs by far the most"""
    sizes = {language: len(set("".join(texts))) for language, texts in train.items()}
    assert sizes["ko"] > 3 * max(sizes["en"], sizes["bn"])


def korean_fills_the_vocabulary(train):
    """Korean alone would take more than a fifth of our 5,000 places."""
    assert len(set("".join(train["ko"]))) > 5000 / 5


def the_default_coverage(sp, train_spm, unknown_share, low, heldout):
    """The default coverage is 0.9995, which loses only a little of the text."""
    stated, ids = train_spm(model_type="bpe", character_coverage=0.9995), list(range(5000))
    assert stated.id_to_piece(ids) == sp.id_to_piece(ids)
    assert unknown_share(sp, heldout["ko"]) < unknown_share(low, heldout["ko"]) / 3


def korean_pays_for_coverage(unknown_share, low, heldout):
    """Korean pays far more than the others"""
    lost = {language: unknown_share(low, texts) for language, texts in heldout.items()}
    assert lost["ko"] > max(0.04, 3 * lost["en"], 3 * lost["bn"])


def full_coverage_has_unknowns(unknown_share, high, heldout):
    """Even full coverage leaves some unknowns"""
    assert unknown_share(high, heldout["ko"]) >= 0.001


def the_strings_hide_the_holes(low, sentence):
    """They spell the whole sentence, so all seems well"""
    assert "".join(low.encode(sentence, return_type=str)).replace("▁", " ") == f" {sentence}"
    assert low.encode(sentence).count(0) > 2
    assert "⁇" in low.decode(low.encode(sentence))


def a_run_is_one_unknown(low):
    """a whole run of unknown characters becomes a single `<unk>`"""
    assert low.encode("🙂🙂🙂").count(0) == 1


def bytes_bring_it_back(fallback, sentence):
    """a rare syllable such as `앉` now costs three tokens, and the emoji four"""
    assert fallback.decode(fallback.encode(sentence)) == sentence
    assert sum(map(fallback.is_byte, fallback.encode("앉아 🙂"))) == 3 + 4


def low_coverage_is_a_trade(tokens_per_word, fallback, full, heldout):
    """English and Bengali get shorter, because some of the freed places go to their pieces.
    Korean gets longer"""
    for language, texts in heldout.items():
        longer = tokens_per_word(fallback, texts) > tokens_per_word(full, texts)
        assert longer == (language == "ko")


def the_word_model_gives_up(kinds, tokens_per_word, unknown_share, unseen, heldout):
    """It even needs less than one token a word, because a run of unknown words is a single
    `<unk>`. Korean suffers most"""
    assert tokens_per_word(kinds["word"], unseen) < 1
    assert max(heldout, key=lambda name: unknown_share(kinds["word"], heldout[name])) == "ko"


def the_character_model_is_longest(kinds, tokens_per_word, unseen):
    """The character model can't fill the vocabulary that we asked for, and makes the longest
    sequences."""
    assert kinds["char"].vocab_size() < kinds["bpe"].vocab_size()
    assert max(kinds, key=lambda kind: tokens_per_word(kinds[kind], unseen)) == "char"


def the_helper_makes_them_agree(alike, agreement, sp, second, samples):
    """The two now agree far better than with their defaults, and every awkward text comes back
    the same."""
    assert 1 - alike < (1 - agreement(sp)) / 2
    assert all(second.decode(second.encode(text)) == text for text in samples)


def the_helper_lets_scripts_mix(first):
    """That allows `DNA는`, though not `1952년`."""
    chunks_of = first.native.pre_tokenizer.pre_tokenize_str
    assert [len(chunks_of(word)) for word in ["▁DNA는", "▁1952년", "▁river."]] == [1, 2, 2]
