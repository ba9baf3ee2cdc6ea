"""Which files make a corpus, and files that are not what they seem."""

import shutil

import pytest
from datasets import Dataset

import subwordlab as swl
from subwordlab_tools.cli import main
from support import Read

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
LINES = ["The cat sat on the mat.", "서울은 크다."]


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A folder with one text file, and the default workspace inside it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUBWORDLAB_HOME")
    (tmp_path / "a.txt").write_text("\n".join(LINES), encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize("out", [[], ["--out", "run"], ["--out", "."]])
@pytest.mark.parametrize("corpus", [".", "**", "*", "**/*.txt"])
def test_a_second_run_does_not_read_the_first(here, capsys, corpus, out):
    for _ in range(2):
        assert main(["train", corpus, "--variant=bpe_spm", *out]) == 0
    assert "Reusing bpe_spm" in capsys.readouterr().err


def test_a_shell_glob_spares_our_files_too_but_what_is_named_is_read(here, monkeypatch):
    (model,) = swl.train("a.txt", variants=["bpe_spm"]).values()
    (here / "workspace" / "mine.txt").write_text("My own.")
    listing = model.path.with_suffix(".vocab.txt")
    read = Read(["a.txt", "workspace", listing])
    assert read == LINES and read.skipped == {"workspace or run file": 2}
    assert Read("workspace/*.txt") == Read("workspace/**/*.txt") == ["My own."]
    assert len(Read(listing)) == model.vocab_size
    monkeypatch.setenv("SUBWORDLAB_HOME", "elsewhere")
    assert Read(".") == LINES


@pytest.mark.parametrize("name", ["a.txt", "a.parquet", "a.csv.gz", "a.zip", "a.jsonl", "a.model"])
def test_a_git_lfs_pointer_is_named(tmp_path, four, name):
    (path := tmp_path / name).write_text(POINTER)
    for use in (
        lambda: swl.train(path),
        lambda: swl.load_corpus(tmp_path),
        lambda: swl.load_tokenizer(path),
        lambda: swl.corpus.LineIndex(path),
        lambda: swl.metrics.read_parallel({"en": path, "ko": path}),
        lambda: swl.metrics.morpheme_scores(four, path),
    ):
        with pytest.raises(swl.LabError, match="Git LFS pointer.*git lfs pull"):
            use()


def test_a_run_folder_of_pointers_is_named(run_dir, four, tmp_path):
    copy = shutil.copytree(run_dir, tmp_path / "run")
    (copy / four["bpe_spm"].path.name).write_text(POINTER)
    with pytest.raises(swl.LabError, match="Git LFS"):
        swl.load_tokenizers(copy)


def test_wikiextractors_tags_and_translated_paperwork_are_left_out_and_counted(tmp_path):
    article = '<doc id="1" url="https://example.org/?curid=1" title="A">\nIt rains.\n</doc>\n'
    (tmp_path / "wiki_00").write_text(article * 2)
    for name in ("README_ko.md", "readme.zh-CN.txt", "LICENSE-MIT.txt", "license_plates.txt"):
        (tmp_path / name).write_text(name)
    read = Read(tmp_path)
    assert read == ["license_plates.txt", "It rains.", "It rains."]
    assert read.skipped == {"markup line": 4, "README or licence file": 3}


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("CoNLL-U", "# text = Go\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n"),
        ("HTML", "<!DOCTYPE html>\n<p>It rains.</p>\n"),
        ("subtitles", "1\n00:00:01,000 --> 00:00:02,000\nIt rains.\n"),
    ],
)
def test_markup_that_is_read_as_text_is_said(tmp_path, kind, content):
    (tmp_path / "a.txt").write_text(content)
    assert f"looks like {kind}" in Read(tmp_path).said


def test_a_saved_dataset(tmp_path):
    folder = tmp_path / "saved"
    Dataset.from_dict({"n": range(40), "text": LINES * 20}).save_to_disk(folder, num_shards=2)
    Dataset.load_from_disk(folder).map(lambda row: {"text": row["text"].upper()})
    assert list(folder.glob("cache-*.arrow"))
    packed = shutil.make_archive(tmp_path / "saved", "zip", folder)
    assert Read(folder) == Read(packed) == Read(f"{folder}/*") == LINES * 20
    folder = shutil.copytree(folder, tmp_path / "cut")  # Windows cannot cut a file that is mapped
    shard = next(folder.glob("data-*.arrow"))
    shard.write_bytes(shard.read_bytes()[:-50])
    with pytest.raises(swl.LabError, match="damaged or cut short"):
        Read(folder)


@pytest.mark.parametrize("texts", [["the cat sat", "starter", "a dog ran"], ["enko", "서울"]])
def test_a_corpus_name_among_sentences_is_a_document(texts):
    assert Read(texts) == texts


def test_a_misspelt_name_among_names_is_refused():
    with pytest.raises(swl.LabError, match="No file matches 'bnwik'"):
        Read(["starter", "bnwik"])
