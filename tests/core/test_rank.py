"""The verdict: `rank`, what counts as lost text, and `subwordlab compare`."""

import math
import random

import pandas as pd
import pytest
from tokenizers import Tokenizer, decoders, models, normalizers

import subwordlab as swl
from subwordlab.metrics import rank
from subwordlab_tools.cli import main
from support import compare


@pytest.fixture(scope="module")
def texts():
    return swl.corpus.starter_sentences(split="heldout")


def letters(*merges, normalizer=None):
    """A BPE over a few letters, with these merges."""
    pieces = ["<unk>", *"abcd \n", *merges]
    vocab = {piece: i for i, piece in enumerate(pieces)}
    native = Tokenizer(models.BPE(vocab, list(map(tuple, merges)), unk_token="<unk>"))
    native.decoder, native.normalizer = decoders.Fuse(), normalizer
    return swl.Tokenizer(native)


def verdicts(table):
    return dict(zip(table.tokenizer, table.verdict, strict=True))


def test_a_clear_lead_wins_and_twins_tie(four, byte_level, texts):
    ours, korean = four["bpe_spm"], texts["ko"]
    table = rank({"bytes": byte_level, "ours": ours}, korean)
    assert list(verdicts(table).items()) == [("ours", "best"), ("bytes", "behind")]
    assert list(table.tokens) == [sum(map(len, tok.encode(korean))) for tok in (ours, byte_level)]
    assert table.gap[1] == pytest.approx(table.tokens[1] / table.tokens[0] - 1)
    assert 0 < table.gap_low[1] < table.gap[1] < table.gap_high[1]
    for same in ({"a": korean[:9], "b": korean[9:]}, pd.DataFrame({"text": korean, "id": 1})):
        assert rank({"bytes": byte_level, "ours": ours}, same).equals(table)
    assert list(rank({"a": ours, "b": ours}, korean).verdict) == ["tie", "tie"]


def test_the_bootstrap_is_paired():
    """One token saved in each document is lost in their lengths, unless the draws are shared."""
    documents = ["ab" + "c" * 2**i for i in range(12)]
    assert list(rank({"plain": letters(), "ab": letters("ab")}, documents).verdict) == [
        "best",
        "behind",
    ]


def test_copies_are_no_more_evidence(four, texts):
    once, often = (rank(four, texts["en"][:10] * times) for times in (1, 30))
    assert list(often.tokens) == list(30 * once.tokens)
    assert list(often.gap_low) == pytest.approx(list(once.gap_low))


def test_a_path_is_not_scored_as_text(four):
    with pytest.raises(swl.LabError, match="load_corpus"):
        rank(four, "test.csv")


def test_equals_are_seldom_told_apart():
    dice, equals = random.Random(0), {"ab": letters("ab"), "cd": letters("cd")}
    draws = ([" ".join(dice.choices(["ab", "cd"], k=30)) for _ in range(10)] for _ in range(100))
    assert 88 <= sum(rank(equals, documents).verdict[0] == "tie" for documents in draws) < 100


@pytest.mark.parametrize(
    ("ending", "normalizer", "cause"),
    [
        ("z", None, "1.7% of characters lost"),
        ("a", normalizers.Replace("c", ""), "25% of characters lost"),
    ],
)
def test_one_that_loses_text_never_wins(byte_level, ending, normalizer, cause, capsys):
    documents = ["abcd" * i + ending for i in range(10, 20)]
    rivals = {"lossy": letters("ab", "cd", normalizer=normalizer), "whole": byte_level}
    table = rank(rivals, documents)
    assert list(table.verdict) == ["best", "loses text"] and table.gap[1] < 0
    assert cause in table.loss[1] and table.loss[0] == ""
    assert list(rank(rivals["lossy"], documents).verdict) == ["loses text"]
    figure = swl.views.plot_metrics(swl.evaluate(rivals, {"en": documents}), measures="tokens")
    assert table.loss[1] in capsys.readouterr().err
    assert f"† lossy loses text. In English: {table.loss[1]}" in " ".join(
        figure.get_supxlabel().split()
    )


def test_text_that_vanishes_is_counted(no_unknown, capsys):
    row = swl.evaluate(no_unknown, {"en": ["the 서울 house"]}).iloc[0]
    assert (row.unknown_rate, row.lost_rate) == (0, 2 / 10)
    assert "20% of characters lost" in capsys.readouterr().err


def test_too_little_text_gives_no_ranking(four, capsys):
    table = rank(four, ["a river", "the sea"] * 50)
    assert set(table.verdict) == {"no ranking"} and table.gap.isna().all()
    assert "No ranking is possible" in capsys.readouterr().err


def test_words_are_not_counted_without_spaces(four, capsys):
    texts = {
        "zh": ["这条河流向大海。"],
        "th": ["แม่น้ำไหลลงทะเล และฝนก็ตก"],
        "dna": ["ACGT" * 50],
        "ko": ["한자로 大韓民國이라고 쓰고 그렇게 읽는다."],
        "cut": ["这条 河 流向 大海 。"],
    }
    table = swl.evaluate(four["bpe_spm"], texts)
    assert list(map(math.isnan, table.tokens_per_word)) == [True, True, True, False, False]
    assert "not counted in zh, th, dna" in capsys.readouterr().err
    assert swl.views.plot_metrics(table).get_suptitle() == "Bytes per token"


