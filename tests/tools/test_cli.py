import os
import subprocess
import sys

import pandas as pd
import pytest

import subwordlab as swl
from subwordlab_tools.cli import main
from support import run_cli

ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def test_import_and_help_load_no_heavy_library():
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "import subwordlab.__main__"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    loaded = printed.splitlines()[-1].split()
    heavy = {"datasets", "numpy", "pandas", "polars", "sentencepiece", "tokenizers"}
    assert "subwordlab_tools.cli" in loaded and heavy.isdisjoint(loaded)


def test_the_main_job_under_an_ascii_locale(workspace):
    done = run_cli("train", env=ASCII)
    assert done.returncode == 0, done.stderr
    folder = workspace / "tokenizers" / "starter"
    assert done.stdout.splitlines()[-1] == f"Report: {folder / 'report.html'}"
    assert all(word in done.stdout for word in (*swl.VARIANTS, "English", "Korean", "Bengali"))
    assert "fewest tokens" in done.stdout.splitlines()[0] and "Hangul" not in done.stdout
    assert "starter corpus" in done.stderr and len(done.stderr.splitlines()) < 12
    tok = swl.load_tokenizers(folder)["bpe_spm"]
    typed = run_cli("tokenize", tok.path, "আমি 한글", env={"LC_ALL": "C"})
    assert typed.stdout.split() == tok.tokenize("আমি 한글")
    crlf = "\n" if os.name == "nt" else "\r\n"  # on Windows the pipe adds the CR
    piped = run_cli("tokenize", tok.path, "--ids", stdin=f"আমি\n\n한글{crlf}", env=ASCII)
    rows = [list(map(int, line.split())) for line in piped.stdout.splitlines()]
    assert rows == tok.encode(["আমি", "", "한글"])


def test_four_ekorpkit_commands_leave_four_models(tmp_path, capsys):
    (tmp_path / "data").mkdir()
    bengali = pd.DataFrame({"text": swl.corpus.starter_sentences()["bn"][:100]})
    bengali.to_parquet(tmp_path / "data" / "bnwiki_filtered.parquet")
    for trainer, prefix in (("trainer", "data/"), ("trainer.spm", "")):
        for algorithm in ("bpe", "unigram"):
            words = f"""project.name=book run=tokenizer tokenizer={trainer} tokenizer.name=bnwiki
                tokenizer.dataset.train_file={prefix}bnwiki_filtered.parquet
                tokenizer.model.model_type={algorithm} tokenizer.model.vocab_size=600
                tokenizer.model.character_coverage=0.9995 tokenizer.training.use_sample=false
                tokenizer.batch.num_workers=128 tokenizer.auto=train print_config=true"""
            assert main([*words.split(), f"dir.workspace={tmp_path}"]) == 0
    assert "character_coverage: 0.9995" in capsys.readouterr().err
    tokenizers = swl.load_tokenizers(tmp_path / "tokenizers" / "bnwiki")
    assert {name: tok.vocab_size for name, tok in tokenizers.items()} == dict.fromkeys(
        swl.VARIANTS, 600
    )


def test_flags_and_pairs_override_a_settings_file(tmp_path):
    table, out = tmp_path / "a.csv", tmp_path / "run"
    table.write_text("body,lang\nThe cat sat,en\n서울은 크다,ko\n", encoding="utf-8")
    settings = swl.TrainConfig(name="file", seed=1, variants=["bpe_huggingface"], vocab_size=999)
    arguments = ["train", "--config", settings.save(tmp_path / "s.yaml"), "--seed", 2, table]
    arguments += ["--where", "lang=en", "lowercase=true", "--text-column", "body", "--out", out]
    assert main(list(map(str, arguments))) == 0
    (record,) = swl.training.load_records(out).values()
    assert [record["settings"][key] for key in ("name", "seed", "lowercase")] == ["file", 2, True]
    assert record["corpus"]["read"] == 1


def test_text_columns_and_conditions_add_up(tmp_path, capsys):
    (table := tmp_path / "a.csv").write_text("q,a,lang\nWho?,Me.,en\nQui?,Moi.,fr\nWer?,Ich.,de\n")
    flags = ["--text-column", "q", "--text-column", "a", "--where", "lang=en", "--where", "lang=de"]
    assert main(["sentences", *flags, str(table)]) == 0
    assert capsys.readouterr().out.split() == ["Who?", "Me.", "Wer?", "Ich."]


def test_a_text_may_follow_a_flag_or_look_like_one(four, capsys):
    tok = four["bpe_spm"]
    for words in (["--ids", "a river"], ["--ids", "--", "-ing"]):
        assert main(["tokenize", str(tok.path), *words]) == 0
        assert capsys.readouterr().out.split() == list(map(str, tok.encode(words[-1])))


def test_sentences(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("আমি বই পড়ি। তুমি কোথায়?\n서울은 크다.", encoding="utf-16")
    assert main(["sentences", str(tmp_path / "a.txt")]) == 0
    printed = capsys.readouterr()
    assert printed.out.splitlines() == ["আমি বই পড়ি।", "তুমি কোথায়?", "서울은 크다."]
    assert "Read 2 documents" in printed.err


def test_compare_and_export(run_dir, four, tmp_path, capsys):
    page = tmp_path / "report.html"
    assert main(["compare", str(run_dir), "--text", "꿀벌은 곤충이다", "--html", str(page)]) == 0
    assert " ".join(four["bpe_spm"].tokenize("꿀벌은 곤충이다")) in capsys.readouterr().out
    assert page.stat().st_size > 100_000
    assert main(["export", str(run_dir), "--out", str(tmp_path)]) == 0
    assert capsys.readouterr().out.splitlines() == [str(tmp_path / name) for name in swl.VARIANTS]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train absent.txt", "No file matches"),
        ("train --vocab-size many", "vocab_size"),
        ("train --name ../x", "no slash"),
        ("train vocab_sise=1", "vocab_size"),
        ("train --where corpus", "COLUMN=VALUE"),
        ("train --colour", "unrecognized"),
        ("tokenize absent.model a", "no file"),
        ("compare runs/of/mine", "no file or folder"),
        ("train holdout=1", "holdout"),
        ("train tokenizer=trainer.hf", "trainer.spm"),
        ("trian", "invalid choice"),
    ],
)
def test_a_mistake_exits_2_with_one_message(words, message, capsys):
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert message in line and printed.out == ""


@pytest.mark.skipif(os.name != "posix", reason="closes a pipe")
def test_a_closed_pipe_is_no_error():
    command = [sys.executable, "-m", "subwordlab", "sentences", "starter"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 0
