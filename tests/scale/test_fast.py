import random

import pandas as pd
import polars as pl
import pytest

import subwordlab as swl
from subwordlab.scale.fast import seed_pieces


def test_seeds_are_stems_and_frequent_endings_weighted_by_the_text_they_cover():
    words = pl.DataFrame({"word": ["▁walk", "▁walked", "▁the"], "count": [3, 2, 100]})
    seeds = dict(seed_pieces(words, limit=99, frequent=50).iter_rows())
    stems = {"▁walk": 25, "walk": 20, "alk": 15, "lk": 10}
    assert seeds == {"▁the": 400, "the": 300, "he": 200, **stems}
    assert seed_pieces(words, limit=1, frequent=50)["word"].to_list() == ["▁the"]


def test_auto_chooses_fast_above_its_limit_and_says_so(lines, capsys):
    lines = [*lines, " " * 4_000_000 + "end"]
    (tok,) = swl.train(lines, variants=["bpe_huggingface"], vocab_size=900).values()
    record = swl.training.load_records(tok.path.parent)["bpe_huggingface"]
    assert "Using method fast" in capsys.readouterr().err
    assert record["method"] == "fast" and record["corpus"]["k"] == 1
    stock = swl.train(lines, variants=["bpe_huggingface"], vocab_size=900, method="stock")
    assert stock["bpe_huggingface"].vocab == tok.vocab  # nothing was thinned


def test_thinning_keeps_the_letters_of_a_small_language():
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghij", k=6)) for _ in range(20_000)]
    corpus = [" ".join(words + ["the"] * 20_000), "আমি বই পড়ি"]
    trained = swl.train(corpus, vocab_size=400, word_budget=1000)
    for name, tok in trained.items():
        assert tok.vocab_size == 400
        assert tok.byte_ids.isdisjoint(tok.encode("আমি বই পড়ি"))
        assert tok.tokenize("the") == ["▁the"]
        assert all(piece.isprintable() for piece in tok.vocab)
        facts = swl.training.load_records(tok.path.parent)[name]["corpus"]
        assert facts["words_kept"] == pytest.approx(1000, rel=0.15)


def test_fast_needs_no_more_tokens_than_stock_on_real_wikipedia(corpora):
    articles = pd.concat(
        pd.read_parquet(corpora / f"{name}_filtered.parquet").sample(size, random_state=0)
        for name, size in (("enko", 700), ("bnwiki", 150))
    )
    heldout = pd.read_parquet(corpora / "heldout.parquet").groupby("corpus").head(60)
    stock = swl.train(articles, vocab_size=8000, method="stock")
    fast = swl.train(articles, vocab_size=8000, method="fast", word_budget=60_000)
    for _, rows in heldout.groupby("corpus"):
        texts = rows["text"].tolist()
        for variant in swl.VARIANTS:
            ours, theirs = (sum(map(len, run[variant].encode(texts))) for run in (fast, stock))
            assert ours <= theirs * 1.02, variant
    scores = swl.metrics.morpheme_scores(fast, corpora / "morphemes_en.tsv").set_index("tokenizer")
    assert scores.f1["unigram_spm"] > scores.f1["bpe_spm"]
    assert scores.f1["unigram_huggingface"] > scores.f1["bpe_huggingface"]
