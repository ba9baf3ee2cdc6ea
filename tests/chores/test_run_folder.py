import errno
import json
import shutil
from pathlib import Path

import pytest

import subwordlab as swl

VARIANT = "bpe_huggingface"
STORED = Path(__file__).with_name("stored")


@pytest.fixture
def train(lines, tmp_path):
    def run(**settings):
        options = {"variants": [VARIANT], "vocab_size": 900, "out": tmp_path} | settings
        return swl.train(lines, **options)[VARIANT]

    return run


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def test_the_same_run_is_reused(train, tmp_path, capsys):
    train()
    before = snapshot(tmp_path)
    capsys.readouterr()
    train(workers=1)
    assert "Reusing bpe_huggingface" in capsys.readouterr().err
    assert snapshot(tmp_path) == before


def test_an_automatic_size_is_not_searched_for_twice(run_dir, tmp_path, capsys):
    swl.train("starter", out=shutil.copytree(run_dir, tmp_path / "copy"))
    said = capsys.readouterr().err
    assert f"Reusing {', '.join(swl.VARIANTS)}" in said and "Trained" not in said


def test_other_settings_keep_the_earlier_model(train, tmp_path, capsys):
    cased = train()
    cased_file = cased.path.read_bytes()
    lower = train(lowercase=True)
    assert lower.path == cased.path
    assert cased.path.with_suffix(".1.json").read_bytes() == cased_file
    assert swl.load_tokenizers(tmp_path)[VARIANT].vocab == lower.vocab != cased.vocab
    capsys.readouterr()
    assert train().path.read_bytes() == cased_file
    assert "Trained" not in capsys.readouterr().err
    assert swl.load_tokenizers(tmp_path)[VARIANT].vocab == cased.vocab
    files = set(snapshot(tmp_path))
    train(lowercase=True), train()  # going back and forth adds no more copies
    assert set(snapshot(tmp_path)) == files


@pytest.mark.parametrize("suffix", [".json", ".record.json"])
def test_damage_is_named_and_training_mends_it(train, tmp_path, suffix):
    tok = train()
    damaged = tok.path.with_suffix(suffix)
    damaged.write_bytes(damaged.read_bytes()[:100])
    with pytest.raises(swl.LabError, match=f"{damaged.name} is .*damaged"):
        swl.load_tokenizers(tmp_path)
    train()
    assert swl.load_tokenizers(tmp_path)[VARIANT].vocab == tok.vocab


def test_a_variant_of_a_later_release_is_left_out_and_left_alone(train, tmp_path, capsys):
    record = json.loads(train().path.with_suffix(".record.json").read_bytes())
    later = tmp_path / "corpus_later_vocab_900.record.json"
    later.write_text(json.dumps(record | {"variant": "later", "order": 2}), encoding="utf-8")
    assert list(swl.load_tokenizers(tmp_path)) == [VARIANT]
    assert "Leaving out later" in capsys.readouterr().err
    train(lowercase=True)
    assert later.exists()
    with pytest.raises(swl.LabError, match="no variant 'later'"):
        swl.train(config=later)


def test_a_deleted_list_of_pieces_is_written_again(train, tmp_path):
    listing = train().path.with_suffix(".vocab.txt")
    before = snapshot(tmp_path)
    listing.unlink()
    train()
    assert snapshot(tmp_path) == before


def test_a_newer_format_is_refused_and_left_alone(train, tmp_path):
    record = train().path.with_suffix(".record.json")
    record.write_text(json.dumps({"format": 2}), encoding="utf-8")
    before = snapshot(tmp_path)
    for use in (train, lambda: swl.load_tokenizers(tmp_path), lambda: swl.train(config=record)):
        with pytest.raises(swl.LabError, match="newer subwordlab"):
            use()
    assert snapshot(tmp_path) == before


def test_a_full_disk_at_any_write_leaves_earlier_results(train, tmp_path, monkeypatch):
    earlier, write = train(), Path.write_bytes

    def write_until_full(path, content):
        if next(left, None) is None:
            write(path, content[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    before = snapshot(tmp_path)
    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    for good_writes in range(20):  # each try gets one write further, until the run fits
        left = iter(range(good_writes))
        try:
            train(lowercase=True)
            break
        except swl.LabError as error:
            assert "the disk is full" in str(error)
            assert snapshot(tmp_path) == before
    assert good_writes >= 5  # the corpus, the job, the model, its list of pieces and its record
    assert swl.load_tokenizer(earlier.path.with_suffix(".1.json")).vocab == earlier.vocab


def test_an_unwritable_folder_is_named(train, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(swl.LabError, match="Cannot write to .*file"):
        train(out=tmp_path / "file" / "run")


def test_a_folder_without_models_is_named(tmp_path):
    with pytest.raises(swl.LabError, match="holds no trained models"):
        swl.load_tokenizers(tmp_path)


@pytest.mark.parametrize("folder", sorted(STORED.glob("format_*")), ids=lambda path: path.name)
def test_a_run_folder_of_every_format_opens(folder):
    expected = json.loads((folder / "expected_ids.json").read_bytes())
    tokenizers = swl.load_tokenizers(folder)
    assert {name: tok.encode(expected["text"]) for name, tok in tokenizers.items()} == expected[
        "ids"
    ]
    for path in [*folder.glob("*.record.json"), folder / "settings.yaml"]:
        assert swl.TrainConfig.load(path).name == "tiny"


def test_a_model_from_before_the_newer_settings_keeps_its_key(tmp_path):
    """The key is that of commit 3a7f7df, so the folders that it wrote are reused."""
    texts = ["one small line", "and one more"]
    swl.train(texts, variants=["bpe_spm"], vocab_size=280, pipeline=1, out=tmp_path)
    assert (
        swl.training.load_records(tmp_path)["bpe_spm"]["key"] == "67a1ee72879aa69d3c81a3ced6c0820e"
    )


def test_an_older_run_keeps_its_ids_and_its_held_out_text(tmp_path):
    """Its corpus has a literal ▁, CRLF and a special token, which are all read otherwise today."""
    folder = shutil.copytree(STORED / "with_heldout", tmp_path / "run")
    expected = json.loads((folder / "expected_ids.json").read_bytes())
    held = swl.training.load_heldout(folder)
    assert sum(map(len, held.values())) == 3
    for name, tok in swl.load_tokenizers(folder).items():
        record = tok.path.with_suffix(".record.json")
        again = swl.train(expected["corpus"], config=record, out=tmp_path / name)[name]
        assert again.path.read_bytes() == tok.path.read_bytes()
        assert tok.encode(expected["text"]) == expected["ids"][name]
    swl.train(expected["corpus"], variants=["bpe_spm"], vocab_size=330, name="tiny", out=folder)
    assert not list(folder.glob("*.jsonl"))  # a run in the folder moves it to the workspace
    for path in folder.glob("*_spm_*"):
        path.unlink()
    assert swl.training.load_heldout(folder) == held