def test_compare_takes_any_mix_and_any_text(run_dir, four, byte_level, texts, tmp_path, capsys):
    for name in "ab":
        (tmp_path / name).mkdir()
        byte_level.native.save(str(tmp_path / name / "m.json"))
    code = ["\n".join(f"        return river[{i % 15}]" for i in range(20))]
    (tmp_path / "code.py").write_bytes(code[0].encode())
    pd.DataFrame({"body": texts["ko"]}).to_csv(tmp_path / "news.csv", index=False)
    pd.DataFrame(texts).to_parquet(tmp_path / "parallel.parquet")
    found = compare(
        *(run_dir, tmp_path / "a/m.json", "--corpus", tmp_path / "code.py", tmp_path / "b/m.json"),
        *("--corpus", tmp_path / "news.csv", "--parallel", tmp_path / "parallel.parquet"),
        *("--html", tmp_path / "r.html", "--text", "rivers"),
    )
    everyone = four | {"a/m.json": byte_level, "b/m.json": byte_level}
    assert {row["tokenizer"]: row["tokens"] for row in found["ranking"]} == {
        name: sum(map(len, tok.encode(code + texts["ko"]))) for name, tok in everyone.items()
    }
    assert found["verdict"].startswith(found["best"][0])
    assert {row["group"] for row in found["groups"]} == {"code.py", "news.csv"}
    assert "premium" not in found["groups"][0]
    premiums = swl.evaluate(everyone, texts, parallel=True).set_index(["tokenizer", "language"])
    assert {
        (r["tokenizer"], r["language"]): r["premium"] for r in found["premiums"]
    } == pytest.approx(premiums.premium.to_dict())
    assert found["tokens"]["bpe_spm"] == four["bpe_spm"].tokenize("rivers")
    assert found["report"] == str(tmp_path / "r.html")
    for card in found["models"]:
        exec(card["load"], {})


@pytest.mark.parametrize(
    ("words", "why"), [([], "--corpus"), (["--corpus", "starter"], "training")]
)
def test_compare_ranks_nothing_on_text_that_cannot_decide(run_dir, capsys, words, why):
    found = compare(run_dir, *words)
    assert (
        found["best"] == []
        and found["verdict"].startswith("No ranking")
        and why in found["verdict"]
    )


def test_compare_knows_one_training_file_and_a_starved_model(tmp_path, capsys):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for number, file in enumerate(files):
        file.write_text("\n".join(chr(0x4E00 + 200 * number + i) * 3 for i in range(200)), "utf-8")
    swl.train(files, variants=["bpe_huggingface"], vocab_size=670, out=tmp_path / "run")
    found = compare(tmp_path / "run", "--corpus", files[1])
    assert "training text" in found["verdict"] and "hardly any room" in found["cautions"][-1]


def test_training_text_is_found_among_millions_of_sentences(tmp_path, workspace):
    lines = [f"Sentence number {number} is its own." for number in range(40)]
    trained = swl.train(lines, variants=["bpe_spm"], vocab_size=300, out=tmp_path)
    name = swl.training.load_records(tmp_path)["bpe_spm"]["corpus"]["trained"]
    hashes = workspace / "heldout" / name
    hashes.write_bytes(bytes(8 * 4_500_000) + hashes.read_bytes())
    assert verdicts(rank(trained, lines)) == {"bpe_spm": "no ranking"}
    assert verdicts(rank(trained, [line.lower() for line in lines])) == {"bpe_spm": "best"}


def test_compare_refuses_an_option_that_would_do_nothing(run_dir, capsys):
    assert main(["compare", str(run_dir), "--group-by", "lang"]) == 2
    assert "--group-by needs a corpus" in capsys.readouterr().err


def test_the_verdict_names_a_group_that_disagrees(four, byte_level, texts, tmp_path, capsys):
    train = swl.corpus.starter_sentences(split="train")
    english = swl.train(train["en"], variants=["bpe_spm"], name="e")
    mixed = swl.train(sum(train.values(), []), variants=["bpe_spm"], vocab_size=2000, name="m")
    pd.DataFrame(texts).to_csv(tmp_path / "p.csv", index=False)
    models = [tok.path.parent for tok in (*english.values(), *mixed.values())]
    found = compare(*models, "--parallel", tmp_path / "p.csv")
    assert found["best"] == ["m/bpe_spm"]
    assert any("more than e/bpe_spm for English" in caution for caution in found["cautions"])


def test_multilingual_bert_does_not_win_amharic(hub, run_dir, tmp_path, capsys):
    (tmp_path / "am.txt").write_text("\n".join(f"ዛሬ ዝናብ ነው {i}" for i in range(20)), "utf-8")
    bert = "google-bert/bert-base-multilingual-cased"
    assert main(["compare", bert, str(run_dir), "--corpus", str(tmp_path / "am.txt")]) == 0
    said = capsys.readouterr().out
    assert bert not in said.splitlines()[0]
    rows = [line for line in said.splitlines() if bert in line and " -" in line]
    assert len(rows) == 2 and all(row.endswith("loses text") for row in rows)
    assert f"{bert} loses text: 82% of characters lost" in said
