import json
from collections import Counter

import pandas as pd
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import subwordlab as swl
from subwordlab_tools.cli import main
from support import PYTHON, Read, first_megabytes, need, tokens_in

BYTES = "byte_bpe_huggingface"
CODE = "def walk(tree):\n    for node in tree:\n        yield node.name\n\n\n"
AWKWARD = st.text(
    st.sampled_from([*"  \n\n\r\t\u00a0\u3000aBé가ক\u09bf\u200d12.(▁🙂"]), max_size=40
)


def train(corpus, **settings):
    return swl.train(corpus, variants=[BYTES], **settings)[BYTES]


def texts_of(tok):
    return [tok.token_bytes(i).decode(errors="replace") for i in range(tok.vocab_size)]


@given(st.text() | AWKWARD)
@settings(max_examples=500)
def test_every_text_comes_back_exactly(byte_bpe, text):
    ids = byte_bpe.encode(text)
    assert byte_bpe.decode(ids) == text
    assert byte_bpe.special_ids.isdisjoint(ids)
    assert all(0 <= start <= end <= len(text) for start, end in byte_bpe.spans(text))


def test_it_has_every_byte_no_unknown_token_and_no_added_space(byte_bpe):
    assert (byte_bpe.unk_id, byte_bpe.vocab[:3]) == (None, ["<s>", "</s>", "<pad>"])
    assert {byte_bpe.token_bytes(i) for i in range(3, 259)} == {bytes([b]) for b in range(256)}
    assert b"".join(map(byte_bpe.token_bytes, byte_bpe.encode("the ▁ <s>"))) == "the ▁ <s>".encode()
    assert " বাংলা" in texts_of(byte_bpe) and " " * 7 in texts_of(byte_bpe)
    plain, text = Tokenizer.from_file(str(byte_bpe.path)), CODE + "서울은 বই"
    assert plain.encode(text).ids == byte_bpe.encode(text)


@given(st.lists(AWKWARD.filter(str.strip), min_size=30, max_size=30))
@settings(max_examples=3)
def test_both_methods_count_the_same_chunks(tmp_path_factory, texts):
    """With nothing to thin, the library's counts and ours must give one model."""
    texts += [" " * n + f"x{' ' * n}\n{' ' * n}y" + " " * n for n in range(14)]
    stock, fast = (
        train(iter(texts), vocab_size=5000, method=method, out=tmp_path_factory.mktemp("run"))
        for method in ("stock", "fast")
    )
    assert stock.path.read_bytes() == fast.path.read_bytes()


@pytest.mark.parametrize("digits", [1, 3])
def test_a_token_has_no_more_digits_than_asked(digits):
    tok = train(iter([f"In 20240 and {n}." for n in range(500)]), vocab_size=500, digits=digits)
    assert max(len(regex.findall(r"\d", text)) for text in texts_of(tok)) == digits


@pytest.mark.parametrize("settings", [{}, {"method": "fast"}, {"sample": 0.9}])
def test_a_folder_of_source_files_keeps_its_line_ends(tmp_path, settings):
    for number in range(12):
        ending = "\r\n" if number % 2 else "\n"
        (tmp_path / f"{number}.py").write_text(CODE + f"x{number} = 1\n", newline=ending)
    tok = train(tmp_path, vocab_size=400, **settings)
    assert {"):\n", "):\r\n", "\n\n\n", "\r\n\r\n\r\n", " " * 7} <= set(texts_of(tok))
    again = swl.train(config=tok.path.with_suffix(".record.json"), out=tmp_path / "again")
    assert again[BYTES].path.read_bytes() == tok.path.read_bytes()


def test_whole_files_come_in_passages_that_join_to_the_file(tmp_path):
    (file := tmp_path / "long.py").write_text(CODE * 1000)
    passages = Read(file, whole_files=True)
    assert "".join(passages) == CODE * 1000
    assert len(passages) > 5 and all(passage.endswith("\n") for passage in passages)
    assert list(swl.load_corpus(file, whole_files=True, streaming=True)["text"]) == passages


