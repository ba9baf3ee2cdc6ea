"""The measures: cases worked by hand, then published figures and an outside oracle."""

import math

import pandas as pd
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import decoders, models, pre_tokenizers

import subwordlab as swl
from subwordlab import metrics
from support import need

BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def unigram(*pieces, byte_fallback=False):
    """A model whose pieces score alike, so that it cuts a word into as few as it can."""
    vocab = ["<unk>", "▁", *pieces, *(BYTES if byte_fallback else [])]
    native = tokenizers.Tokenizer(models.Unigram([(p, -1.0) for p in vocab], 0, byte_fallback))
    native.pre_tokenizer = pre_tokenizers.Metaspace()
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    native.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    return swl.Tokenizer(native)


def byte_level(*merges):
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *(a + b for a, b in merges)]
    native = tokenizers.Tokenizer(models.BPE({p: i for i, p in enumerate(pieces)}, list(merges)))
    native.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    native.decoder = decoders.ByteLevel()
    return swl.Tokenizer(native)


def wordpiece(*pieces):
    vocab = {piece: i for i, piece in enumerate(["[UNK]", *pieces])}
    native = tokenizers.Tokenizer(models.WordPiece(vocab, unk_token="[UNK]"))
    native.pre_tokenizer = pre_tokenizers.Whitespace()
    return swl.Tokenizer(native)


def row(tok, *sentences):
    return swl.evaluate(tok, {"xx": list(sentences)}).iloc[0]


def test_every_measure_by_hand():
    # ▁the ▁cat s .  and  ▁the ▁ <unk>
    got = row(unigram("▁the", "▁cat", "s", ".", "unused"), "the cats.", "the 한")
    assert got.drop(["tokenizer", "language"]).to_dict() == pytest.approx(
        {
            "vocab_size": 7,
            "tokens": 7,
            "tokens_per_word": 7 / 4,
            "bytes_per_token": (9 + 7) / 7,
            "split_word_rate": 1 / 4,
            "unknown_rate": 1 / 7,
            "byte_fallback_rate": 0,
            "round_trip_rate": 1 / 2,
            "grapheme_cut_rate": 0,
            "vocab_use": 6 / 7,
            "renyi_efficiency": math.log((2 / 7) ** 2.5 + 5 * (1 / 7) ** 2.5, 6) / -1.5,
            "lost_rate": 1 / 12,
        }
    )


def test_punctuation_around_a_word_and_a_lone_space_do_not_split_it():
    tok = unigram("cat", "(", ")", ",", "-")
    assert row(tok, "cat (cat),").split_word_rate == 0
    assert row(tok, "cat cat-cat").split_word_rate == 1 / 2


def test_bytes_of_one_character_are_cuts_inside_a_grapheme():
    got = row(unigram("▁a", byte_fallback=True), "a 한")  # ▁a ▁ ED 95 9C
    assert (got.byte_fallback_rate, got.unknown_rate, got.round_trip_rate) == (3 / 5, 0, 1)
    assert (got.grapheme_cut_rate, got.split_word_rate) == (2 / 4, 1 / 2)


def test_byte_level_pieces_are_not_fallback():
    got = row(byte_level(), "a한")
    assert (got.tokens, got.byte_fallback_rate, got.grapheme_cut_rate) == (4, 0, 2 / 3)


def test_a_cut_before_a_vowel_sign_is_inside_a_grapheme():
    assert row(unigram("▁ক", "া", "ল"), "কাল").grapheme_cut_rate == 1 / 2
    assert row(unigram("▁কা", "ল"), "কাল").grapheme_cut_rate == 0


def test_one_kind_of_token_has_no_efficiency():
    assert math.isnan(row(unigram("▁a"), "a a").renyi_efficiency)


def test_text_that_spells_special_tokens_or_is_not_nfc_loses_nothing(four):
    table = swl.evaluate(four, {"xx": ["<unk> <0x41>", "সম\u09df", "\u1112\u1161\u11ab", ""]})
    assert set(table.unknown_rate) == {0}
    assert set(table.round_trip_rate) == {1}


@settings(max_examples=25)
@given(
    st.lists(st.text("ab .\n\t한া\u09df\u200d🙂"), min_size=1).filter(lambda x: "".join(x).strip())
)
def test_rates_are_shares_on_any_text(four, sentences):
    table = swl.evaluate(four, {"xx": sentences})
    assert table.filter(like="_rate").stack().between(0, 1).all()
    assert set(table.round_trip_rate) == {1}


