import pandas as pd
import pytest

import subwordlab as swl
from subwordlab.pipeline import ALL_VARIANTS
from subwordlab_tools.cli import main
from support import first_megabytes, tokens_in

BYTES = "byte_bpe_huggingface"
SENTENCES = swl.corpus.starter_sentences(split="train")
HELD = swl.corpus.starter_sentences(split="heldout")


@pytest.fixture(scope="module")
def uneven():
    sizes = {"en": 1000, "ko": 150, "bn": 60}
    return pd.DataFrame({"lang": c, "text": t} for c in sizes for t in SENTENCES[c][: sizes[c]])


@pytest.fixture
def parallel(tmp_path):
    pd.DataFrame(SENTENCES)[:300].to_csv(path := tmp_path / "parallel.csv", index=False)
    return path


def test_a_weight_shifts_every_variant(uneven):
    variants = [name for name in ALL_VARIANTS if name != "char_spm"]  # it has every letter anyway
    options = {"variants": variants, "vocab_size": 1800, "method": "fast", "group_by": "lang"}
    plain, weighted = (swl.train(uneven, weights=w, **options) for w in (None, {"bn": 30}))
    for name in variants:
        before, after = (swl.metrics.vocabulary_scripts(t[name]) for t in (plain, weighted))
        bengali = [t.query("script == 'Bengali'")["pieces"].sum() for t in (before, after)]
        assert bengali[1] > 1.5 * bengali[0], name


@pytest.mark.parametrize("variant", ["bpe_spm", "char_spm", BYTES])
@pytest.mark.parametrize("weights", [{"bn": 3}, {"English": 0.5, "ko": 0.5, "bn": 1.5}])
def test_a_weight_counts_as_copies_would(uneven, variant, weights):
    options = {"variants": [variant], "vocab_size": 1200, "method": "fast"}
    copied = pd.concat([uneven, *[uneven.query("lang == 'bn'")] * 2])
    weighted = swl.train(uneven, group_by="lang", weights=weights, **options)[variant]
    assert weighted.vocab == swl.train(copied, **options)[variant].vocab


def test_equal_weights_help_the_small_languages(uneven):
    options = {"variants": [BYTES], "vocab_size": 1200, "group_by": "lang"}
    plain, equal = (swl.train(uneven, weights=w, **options)[BYTES] for w in (None, "equal"))
    gains = {code: tokens_in(equal, HELD[code]) < tokens_in(plain, HELD[code]) for code in HELD}
    assert gains == {"en": False, "ko": True, "bn": True}


def test_files_are_groups_and_a_record_repeats_and_is_reused(uneven, tmp_path, capsys):
    for code, rows in uneven.groupby("lang"):
        (tmp_path / f"{code}.txt").write_text("\n".join(rows["text"]), encoding="utf-8")
    command = ["train", str(tmp_path / "*.txt"), "group_by=file", "variants=bpe_spm"]
    command += ["vocab_size=1200", "--out", str(run := tmp_path / "run")]
    for weights, reused in (("{bn: 2.5}", False), ("bn.txt:2.5", True), ("ko:2,bn:9", False)):
        assert main([*command, f"weights={weights}"]) == 0
        assert ("Reusing" in capsys.readouterr().err) == reused
    tok = swl.load_tokenizers(run)["bpe_spm"]
    again = swl.train(config=tok.path.with_suffix(".record.json"))["bpe_spm"]
    assert again.vocab == tok.vocab


def test_other_groups_for_the_same_text_are_not_reused(uneven):
    options = {"variants": ["bpe_spm"], "vocab_size": 1200, "group_by": "lang"}
    first, second = (
        swl.train(table, weights={"bn": 9}, **options)["bpe_spm"].vocab
        for table in (uneven, uneven.assign(lang=["en", "ko"] + ["bn"] * (len(uneven) - 2)))
    )
    assert first != second


def premiums(tok, texts):
    return [tokens_in(tok, texts[code]) / tokens_in(tok, texts["en"]) for code in ("ko", "bn")]