def test_json_and_csv_among_source_code_are_text(tmp_path):
    files = {"a.ts": CODE, "b.json": '{\n  // strict\n  "text": "x"\n}\n', "c.csv": "1,2\n3,4\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    read = Read(tmp_path, whole_files=True)
    assert read == list(files.values()) and "among source code" in read.said
    (tmp_path / "b.json").write_text('[{"text": "a row"}]')
    assert Read([tmp_path / "b.json", tmp_path], whole_files=True)[0] == "a row"


def test_the_command_ranks_it_beside_another_variant(tmp_path, capsys):
    words = [f"variants={BYTES},bpe_spm", "digits=1", "superwords=0.1", "vocab_size=1500"]
    assert main(["train", str(PYTHON / "email" / "*.py"), "--out", str(tmp_path), *words]) == 0
    assert f"{BYTES} needs the fewest tokens" in capsys.readouterr().out
    records = swl.training.load_records(tmp_path)
    assert [records[v]["settings"]["superwords"] for v in (BYTES, "bpe_spm")] == [0.1, 0]
    (other,) = tmp_path.glob("*bpe_spm*.record.json")
    assert swl.TrainConfig.load(other).whole_files


def test_metrics_and_batches_take_it(byte_bpe):
    table = swl.evaluate({BYTES: byte_bpe}, {"code": [CODE, "a ▁ b"]})
    assert (table["round_trip_rate"][0], table["unknown_rate"][0]) == (1, 0)
    (batch,) = swl.batches.padded_batches(iter([CODE, "a"]), byte_bpe, eos=True)
    assert batch["input_ids"][1, :3].tolist() == [*byte_bpe.encode("a"), 1, 2]


@pytest.mark.parametrize("method", ["stock", "fast"])
def test_superwords_come_last_and_only_they_cross_words(method):
    tok = train("starter", vocab_size=2000, superwords=0.2, method=method)
    crossing = [i for i, text in enumerate(texts_of(tok)) if regex.search(r"\S ", text)]
    assert tok.vocab_size == 2000 and min(crossing) >= 1600
    assert " of the" in texts_of(tok) and len(tok.encode(" of the")) == 1
    assert tok.vocab[:1600] == train("starter", vocab_size=1600, method=method).vocab


def test_a_cluster_gives_the_same_model(tmp_path):
    distributed = need("distributed")
    options = {"vocab_size": 1500, "superwords": 0.2, "group_by": "corpus", "weights": {"bn": 2.5}}
    cluster = distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    )
    with cluster:
        remote = train("starter", scheduler=cluster.scheduler_address, out=tmp_path, **options)
    assert remote.path.read_bytes() == train("starter", **options).path.read_bytes()


def test_other_digits_or_superwords_are_not_reused(lines, capsys):
    for changes in ({}, {"digits": 1}, {"superwords": 0.1}, {}):
        train(lines, vocab_size=400, **changes)
    said = Counter(line.split()[0] for line in capsys.readouterr().err.splitlines())
    assert (said["Trained"], said["Reusing"]) == (3, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"digits": 2}, "Give 1 or 3"),
        ({"superwords": 1}, "superwords cannot be 1"),
        ({"variants": ["bpe_spm"], "digits": 1}, "digits applies only to byte_bpe"),
        ({"variants": ["bpe_spm"], "superwords": 0.2}, "superwords applies only to byte_bpe"),
        ({"user_defined_symbols": ["<sep>"]}, "Make them special_tokens"),
        ({"special_tokens": ["#sep"]}, "Put a word in brackets"),
        ({"special_tokens": ["<é>"]}, "in ASCII"),
        ({"vocab_size": 258}, r"least vocab_size that works is 259\."),
    ],
)
def test_bad_settings_are_named(lines, settings, message):
    with pytest.raises(swl.LabError, match=message):
        swl.train(lines, **{"variants": [BYTES]} | settings)


def library_recipe(texts, size):
    native = Tokenizer(models.BPE())
    native.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    native.train_from_iterator(texts, trainer)
    return swl.Tokenizer(native)


def change(after, before, texts, label):
    """Return the change in tokens, and print it for the manual."""
    share = tokens_in(after, texts) / tokens_in(before, texts) - 1
    print(json.dumps({label: f"{share:+.1%}"}))
    return share


@pytest.fixture(scope="module")
def english(corpora):
    articles = pd.read_parquet(corpora / "enko_filtered.parquet")
    return list(first_megabytes(articles[articles["corpus"] != "kowiki"], 12)["text"])


def test_figure_on_python_files(english, tmp_path):
    files = sorted([*PYTHON.glob("*.py"), *PYTHON.glob("asyncio/*.py"), *PYTHON.glob("email/*.py")])
    held, seen = files[::10], [file for n, file in enumerate(files) if n % 10]
    pd.DataFrame({"text": english}).to_parquet(prose := tmp_path / "english.parquet")
    ours = train([*seen, prose], vocab_size=32_000)
    theirs = library_recipe([*(f.read_text(encoding="utf-8") for f in seen), *english], 32_000)
    assert change(ours, theirs, [f.read_text(encoding="utf-8") for f in held], "Python") <= 0.02


def test_figure_on_bengali(corpora):
    articles = list(pd.read_parquet(corpora / "bnwiki_filtered.parquet")["text"])
    held = pd.read_parquet(corpora / "heldout.parquet").query("corpus == 'bnwiki'")["text"]
    ours = train(iter(articles), vocab_size=32_000)
    assert change(ours, library_recipe(articles, 32_000), held, "Bengali") <= -1 / 3


def test_figure_of_superwords(english, corpora):
    plain, wide = (train(iter(english), vocab_size=16_000, superwords=s) for s in (0, 0.2))
    devtest = pd.read_parquet(corpora / "flores200.parquet")["en"][997:]
    assert change(wide, plain, devtest, "superwords") <= -0.08
