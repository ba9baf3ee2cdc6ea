"""The verdict is the one that an expert would give."""

import json
import math
import random
import shutil

import pandas as pd
import pytest
import tokenizers

import subwordlab as swl
from subwordlab.metrics import rank
from subwordlab.reading.parallel import read_parallel
from support import PYTHON, compare, tokens_in, write_lines

TRAIN, NEW = (swl.corpus.starter_sentences(split=split) for split in ("train", "heldout"))
GPT2, XLMR = "openai-community/gpt2", "FacebookAI/xlm-roberta-base"
BERT = "google-bert/bert-base-multilingual-cased"
ONE = {"variants": ["bpe_spm"], "vocab_size": 1500}


def verdicts(rows):
    return {row["tokenizer"]: row["verdict"] for row in pd.DataFrame(rows).to_dict("records")}


def test_one_doubled_space_changes_no_verdict(hub):
    models = {name: swl.load_tokenizer(name) for name in (GPT2, XLMR)}
    texts = TRAIN["en"][:300] + TRAIN["ko"][:300]
    for given in (texts, [texts[0].replace(" ", "  ", 1), *texts[1:]]):
        table = rank(models, given)
        assert verdicts(table) == {XLMR: "best", GPT2: "behind"}
    assert "white space" in table.changes[0] and table.changes[1] == ""


def test_on_amharic_only_bert_loses_text(hub, tmp_path):
    lines = [f"ዛሬ በአዲስ አበባ{' ' * (1 + n % 2)}ዝናብ ነው {n}።" for n in range(60)]
    found = compare(GPT2, XLMR, BERT, "--corpus", write_lines(tmp_path / "am.txt", lines))
    assert verdicts(found["ranking"]) == {XLMR: "best", GPT2: "behind", BERT: "loses text"}
    assert any(f"{XLMR} competes, but changes white space" in c for c in found["cautions"])


def test_folding_competes_and_dropping_vowels_does_not(tmp_path):
    text, options = TRAIN["en"] + TRAIN["bn"], {"variants": ["bpe_huggingface"], "vocab_size": 2000}
    changes = {
        "plain": {},
        "folded": {"lowercase": True, "normalization": "nfkc"},
        "stripped": {"strip_accents": True},
    }
    models = {
        name: swl.train(text, name=name, **options, **own)["bpe_huggingface"]
        for name, own in changes.items()
    }
    # Bengali is under a hundredth of all this text, and English has one character that is stripped.
    english = [*NEW["en"], "Ten m² of ﬁne “silk”.", "A café."] * 3
    table = rank(models, {"en": english, "bn": NEW["bn"][:2]}).set_index("tokenizer")
    assert table.verdict["folded"] == "best" and "case, look-alikes" in table.changes["folded"]
    assert table.verdict["stripped"] == "loses text" and "in Bengali" in table.loss["stripped"]
    assert "loses text" not in set(rank(models, english).verdict)


def test_the_verdict_names_each_group_that_the_winner_serves_badly(byte_level, tmp_path):
    tok = swl.train(TRAIN["en"], **ONE)["bpe_spm"]
    byte_level.native.save(str(rival := tmp_path / "rival.json"))
    rows = [(f"en{n % 6}", text) for n, text in enumerate(NEW["en"])]
    rows += [("bn", "আমি বই পড়ি।"), ("am", "ዛሬ ዝናብ ነው።")]
    pd.DataFrame(rows, columns=["lang", "text"]).to_csv(file := tmp_path / "a.csv", index=False)
    found = compare(tok.path.parent, rival, "--corpus", file)
    assert found["best"] == ["bpe_spm"] and found["verdict"].count("badly") == 2
    assert "serves Bengali badly" in found["verdict"] and "serves am badly" in found["verdict"]


def test_training_text_gets_no_ranking_however_it_comes_back(byte_level, tmp_path, capsys):
    pd.DataFrame(TRAIN)[:300].to_csv(table := tmp_path / "pairs.csv", index=False)
    paragraphs = [" ".join(TRAIN["bn"][n : n + 5]) for n in range(300, 900, 5)]
    files = [write_lines(tmp_path / "texts" / f"{n}.txt", paragraphs[n::3]) for n in range(3)]
    on_table = swl.train(table, text_column="ko", holdout=0.1, **ONE)["bpe_spm"].path.parent
    (tok,) = swl.train(files[0].parent, **ONE).values()
    extension = swl.extend(byte_level, files[0].parent, 100).path.parent
    copy = shutil.copy(files[1], tmp_path / "renamed.txt")
    sentences = write_lines(tmp_path / "sentences.txt", TRAIN["bn"][300:400])
    for words in (
        [on_table, "--parallel", table],
        [tok.path.parent, "--corpus", files[1]],
        [tok.path, "--corpus", copy],
        [tok.path, "--corpus", sentences],
        [extension, "--corpus", files[0].parent],
    ):
        found = compare(*words)
        assert found["best"] == [] and "training text of" in found["verdict"], words
    rivals = {"ours": tok, "other": byte_level}
    assert set(rank(rivals, paragraphs).verdict) == {"no ranking"}
    page = swl.views.write_report(rivals, tmp_path / "report.html", texts=paragraphs)
    assert b"training text of ours" in page.read_bytes()
    capsys.readouterr()
    assert rank(rivals, NEW["bn"] + paragraphs[:9]).equals(rank(rivals, NEW["bn"]))
    assert "Left out 9 of the texts" in capsys.readouterr().err
    new_file = write_lines(files[0].with_name("later.txt"), NEW["bn"])
    assert "training text" not in compare(tok.path, "--corpus", new_file)["verdict"]