def test_premium_is_over_english_wherever_it_stands():
    tok, texts = unigram("▁a"), {"ko": ["a a a", "a a a"], "en": ["a", "a a"]}
    assert list(swl.evaluate(tok, texts, parallel=True).premium) == [2, 1]
    assert list(swl.evaluate(tok, texts, parallel=True, reference="ko").premium) == [1, 0.5]
    assert list(swl.evaluate(tok, texts, reference="ko").premium) == [1, 0.5]
    assert "premium" not in swl.evaluate(tok, texts)


def test_without_english_the_reference_is_said(capsys):
    texts = pd.DataFrame({"fr": ["a a"], "de": ["a"]})
    assert list(swl.evaluate(unigram("▁a"), texts, parallel=True).premium) == [1, 0.5]
    assert "over 'fr'" in capsys.readouterr().err


def test_sizes_that_differ_are_noted(capsys):
    swl.evaluate({"a": unigram("a"), "b": unigram("b")}, {"en": "a b"})
    assert "sizes differ" not in capsys.readouterr().err
    swl.evaluate({"a": unigram("a"), "b": unigram("a", "b")}, {"en": "a b"})
    assert "sizes differ (a 3, b 4)" in capsys.readouterr().err


def test_only_starter_text_is_marked_as_an_illustration(four, capsys):
    table = swl.evaluate(four, swl.corpus.starter_sentences(split="heldout"), parallel=True)
    pairs = [(name, language) for name in four for language in ("en", "ko", "bn")]
    assert list(zip(table.tokenizer, table.language, strict=True)) == pairs
    assert table.attrs["illustration"]
    assert "illustration" in capsys.readouterr().err
    assert not swl.evaluate(four, {"en": ["Words of my own."]}).attrs["illustration"]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["a"], {}, "must name each language"),
        ({}, {}, "must name each language"),
        ({"en": [" "]}, {}, "no text for 'en'"),
        ({"en": ["a", None]}, {}, "Sentence 1 of 'en' is NoneType"),
        ({"en": ["a\ud800"]}, {}, "lone surrogate"),
        ({"en": ["a"], "ko": ["a", "b"]}, {"parallel": True}, "en has 1, ko has 2"),
        ({"en": ["a", "b"], "ko": ["a", ""]}, {"parallel": True}, "none blank"),
        ({"en": ["a"]}, {"parallel": True, "reference": "eng"}, "Did you mean 'en'"),
    ],
)
def test_bad_texts(texts, options, message):
    with pytest.raises(swl.LabError, match=message):
        swl.evaluate(unigram("a"), texts, **options)


@pytest.mark.parametrize(
    ("given", "message"),
    [({}, "no tokenizer"), ("gpt2", "load_tokenizer"), ([unigram(), unigram()], "one name")],
)
def test_bad_tokenizers(given, message):
    with pytest.raises(swl.LabError, match=message):
        swl.evaluate(given, {"en": ["a"]})


def scores(tok, morphemes):
    return tuple(metrics.morpheme_scores(tok, morphemes).iloc[0][["precision", "recall", "f1"]])


def test_morpheme_scores_by_hand():
    # un|k|indness has one of its two cuts right; cats is whole; ▁ dog|s has no cut after the ▁.
    tok = unigram("▁un", "k", "indness", "▁cats", "dog", "s")
    got = scores(tok, {"en": ["un kind ness", "cat s", "dog s"]})
    assert got == pytest.approx((2 / 3, 2 / 4, 4 / 7))
    assert scores(tok, {"en": ["cat s"]}) == (0, 0, 0)


def test_a_cut_inside_a_character_is_a_wrong_cut():
    assert scores(unigram("가", byte_fallback=True), {"ko": ["책 가"]})[:2] == (1 / 3, 1)


def test_a_word_is_scored_as_it_stands_after_a_space():
    tok = byte_level(("Ġ", "u"), ("Ġu", "p"))  # Ġup|s in a sentence, but u|p|s at its start
    assert scores(tok, {"en": ["up s"]}) == (1, 1, 1)


