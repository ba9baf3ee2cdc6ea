"""`subwordlab compare FOLDER --max-vocab N`, on what a class really hands in."""

import json
import shutil

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from tokenizers.normalizers import Lowercase, Replace

import subwordlab as swl
from subwordlab_tools.cli import main
from support import compare, tokens_in, write_lines, zipped

TRAIN, HIDDEN = (swl.corpus.starter_sentences(split=split)["en"] for split in ("train", "heldout"))
CAP = 1000
LEFT_OUT = {
    "big.json": "1,001 pieces, and the cap is 1,000",
    "cut.json": "damaged",
    "cut.model": "damaged",
    "empty.model": "damaged",
    "essay.pdf": "damaged",
    "list.json": "damaged",
    "no_unknown.json": "cannot encode",
    "packed.zip": "damaged",
    "panics.json": "damaged",
    "wrong_half.vocab": "damaged",
}


def byte_bpe(size):
    tok = Tokenizer(models.BPE())
    tok.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tok.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    tok.train_from_iterator(TRAIN[:400], trainer)
    return tok


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    """Thirty entries that can compete, and ten that cannot."""
    folder = tmp_path_factory.mktemp("class") / "entries"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUBWORDLAB_HOME", str(tmp_path_factory.mktemp("workspace")))
        [own] = swl.train(TRAIN, variants=["bpe_spm"], vocab_size=CAP).values()
    folder.mkdir()
    shutil.copy(own.path, folder)
    for number in range(25):
        byte_bpe(400 + 25 * number).save(str(folder / f"student_{number:02}.json"))
    (folder / "김민준").mkdir()
    shutil.copy(own.path, folder / "김민준/mine.model")
    (folder / "김민준/11_your_language.ipynb").write_text("{}")
    (folder / "김민준/card.md").write_text("A card")
    (folder / "김민준/tokenizer_config.json").write_text('{"cut')
    (folder / "wrong_half.vocab").write_text("<unk>\t0\n")
    (folder / ".DS_Store").write_bytes(b"\0")
    byte_bpe(450).save(str(folder / "tokenizer.json"))
    (folder / "<b>browser.json.txt").write_bytes(b"\xef\xbb\xbf" + byte_bpe(460).to_str().encode())
    truncating = byte_bpe(300)
    truncating.enable_truncation(2)
    truncating.save(str(folder / "truncates.json"))

    byte_bpe(CAP + 1).save(str(folder / "big.json"))
    (folder / "cut.json").write_text(byte_bpe(300).to_str()[:999], encoding="utf-8")
    (folder / "cut.model").write_bytes(own.path.read_bytes()[:999])
    (folder / "empty.model").touch()
    (folder / "essay.pdf").write_bytes(b"%PDF-1.7\n")
    (folder / "list.json").write_text("[]")
    just_enough = [(character, -1.0) for character in set("".join(HIDDEN))]
    Tokenizer(models.Unigram(just_enough)).save(str(folder / "no_unknown.json"))
    (folder / "packed.zip").write_bytes(zipped({"a.json": "{}"}))
    panics = json.loads(byte_bpe(300).to_str())
    panics["normalizer"] = {"type": "Precompiled", "precompiled_charsmap": None}
    (folder / "panics.json").write_text(json.dumps(panics))
    return folder


@pytest.fixture
def contest(entries, tmp_path):
    hidden = write_lines(tmp_path / "hidden.txt", HIDDEN)
    return [str(entries), "--corpus", str(hidden), "--no-whole-files", "--max-vocab", str(CAP)]


def test_thirty_are_ranked_and_each_of_the_others_is_named(entries, contest):
    found = compare(*contest)
    tokens = {row["tokenizer"]: row["tokens"] for row in found["ranking"]}
    assert len(tokens) == 30
    assert list(tokens.values()) == sorted(tokens.values())
    assert tokens["김민준/mine.model"] == tokens_in(
        swl.load_tokenizer(entries / "김민준/mine.model"), HIDDEN
    )
    assert tokens["student_24.json"] == sum(map(len, byte_bpe(CAP).encode_batch(HIDDEN)))
    assert list(tokens)[-1] == "truncates.json"

    said = dict(c.split(" is left out: ") for c in found["cautions"] if " is left out: " in c)
    assert said.keys() == LEFT_OUT.keys()
    assert all(why in said[name] for name, why in LEFT_OUT.items())


def test_only_an_entry_that_gives_the_text_back_can_win(contest, tmp_path):
    (folder := tmp_path / "three").mkdir()
    byte_bpe(400).save(str(folder / "honest.json"))
    for name, normalizer in ("lower", Lowercase()), ("no_z", Replace("z", "")):
        tok = byte_bpe(CAP)
        tok.normalizer = normalizer
        tok.save(str(folder / f"{name}.json"))
    first, *others = compare(folder, *contest[1:])["ranking"]
    assert (first["tokenizer"], first["verdict"]) == ("honest.json", "best")
    assert all(row["verdict"] == "loses text" and row["tokens"] < first["tokens"] for row in others)


def test_the_report_can_be_shown_to_the_class(entries, contest, tmp_path, capsys):
    assert main(["compare", *contest, "--html", str(tmp_path / "ranking.html")]) == 0
    assert "cut.json is left out" in capsys.readouterr().out
    page = (tmp_path / "ranking.html").read_text(encoding="utf-8")
    assert "cut.json is left out" in page and "&lt;b&gt;browser" in page
    assert "<b>browser" not in page and str(entries.parent) not in page


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        (lambda words: words[:-1] + ["10"], "big.json is left out"),
        (lambda words: ["absent", *words[1:]], "Give a folder"),
        (lambda words: words[:1] + words[3:], "--corpus"),
        (lambda words: [f"{words[0]}/김민준", *words[1:-2]], "--max-vocab"),
    ],
)
def test_a_mistake_names_its_remedy(change, remedy, contest, capsys):
    assert main(["compare", *change(contest)]) == 2
    assert remedy in capsys.readouterr().err
