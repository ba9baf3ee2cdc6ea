import os
import subprocess
import sys
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import regex
from datasets import Dataset

import subwordlab as swl
from subwordlab.corpus import hold_out, lab_sentences, starter_sentences
from support import ROOT, Read

SCRIPTS = {"en": "Latin", "ko": "Hangul", "bn": "Bengali"}


def test_size_and_the_data_card_agree():
    articles, sentences = len(swl.corpus.lab_corpus("bnwiki")), len(starter_sentences()["en"])
    assert articles >= 100 and sentences >= 1200
    card = (ROOT / "data" / "README.md").read_text(encoding="utf-8")
    assert f"{articles} articles" in card and f"{sentences:,} sentences" in card
    assert "model-written" in card


def test_files_are_nfc_with_lf():
    for path in (ROOT / "data").rglob("*.*"):
        text = path.read_bytes().decode("utf-8")
        assert unicodedata.is_normalized("NFC", text) and "\r" not in text, path.name


@pytest.mark.parametrize("language", SCRIPTS)
def test_each_line_is_one_new_sentence_in_its_script(language):
    sentences = starter_sentences()[language]
    assert len(set(sentences)) == len(sentences)
    for sentence in sentences:
        assert regex.search(rf"\p{{{SCRIPTS[language]}}}", sentence), sentence
        assert regex.search(r"[.?!।][\"”’]?$", sentence), sentence


@pytest.mark.parametrize("language", ["ko", "bn"])
def test_aligned_sentences_name_the_same_years(language):
    def years(sentence):
        return {int(year) for year in regex.findall(r"(?<![\d,.])\d{4}(?![\d])", sentence)}

    corpus = starter_sentences()
    pairs = zip(corpus["en"], corpus[language], strict=True)
    agree = [years(english) <= years(other) for english, other in pairs if years(english)]
    assert len(agree) > 200 and sum(agree) / len(agree) > 0.97


def test_it_has_what_real_text_has():
    text = {language: " ".join(lines) for language, lines in starter_sentences().items()}
    assert all(part in text["bn"] for part in ("\u200c", "\u200d", "ক্ষ", "ড.", "১৯", "("))
    assert regex.search(r"\p{Han}", text["ko"]) and regex.search(r"[A-Z]\p{Hangul}", text["ko"])


def test_each_block_of_each_article_has_the_three_languages():
    block = r"en: .+\nko: .+\nbn: .+\n"
    for path in (ROOT / "data" / "starter").iterdir():
        text = path.read_text(encoding="utf-8")
        assert regex.fullmatch(rf"{block}\n{block}(\n(--\n\n)?{block})+", text), path.name


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("enko", {"enwiki_sampled", "kowiki"}),
        ("bnwiki", {"bnwiki"}),
        ("starter", {"enwiki_sampled", "kowiki", "bnwiki"}),
    ],
)
def test_a_lab_falls_back_on_the_starter_corpus_and_says_so(name, labels, capsys):
    table = swl.corpus.lab_corpus(name)
    assert "starter corpus" in capsys.readouterr().err
    assert set(table["corpus"]) == labels
    assert table.column_names == ["id", "title", "url", "text", "corpus", "num_chars", "num_words"]


def put(workspace, name, table):
    (workspace / "data").mkdir(exist_ok=True)
    pq.write_table(pa.table(table), path := workspace / "data" / f"{name}_filtered.parquet")
    return path


def test_a_fetched_file_wins_except_over_starter(workspace):
    put(workspace, "enko", {"text": ["Real."]})
    assert "Wikipedia articles" in Read("enko").said
    assert Read("enko") == ["Real."] != Read("starter")


def test_other_strings_are_no_names(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in ("sw", "a/b.txt", "", "한글"):
        with pytest.raises(swl.LabError, match="No file matches"):
            Read(text)
    put(workspace, "swwiki", {"text": ["Habari."]})
    assert Read("sw") == Read("swwiki") == ["Habari."]
    (tmp_path / "sw").mkdir()
    (tmp_path / "sw" / "mine.txt").write_text("My own.")
    assert Read("sw") == ["My own."]


@pytest.mark.parametrize("name", ["starter", "enko", "bnwiki"])
def test_an_article_is_held_out_in_all_languages_together(name):
    parts = hold_out(swl.corpus.lab_corpus(name).shuffle(seed=1))
    assert not set(parts["train"]["id"]) & set(parts["test"]["id"])
    held = starter_sentences(split="heldout")
    test_text, train_text = (" ".join(parts[side]["text"]) for side in ("test", "train"))
    for language in {"starter": SCRIPTS, "enko": ["en", "ko"], "bnwiki": ["bn"]}[name]:
        assert all(line in test_text and line not in train_text for line in held[language])


def test_the_splits_of_the_starter_corpus_make_the_whole():
    train, held = (starter_sentences(split=split)["ko"] for split in ("train", "heldout"))
    assert sorted(train + held) == sorted(starter_sentences()["ko"])
    with pytest.raises(swl.LabError, match="heldout"):
        starter_sentences(split="held-out")


def test_without_ids_copies_stay_together_and_the_seed_matters():
    data = Dataset.from_dict({"text": [f"text {number % 20}" for number in range(40)]})
    first, other = (hold_out(data, fraction=0.25, seed=seed)["test"]["text"][:] for seed in (1, 2))
    assert len(first) == 10 and len(set(first)) == 5 and set(first) != set(other)


@pytest.mark.parametrize(
    ("data", "fraction"), [(["a", "b"], 0), (["a", "b"], 1), (["a", "a"], 0.5)]
)
def test_an_impossible_split_is_refused(data, fraction):
    with pytest.raises(swl.LabError):
        hold_out(Dataset.from_dict({"text": data}), fraction=fraction)


def test_the_draw_is_the_same_in_a_new_process():
    code = "import subwordlab as s; print(ascii(s.corpus.starter_sentences(split='heldout')))"
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.strip() == ascii(starter_sentences(split="heldout"))


def test_lab_sentences_are_bounded_and_disjoint():
    train, heldout = lab_sentences(limit=8000)
    assert list(train) == list(heldout) == ["en", "ko", "bn"]
    for language, sentences in train.items():
        assert sum(map(len, sentences[:-1])) < 8000 <= sum(map(len, sentences))
        assert heldout[language] and not set(sentences) & set(heldout[language])
        held_text = " ".join(starter_sentences(split="heldout")[language])
        assert all(sentence in held_text for sentence in heldout[language])


def test_lab_sentences_refuse_what_is_no_table_of_articles(workspace):
    with pytest.raises(swl.LabError, match="no corpus named"):
        lab_sentences("klingon")
    put(workspace, "enko", {"words": ["Real."]})
    with pytest.raises(swl.LabError, match="enko_filtered.parquet"):
        lab_sentences("enko")