@pytest.mark.parametrize("header", ["", "word\tmorphemes\r\n"])
def test_morpheme_file(tmp_path, header):
    path = tmp_path / "mine.tsv"
    path.write_bytes(f"\ufeff{header}nulls\tnull s\r\n\r\nnull\tnull\t007\r\n".encode())
    got = metrics.morpheme_scores(unigram("▁null", "s"), path).iloc[0]
    assert (got.language, got.words, got.f1) == ("mine", 2, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"cats\tcat s\nran\trun ed\n", "Line 2 .* join to 'ran'"),
        (b"cats,cat s\n", "Line 1 .* a tab"),
        (b"cat\tcat\n", "two morphemes"),
        ("책이\t책 이".encode("cp949"), "not UTF-8"),
        (None, "Cannot read"),
    ],
)
def test_bad_morpheme_file(tmp_path, content, message):
    if content:
        (tmp_path / "m.tsv").write_bytes(content)
    with pytest.raises(swl.LabError, match=message):
        metrics.morpheme_scores(unigram(), tmp_path / "m.tsv")


def test_shipped_morphemes_cover_three_languages(four):
    table = metrics.morpheme_scores(four)
    assert list(table.language) == ["en", "ko", "bn"] * 4
    assert table.words.min() > 100
    assert table.f1.between(0.1, 0.99).all()


def test_overlap_compares_the_text_of_pieces():
    table = metrics.vocabulary_overlap(
        {
            "unigram": unigram("▁up", "ing", "up", byte_fallback=True),  # and ▁
            "wordpiece": wordpiece("up", "##ing", "ing"),
            "bytes": byte_level(("Ġ", "u"), ("Ġu", "p")),
        }
    )
    assert list(table.loc["unigram"]) == [1, 2 / 4, 2 / 4]
    assert list(table.loc["wordpiece"]) == [2 / 3, 1, 1 / 3]


def test_scripts_by_hand():
    tok = unigram("▁the", "it's", "한", "ের", "DNA는", "২০", "।", "e\u0301", byte_fallback=True)
    table = metrics.vocabulary_scripts(tok).set_index("script")
    assert table.pieces.to_dict() == {
        "Bytes": 256,
        "Latin": 3,
        "Hangul": 1,
        "Bengali": 1,
        "Mixed scripts": 1,
        "Digits": 1,
        "Punctuation, symbols, space": 2,
        "Special": 1,
    }
    assert table.share.sum() == pytest.approx(1)
    halves = metrics.vocabulary_scripts(byte_level()).set_index("script").pieces
    assert (halves["Bytes"], halves["Latin"]) == (128, 52)


def test_renyi_efficiency_agrees_with_tokenization_scorer(four):
    scorer = need("tokenization_scorer")
    texts = swl.corpus.starter_sentences(split="heldout")
    for got in swl.evaluate(four, texts).itertuples():
        encoded = four[got.tokenizer].encode(texts[got.language])
        lines = "\n".join(" ".join(map(str, ids)) for ids in encoded)
        assert got.renyi_efficiency == pytest.approx(scorer.score(lines, "renyi", power=2.5))


@pytest.mark.parametrize(
    ("name", "published", "extra_blanks", "premiums"),
    [
        ("FacebookAI/xlm-roberta-base", [59_656, 69_124, 82_135], 0, [1, 1.16, 1.38]),
        ("openai-community/gpt2", [52_567, 266_663, 507_509], 2, [1, 5.07, 9.65]),
    ],
)
def test_counts_of_petrov_et_al(hub, corpora, name, published, extra_blanks, premiums):
    flores = metrics.read_parallel(corpora / "flores200.parquet")
    joined = {language: [" ".join(sentences)] for language, sentences in flores.items()}
    table = swl.evaluate(swl.load_tokenizer(name), joined, parallel=True)
    assert list(table.language) == ["en", "ko", "bn"]
    assert list(table.tokens + extra_blanks) == published
    assert list(table.premium.round(2)) == premiums
    assert table.grapheme_cut_rate[0] < 0.002  # curly quotes may be cut; an added space is no cut


def test_unigram_follows_human_labelled_morphemes_better_than_bpe(corpora):
    articles = pd.read_parquet(corpora / "heldout.parquet").query("corpus == 'enwiki_sampled'")
    pair = swl.train(articles.text, variants=["unigram_spm", "bpe_spm"], vocab_size=6000)
    table = metrics.morpheme_scores(pair, corpora / "morphemes_en.tsv").set_index("tokenizer")
    assert set(table.words) == {31_252}
    assert table.f1["unigram_spm"] > table.f1["bpe_spm"] + 0.05