def test_parity_evens_out_hugging_faces_bpes_and_names_the_others(parallel, capsys):
    corpus = pd.DataFrame(SENTENCES).melt(var_name="lang", value_name="text")[:-800]
    options = {"variants": ["bpe_huggingface", BYTES, "bpe_spm"], "vocab_size": 2500}
    fair = swl.train(corpus, group_by="lang", parity=parallel, **options)
    assert "Training as usual: bpe_spm." in capsys.readouterr().err
    steering = {code: texts[:300] for code, texts in SENTENCES.items()}
    for name in ("bpe_huggingface", BYTES):
        assert fair[name].vocab_size == 2500
        assert premiums(fair[name], steering) == pytest.approx([1, 1], abs=0.02)
        assert fair[name].decode(fair[name].encode("서울 🙂 বই")) == "서울 🙂 বই"
    assert premiums(fair["bpe_spm"], steering) != pytest.approx([1, 1], abs=0.1)
    assert swl.TrainConfig.load(fair["bpe_spm"].path.with_suffix(".record.json")).parity is None


def test_parity_goes_on_when_a_small_language_runs_out(uneven, parallel):
    options = {"variants": [BYTES], "vocab_size": 5000, "group_by": "lang", "parity": parallel}
    assert swl.train(uneven, **options)[BYTES].vocab_size == 5000


def test_a_changed_parallel_text_is_not_reused(uneven, parallel, capsys):
    options = {"variants": [BYTES], "vocab_size": 600, "group_by": "lang", "parity": parallel}
    for rows, reused in ((300, False), (300, True), (200, False)):
        pd.DataFrame(SENTENCES)[:rows].to_csv(parallel, index=False)
        swl.train(uneven, **options)
        assert ("Reusing" in capsys.readouterr().err) == reused


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": {"am": 5}}, "'am' is no group. The groups are: English, Korean, Bengali"),
        ({"weights": {"ko": 2, "Korean": 3}}, "does not name one group of its own"),
        ({"weights": {"ko": 0}}, "weights cannot be 0"),
        ({"weights": {False: 5}}, 'write it as "no"'),
        ({"weights": "even"}, "Give 'equal', or a number"),
        ({"weights": "equal", "group_by": None}, "weights needs groups"),
        ({"weights": "equal", "method": "stock"}, "Leave out method stock"),
        ({"weights": "equal", "where": {"lang": "ko"}}, r"all one group \(Korean\)"),
        ({"parity": "p.csv", "weights": "equal"}, "cannot go with weights"),
        ({"parity": "p.csv", "variants": ["bpe_spm"]}, "parity applies only to"),
        ({"parity": "absent.csv"}, "No file matches"),
    ],
)
def test_bad_shares_are_named(uneven, settings, message):
    with pytest.raises(swl.LabError, match=message):
        swl.train(uneven, **{"group_by": "lang"} | settings)


def test_parity_names_a_missing_column(uneven, parallel):
    pd.DataFrame(SENTENCES)[["en", "ko"]].to_csv(parallel, index=False)
    with pytest.raises(swl.LabError, match="has no column for Bengali: it has en, ko"):
        swl.train(uneven, group_by="lang", parity=parallel)


def test_figures_of_weights_and_parity(corpora, tmp_path):
    articles = pd.concat(
        pd.read_parquet(corpora / f"{n}_filtered.parquet") for n in ("enko", "bnwiki")
    )
    sizes = {"enwiki_sampled": 12, "kowiki": 3, "bnwiki": 1.5}
    mix = pd.concat(first_megabytes(articles[articles["corpus"] == c], sizes[c]) for c in sizes)
    flores = pd.read_parquet(corpora / "flores200.parquet")
    flores[:997].to_parquet(dev := tmp_path / "dev.parquet")
    found = []
    for shares in ({}, {"weights": "equal"}, {"parity": dev}):
        options = {"vocab_size": 16_000, "group_by": "corpus", "normalization": "nfc", **shares}
        tok = swl.train(mix, variants=[BYTES], **options)[BYTES]
        found.append(premiums(tok, flores[997:]))
        print(list(shares), tokens_in(tok, flores["en"][997:]), found[-1])
    assert min(found[0]) > 1.2 and max(found[1]) < min(found[0])
    assert found[2] == pytest.approx([1, 1], abs=0.05)