def test_on_another_machine_the_record_still_tells(tmp_path, monkeypatch):
    files = [write_lines(tmp_path / "texts" / f"{n}.txt", TRAIN["en"][n:200:2]) for n in range(2)]
    swl.train(files[0].parent, out=tmp_path / "run", **ONE)
    monkeypatch.setenv("SUBWORDLAB_HOME", str(tmp_path / "empty"))
    for corpus in (files[1], shutil.copytree(files[0].parent, tmp_path / "copy")):
        assert "training text" in compare(tmp_path / "run", "--corpus", corpus)["verdict"]


def test_an_extension_scores_no_line_that_it_trained_on(byte_level, tmp_path, capsys):
    lines = TRAIN["bn"][:600] * 2 + TRAIN["bn"][600:]
    file = write_lines(tmp_path / "twice.txt", random.Random(0).sample(lines, len(lines)))
    folder = swl.extend(byte_level, file, 300).path.parent
    (held,) = swl.training.load_heldout(folder).values()
    scored = "".join(held).splitlines()
    assert scored and all(scored.count(line) == lines.count(line) for line in scored)
    rows = json.loads((folder / "extension.json").read_bytes())["comparison"]
    general = next(row for row in rows if row["text"] == "Bengali, general")
    assert general["texts"] < len(NEW["bn"]) + len(scored) + 1
    capsys.readouterr()
    swl.extend(byte_level, write_lines(file, TRAIN["bn"][:500] * 2), 300)
    said = capsys.readouterr().err
    assert "No saving is given" in said and "held out" not in said


def test_a_tokenizer_that_drops_a_language_has_no_premium_for_it(no_unknown, tmp_path):
    table = swl.evaluate(no_unknown, NEW, parallel=True)
    assert list(map(math.isnan, table.premium)) == [False, True, True]
    assert swl.evaluate(no_unknown, NEW, parallel=True, reference="ko").premium.isna().all()
    assert swl.views.plot_metrics(table).axes
    page = swl.views.write_report(no_unknown, tmp_path / "r.html", parallel=NEW)
    assert b"<td>nan" not in page.read_bytes().lower()


def test_files_are_scored_as_they_are(byte_bpe, tmp_path):
    code = (PYTHON / "json" / "tool.py").read_text(encoding="utf-8")
    texts = [f"# {n}\n{code}x = {n}".replace("\n", "\r\n" if n % 2 else "\n") for n in range(12)]
    for number, text in enumerate(texts):
        write_lines(tmp_path / "src" / f"{number}.py", [text])
    plain = tokenizers.Tokenizer.from_file(str(byte_bpe.path))
    plain.save(str(model := tmp_path / "m.json"))
    (row,) = compare(model, "--corpus", tmp_path / "src")["ranking"]
    assert (row["tokens"], row["verdict"]) == (tokens_in(byte_bpe, texts), "best")
    prose = write_lines(tmp_path / "prose.txt", [f"{line}\n" for line in NEW["en"][:20]])
    (row,) = compare(model, "--corpus", prose)["ranking"]
    assert (row["tokens"], row["verdict"]) == (len(byte_bpe.encode(prose.read_text())), "best")


def test_parallel_columns_are_taken_for_what_they_are(run_dir, four, tmp_path, capsys):
    notes = ["Check this one."] * 10 + [None] * 90
    indonesian = [f"Ini kalimat nomor {n}." for n in range(100)]
    columns = {"ko-KR": NEW["ko"][:100], "en-US": NEW["en"][:100], "id": indonesian, "notes": notes}
    pd.DataFrame(columns).to_csv(file := tmp_path / "p.csv", index=False)
    texts = read_parallel(file)
    assert list(texts) == ["ko-KR", "en-US", "id"] and len(texts["id"]) == 100
    assert "mostly empty: notes" in capsys.readouterr().err
    assert swl.evaluate(four, texts, parallel=True).attrs["reference"] == "en-US"
    assert len(read_parallel(file, columns=["en-US", "notes"])["notes"]) == 10
    assert "lack a translation, in notes" in capsys.readouterr().err
    corpus = write_lines(tmp_path / "a.txt", indonesian)
    found = compare(run_dir, "--corpus", corpus, "--parallel", file, "--columns", "en-US,id")
    assert {row["language"] for row in found["premiums"]} == {"en-US", "id"}


def test_a_row_with_no_group_gets_no_equal_say():
    rows = [{"lang": code, "text": text} for code in ("en", "ko") for text in TRAIN[code][:50]]
    with pytest.raises(swl.LabError, match=r"no lang.*\(blank\)"):
        swl.train([*rows, {"lang": None, "text": "zzz"}], group_by="lang", weights="equal", **ONE)


def test_a_model_keeps_its_own_record_when_a_later_one_takes_its_file_name():
    first, second = (swl.train(TRAIN[code][:300], **ONE)["bpe_spm"] for code in ("en", "bn"))
    assert first.path == second.path
    assert rank(first, TRAIN["en"][:300]).verdict[0] == "no ranking"
    assert rank(first, TRAIN["bn"][:300]).verdict[0] == "best"


def test_a_folded_roman_numeral_is_no_change_of_case(byte_level):
    native = tokenizers.Tokenizer.from_str(byte_level.native.to_str())
    native.normalizer = tokenizers.normalizers.NFKC()
    table = rank({"nfkc": native}, [f"Sejong Ⅱ and Ａ{n}" for n in range(12)])
    assert table.changes[0] == "look-alikes in 100% of texts"
