"""What is held out, in which groups, and what the saved models have seen."""

import json
import random
import unicodedata

import pandas as pd
import pytest

import subwordlab as swl
from subwordlab.chores.heldout import load_heldout
from subwordlab.chores.run_folder import load_records
from subwordlab_tools.cli import main
from support import write_lines

ONE = {"variants": ["bpe_huggingface"], "vocab_size": 1100}
FLAGS = ["--variant", "bpe_huggingface", "--vocab-size", "1100"]


@pytest.fixture(scope="module")
def sentences():
    return {code: texts[:200] for code, texts in swl.corpus.starter_sentences().items()}


def held_out(corpus, out, **settings):
    swl.train(corpus, out=out, **{"holdout": 0.1, **ONE, **settings})
    return load_heldout(out)


def model(folder):
    return swl.load_tokenizers(folder)["bpe_huggingface"].path.read_bytes()


def command(capsys, *words):
    """Run `train`, and return its output on one line."""
    assert main(["train", *map(str, words)]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_python_holds_nothing_out_unless_asked(sentences, tmp_path):
    swl.train(sentences["en"], out=tmp_path, **ONE)
    with pytest.raises(swl.LabError, match="No text was held out"):
        load_heldout(tmp_path)
    with pytest.raises(swl.LabError, match="two different documents"):
        swl.train(["the same"] * 50, holdout=0.1, **ONE)


def test_the_models_learn_from_exactly_the_rest(sentences, tmp_path):
    korean = sentences["ko"]
    corpus = [*korean, *korean, *(f"  {unicodedata.normalize('NFD', text)}\n" for text in korean)]
    (held,) = held_out(corpus, tmp_path / "a").values()
    assert len(held) == 40 and set(held) <= set(corpus)  # a tenth of the different spellings

    def plain(text):
        return unicodedata.normalize("NFC", text).strip()

    rest = [text for text in corpus if plain(text) not in set(map(plain, held))]
    swl.train(rest, out=tmp_path / "b", **ONE)
    assert model(tmp_path / "a") == model(tmp_path / "b")


def test_a_sample_of_sentences_has_none_of_the_held_out_documents(sentences, tmp_path):
    marks = [chr(0x4E00 + i) for i in range(50)]
    corpus = [f"The first has {mark}. The second has {mark}." for mark in marks]
    (held,) = held_out(corpus, tmp_path, sample=0.99, character_coverage=1).values()
    known = set(swl.load_tokenizers(tmp_path)["bpe_huggingface"].vocab)
    assert set(marks) - known == set(marks) & set("".join(held)) != set()


def test_the_draw_follows_the_seed_and_not_the_order(sentences, tmp_path):
    texts = sentences["en"]
    first = held_out(texts, tmp_path)
    assert first == held_out(iter(texts[::-1]), tmp_path) != held_out(texts, tmp_path, seed=1)


def test_groups_come_from_a_column_then_files_then_scripts(sentences, tmp_path):
    rows = [
        (text, code, f"t{i % 2}") for code in sentences for i, text in enumerate(sentences[code])
    ]
    table, out = pd.DataFrame(rows, columns=["text", "Lang", "topic"]), tmp_path / "run"
    held = held_out(table, out)
    assert {name: len(texts) for name, texts in held.items()} == dict.fromkeys(
        ["English", "Korean", "Bengali"], 20
    )
    assert set(held["Korean"]) <= set(sentences["ko"])
    assert list(held_out(table, out, group_by="topic")) == ["t0", "t1"]
    for code, texts in sentences.items():
        write_lines(tmp_path / "few" / f"{code}.txt", texts)
        for part in range(10):
            write_lines(tmp_path / "many" / f"{code}{part}.txt", texts[part::10])
    assert list(held_out(tmp_path / "few", out)) == ["bn.txt", "en.txt", "ko.txt"]
    assert set(held_out(tmp_path / "many", out)) == {"Latin", "Hangul", "Bengali"}
    assert len(held_out(tmp_path / "many", out, group_by="file")) == 30
    with pytest.raises(swl.LabError, match="no column 'genre'.*group_by"):
        swl.train(table, group_by="genre", **ONE)
    with pytest.raises(swl.LabError, match="more than 300 groups"):
        swl.train(table.assign(id=table.index), group_by="id", **ONE)


def test_japanese_is_one_group_and_chinese_another(tmp_path):
    forms = ["東京大学医学部附属病院の{}", "ひらがなだけのぶん{}", "コンピューター{}", "第{}章概要"]
    japanese = [form.format(i) for form in forms for i in range(20)]
    chinese = [
        f"这条河从西边的高山上流下来，经过许多城市和村庄，最后流进东边的大海{i}。"
        for i in range(20)
    ]
    held = held_out(japanese + chinese, tmp_path)
    assert {name: len(texts) for name, texts in held.items()} == {"Japanese": 8, "Han": 2}
    assert set(held["Han"]) <= set(chinese)


def test_every_group_is_held_out_or_named(sentences, tmp_path, capsys):
    languages = [f"l{i}" for i in range(9) for _ in range(2)] + ["big"] * 181 + ["alone"]
    held = held_out(pd.DataFrame({"text": sentences["en"], "language": languages}), tmp_path)
    assert set(held) == set(languages) - {"alone"}
    assert "Nothing is held out of alone" in capsys.readouterr().err


def test_a_small_corpus_is_trained_once_and_the_saved_model_is_scored(sentences, tmp_path, capsys):
    code = [f"{'    ' * (i % 4)}{text}" for i, text in enumerate(sentences["en"])]
    file = write_lines(tmp_path / "code.txt", code)
    said = command(capsys, file, *FLAGS, "--out", tmp_path / "command")
    (held,) = held_out(file, tmp_path / "held").values()
    unseen = swl.load_tokenizers(tmp_path / "held")["bpe_huggingface"]
    assert any(text.startswith("    ") for text in held)
    assert said.startswith(f"bpe_huggingface needs {sum(map(len, unseen.encode(held))):,} tokens")
    swl.train(file, out=tmp_path / "python", **ONE)
    assert model(tmp_path / "command") == model(tmp_path / "held") != model(tmp_path / "python")
    for run in ("command", "held"):
        (record,) = (tmp_path / run).glob("*.record.json")
        command(capsys, "--config", record, "--out", tmp_path / "again")
        assert model(tmp_path / "again") == model(tmp_path / run)


def test_a_large_corpus_holds_out_300_kb_at_most(tmp_path, capsys):
    dice, starter = random.Random(0), swl.corpus.starter_sentences()
    rows = [("en", " ".join(dice.sample(starter["en"], 20))) for _ in range(11000)]
    rows += [("ko", text) for text in starter["ko"][:30]]
    pd.DataFrame(rows, columns=["lang", "text"]).to_parquet(file := tmp_path / "large.parquet")
    assert "held out with seed 42" in command(capsys, file, *FLAGS, "--out", tmp_path / "run")
    held = load_heldout(tmp_path / "run")
    assert len(held["Korean"]) == 3
    assert 250_000 < sum(len(text.encode()) for text in held["English"]) <= 300_000
    (path,) = (tmp_path / "run").glob("*.record.json")
    command(capsys, "--config", path, "--out", tmp_path / "again")
    assert model(tmp_path / "again") == model(tmp_path / "run")
    assert main(["compare", str(tmp_path / "run")]) == 0
    assert "held out from training" in " ".join(capsys.readouterr().out.split())

    record = json.loads(path.read_bytes())  # as it was before there was such a setting
    del record["settings"]["holdout"], record["settings"]["group_by"]
    path.write_text(json.dumps(record))
    command(capsys, "--config", path, "--out", tmp_path / "old")
    assert "heldout" not in load_records(tmp_path / "old")["bpe_huggingface"]["corpus"]


@pytest.mark.parametrize(
    ("count", "words", "why"),
    [(200, ["holdout=0"], "holdout is 0"), (30, [], "too little"), (1, [], "too little")],
)
def test_with_nothing_held_out_there_is_no_ranking(sentences, tmp_path, capsys, count, words, why):
    file = write_lines(tmp_path / "a.txt", sentences["en"][:count])
    said = command(capsys, file, *words, *FLAGS, "--variant", "bpe_spm", "--out", tmp_path / "run")
    assert said.startswith("No ranking is possible") and why in said
    assert "training text" in said and "fewest" not in said


def test_documents_too_long_to_score_are_mentioned(sentences, tmp_path, capsys):
    file = write_lines(tmp_path / "a.txt", [*sentences["en"], " ".join(sentences["en"] * 9)])
    assert "over 60 KB (90% of the text) are not scored" in command(capsys, file, *FLAGS)
