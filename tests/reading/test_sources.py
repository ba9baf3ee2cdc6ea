"""Which files make a corpus, and files that are not what they seem."""

import pickle
import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import fsspec
import pandas as pd
import pytest
from datasets import Dataset

import subwordlab as swl
from subwordlab_tools.cli import main
from support import Read, need, write_lines

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
TIMES = "00:00:01,000 --> 00:00:02,000"
LINES = ["The cat sat on the mat.", "서울은 크다."]


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A folder with one text file, and the default workspace inside it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SUBWORDLAB_HOME")
    (tmp_path / "a.txt").write_text("\n".join(LINES), encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize("out", [[], ["--out", "run"], ["--out", "."]])
def test_a_second_run_does_not_read_the_first(here, out):
    assert main(["train", ".", "--variant=bpe_spm", *out]) == 0
    for corpus in (".", "**", "*", "**/*.txt"):
        assert Read(corpus) == LINES


def test_a_shell_glob_spares_our_files_too_but_what_is_named_is_read(here, monkeypatch):
    (model,) = swl.train("a.txt", variants=["bpe_spm"]).values()
    (here / "workspace" / "mine.txt").write_text("My own.")
    listing = model.path.with_suffix(".vocab.txt")
    read = Read(["a.txt", "workspace", listing])
    assert read == LINES and read.skipped == {"subwordlab's own file": 2}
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
    assert read.skipped == {"README or licence file": 3}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.conllu",
            "# sent_id = 1\n# text = It rains.\n1\tIt" + "\t_" * 8 + "\n\n# text = 1984\n",
        ),
        ("film.srt", f"1\n{TIMES}\n<i>It rains.</i>\n\n2\n{TIMES}\n1984\n"),
        ("film.srt", f"\ufeff1\r\n{TIMES}\r\nIt rains.\r\n\r\n2\r\n{TIMES}\r\n1984"),
        (
            "film.vtt",
            f"WEBVTT\nKind: captions\n\nNOTE by me\n\n"
            f"intro\n{TIMES}\n<v Ann>It rains.\n\n{TIMES}\n1984\n",
        ),
    ],
)
def test_subtitles_and_treebanks_are_read_without_their_markup(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content.encode())
    read = Read(path)
    assert read == ["It rains.", "1984"] and "--columns text" in read.said
    assert Read(path, columns="text") == [*filter(None, content.lstrip("\ufeff").splitlines())]


def test_a_marked_folder_is_left_out_unless_it_is_named(here):
    for name in ("copy/.subwordlab", "copy/04_bpe.ipynb", "copy/mine.txt"):
        write_lines(here / name, ["labs"])
    assert Read(".") == Read("**/*.txt") == LINES
    assert Read("copy") == ["labs"]


def test_held_out_text_is_never_read_with_the_folder_around_it(here):
    texts = swl.corpus.starter_sentences()["en"][:100]
    swl.train(texts, variants=["bpe_spm"], vocab_size=400, holdout=0.2)
    for source in (".", "*", "**", "*/*/*", f"file://{here}", sorted(here.iterdir())):
        assert Read([source, "a.txt"] if isinstance(source, str) else source) == LINES


@pytest.fixture
def web(tmp_path):
    """The address of a web server on this machine, which serves `tmp_path`."""
    need("aiohttp")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_corpus_on_the_web(web, tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "body": LINES})
    frame.to_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.csv.gz", "a.csv.zip", "a.csv.tar"):
        frame.to_csv(tmp_path / name)
    for path in tmp_path.iterdir():
        read = Read(f"{web}/{path.name}?token=secret")
        assert read == LINES and "secret" not in "".join(re.findall("Reading.*", read.said))
    stream = swl.load_corpus([f"{web}/a.csv", f"{web}/a.parquet"], streaming=True)
    assert [row["text"] for row in pickle.loads(pickle.dumps(stream))] == LINES * 2

    (tmp_path / "cut.gz").write_bytes((tmp_path / "a.csv.gz").read_bytes()[:-5])
    with pytest.raises(swl.LabError, match="damaged or cut short"):
        Read(f"{web}/cut.gz")
    with pytest.raises(swl.LabError, match="Cannot read or find.*absent.txt") as refusal:
        Read(f"{web}/absent.txt?token=secret")
    assert "secret" not in str(refusal.value)


def test_a_run_on_a_url_holds_no_token(web, tmp_path):
    (tmp_path / "news.txt").write_text("\n".join(LINES), encoding="utf-8")
    out = tmp_path / "run"
    swl.train([f"{web}/news.txt?token=SEKRET"], variants=["bpe_huggingface"], out=out)
    record = swl.training.load_records(out)["bpe_huggingface"]
    assert (record["name"], record["corpus"]["read"]) == ("news", len(LINES))
    assert not any(b"SEKRET" in path.read_bytes() for path in out.iterdir())


def test_a_set_of_paths_is_read_in_order(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(name)
    assert Read({str(tmp_path / "b.txt"), str(tmp_path / "a.txt")}) == ["a", "b"]


def test_a_glob_in_a_store(tmp_path):
    store = fsspec.filesystem("memory")
    for name in ("b.txt", "a.txt", ".hidden"):
        store.pipe(f"/{tmp_path.name}/{name}", name.encode())
    assert Read(f"memory://{tmp_path.name}/*") == ["a.txt", "b.txt"]
    for url in (f"memory://{tmp_path.name}/*.csv", "nosuchstore://a.txt"):
        with pytest.raises(swl.LabError, match="Cannot read"):
            Read(url)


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
