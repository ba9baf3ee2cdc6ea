import csv
import itertools
import math
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import subwordlab as swl
from subwordlab.batches import bits_per_byte, collate, encode_rows, padded_batches
from support import need

TEXTS = ["tea", "서울은 크다.", "আমি বাংলা\u09df বই পড়ি।", "a <pad> b", "  two  spaces ", "null"]


@pytest.fixture(scope="module")
def abc():
    """A tokenizer whose ids can be read off: a is 4, b is 5, c is 6."""
    pieces = ["<unk>", "<s>", "</s>", "<pad>", "a", "b", "c"]
    model = tokenizers.models.WordLevel({p: i for i, p in enumerate(pieces)}, unk_token="<unk>")
    native = tokenizers.Tokenizer(model)
    native.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    native.add_special_tokens(pieces[:4])
    return swl.Tokenizer(native)


def as_lists(batches):
    return [{k: v.tolist() if hasattr(v, "tolist") else v for k, v in b.items()} for b in batches]


def unpadded(batches):
    return [
        ids[mask == 1].tolist()
        for batch in batches
        for ids, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True)
    ]


def test_batches_worked_by_hand(abc, capsys):
    options = {"batch_size": 2, "max_length": 5, "bos": True, "eos": True, "labels": True}
    batches = list(padded_batches(iter(["a", "b c a b", "c x"]), abc, **options))
    assert as_lists(batches) == [
        {
            "input_ids": [[1, 4, 2, 3, 3], [1, 5, 6, 4, 2]],
            "attention_mask": [[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]],
            "labels": [[1, 4, 2, -100, -100], [1, 5, 6, 4, 2]],
        },
        {"input_ids": [[1, 6, 0, 2]], "attention_mask": [[1, 1, 1, 1]], "labels": [[1, 6, 0, 2]]},
    ]
    assert {array.dtype for array in batches[0].values()} == {np.dtype("int64")}
    assert "Cut 1 of 3 rows" in capsys.readouterr().err


def test_padding_with_the_end_token_masks_only_the_padding(abc):
    options = {"max_length": 4, "pad_to": "max_length", "eos": True, "labels": True}
    assert as_lists(padded_batches(iter(["a"]), abc, pad_id=abc.eos_id, **options)) == [
        {
            "input_ids": [[4, 2, 2, 2]],
            "attention_mask": [[1, 1, 0, 0]],
            "labels": [[4, 2, -100, -100]],
        }
    ]


@pytest.mark.parametrize("variant", swl.VARIANTS)
def test_line_by_line_gives_the_ids_of_all_at_once(four, tmp_path, variant):
    tok = four[variant]
    lines = TEXTS + [s for texts in swl.corpus.starter_sentences().values() for s in texts[:100]]
    (tmp_path / "lines.txt").write_text("\n".join(lines), encoding="utf-8")
    at_once = tok.encode(lines)
    assert [tok.encode(line) for line in lines] == at_once
    for size in [1, 7, 1000]:
        assert unpadded(padded_batches(tmp_path / "lines.txt", tok, batch_size=size)) == at_once


@settings(max_examples=40)
@given(
    rows=st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=9), min_size=1, max_size=9),
    batch_size=st.integers(1, 4),
    max_length=st.integers(3, 8),
    bos=st.booleans(),
    eos=st.booleans(),
    pad_to=st.sampled_from(["longest", "max_length"]),
)
def test_any_options_keep_each_rows_start_and_its_markers(
    abc, rows, batch_size, max_length, bos, eos, pad_to
):
    options = {"batch_size": batch_size, "max_length": max_length, "bos": bos, "eos": eos}
    batches = list(padded_batches(map(" ".join, rows), abc, pad_to=pad_to, **options))
    ids = [["abc".index(letter) + 4 for letter in row] for row in rows]
    assert unpadded(batches) == [[1] * bos + r[: max_length - bos - eos] + [2] * eos for r in ids]
    for batch in batches:
        mask = batch["attention_mask"]
        assert mask.shape[1] == (mask.sum(1).max() if pad_to == "longest" else max_length)
        assert (batch["input_ids"][mask == 0] == 3).all()


def test_kept_columns_stay_with_their_rows(abc, tmp_path, capsys):
    path = tmp_path / "labelled.csv"
    with path.open("w", newline="") as file:
        rows = [["id", "text", "label"], ["007", "a", "1"], ["8", " ", ""], ["NA", "b\nc", "0"]]
        csv.writer(file).writerows(rows)
    (batch,) = as_lists(padded_batches(path, abc, keep={"label": int, "id": str}))
    assert batch["input_ids"] == [[4, 3], [5, 6]]
    assert (batch["label"], batch["id"]) == ([1, 0], ["007", "NA"])
    assert "Skipped 1 (blank: 1)" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["frame", "dataset", "stream", "dicts", "parquet"])
def test_every_kind_of_table_gives_the_same_batch(abc, tmp_path, kind):
    from datasets import Dataset

    frame = pd.DataFrame(
        {"text": ["a b", None, "c", "a"], "label": [7, 8, 9, 6], "n": [1, 1, 1, 2]}
    )
    frame.to_parquet(tmp_path / "t.parquet")
    source = {
        "frame": frame,
        "dataset": Dataset.from_pandas(frame),
        "stream": Dataset.from_pandas(frame).to_iterable_dataset(),
        "dicts": iter(frame.to_dict("records")),
        "parquet": tmp_path / "t.parquet",
    }[kind]
    assert as_lists(padded_batches(source, abc, keep=["label"], where={"n": 1})) == [
        {"input_ids": [[4, 5], [6, 3]], "attention_mask": [[1, 1], [1, 0]], "label": [7, 9]}
    ]


@pytest.mark.parametrize("header", ["", "ko\ten\n"])
def test_pairs_from_a_tsv(abc, tmp_path, capsys, header):
    path = tmp_path / "pairs.tsv"
    path.write_text(f'{header}a b.\tc b a c\n" c\ta\nb\t\n\tb\n')
    options = {"text_column": "ko", "target_column": "en", "bos": True, "eos": True}
    assert as_lists(padded_batches(path, abc, columns=["ko", "en"], max_length=4, **options)) == [
        {
            "input_ids": [[1, 4, 0, 2], [1, 0, 6, 2]],
            "attention_mask": [[1, 1, 1, 1], [1, 1, 1, 1]],
            "labels": [[6, 5, 4, 2], [4, 2, -100, -100]],
        }
    ]
    said = capsys.readouterr().err
    assert "Skipped 2" in said
    assert "Cut 1 of 2 rows of labels" in said


def test_short_headerless_pairs_lose_no_row(abc, tmp_path):
    (tmp_path / "pairs.tsv").write_text("a\tb\nb\tc\n")
    options = {"columns": ["from", "to"], "text_column": "from", "target_column": "to"}
    assert list(encode_rows(tmp_path / "pairs.tsv", abc, **options)) == [
        {"input_ids": [4], "labels": [5]},
        {"input_ids": [5], "labels": [6]},
    ]


def test_the_target_may_have_its_own_tokenizer(abc, four):
    rows, other = [{"text": "a", "ko": "서울은 크다."}], four["bpe_spm"]
    assert list(encode_rows(rows, abc, target_column="ko", target_tokenizer=other)) == [
        {"input_ids": [4], "labels": other.encode("서울은 크다.")}
    ]


def test_a_bad_byte_in_a_kept_column_skips_its_row(abc, tmp_path, capsys):
    (tmp_path / "t.csv").write_bytes(b"text,label\na,x\nb,\xff\nc,z\n")
    rows = encode_rows(tmp_path / "t.csv", abc, keep="label", encoding="utf-8", bad_bytes="skip")
    assert [row["label"] for row in rows] == ["x", "z"]
    assert "bad bytes: 1" in capsys.readouterr().err


def test_an_endless_stream_is_read_lazily_in_bounded_memory(abc):
    counter = itertools.count()
    batches = padded_batches((f"a {n:05000}" for n in counter), abc, batch_size=100)
    assert next(counter) == 0
    next(batches)
    tracemalloc.start()
    try:
        assert sum(len(batch["input_ids"]) for batch in itertools.islice(batches, 80)) == 8000
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 15e6  # 40 MB of text went by
    assert next(counter) < 10_000


def test_a_word_level_vocabulary():
    texts = ["Tea tea TEA tea rice", "Rice rice fish fish salt"]

    def fit(**settings):
        trained = swl.train(iter(texts), variants=["word_huggingface"], lowercase=True, **settings)
        return trained["word_huggingface"]

    words = fit(vocab_size=100, min_frequency=2)
    assert words.vocab == ["<unk>", "<s>", "</s>", "<pad>", "▁tea", "▁rice", "▁fish"]
    (batch,) = padded_batches(iter(["FISH salt tea", "Rice"]), words)
    assert batch["input_ids"].tolist() == [[6, words.unk_id, 4], [5, words.pad_id, words.pad_id]]
    assert fit(vocab_size=6).vocab[4:] == ["▁tea", "▁rice"]


def test_collate_keeps_a_given_mask_and_class_labels():
    examples = [
        {"input_ids": np.array([5, 6]), "attention_mask": [1, 0], "labels": 2, "tags": [1]},
        {"input_ids": [], "attention_mask": [], "labels": 0, "tags": [1, 2]},
    ]
    assert as_lists([collate(examples, pad_id=9, length=3)]) == [
        {
            "input_ids": [[5, 6, 9], [9, 9, 9]],
            "attention_mask": [[1, 0, 0], [0, 0, 0]],
            "labels": [2, 0],
            "tags": [[1], [1, 2]],
        }
    ]


def test_torch_tensors(abc):
    torch = need("torch")
    rows = [{"text": "a b", "score": 0.5, "id": "x"}, {"text": "c", "score": 1.5, "id": "y"}]
    (batch,) = padded_batches(rows, abc, keep=["score", "id"], labels=True, tensors="torch")
    assert batch["labels"].tolist() == [[4, 5], [6, -100]]
    assert (batch["input_ids"].dtype, batch["score"].dtype) == (torch.int64, torch.float32)
    assert batch["id"] == ["x", "y"]
    again = collate([{"input_ids": torch.tensor([4]), "labels": torch.tensor([5])}], pad_id=3)
    assert again["labels"].tolist() == [[5]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size is 0"),
        ({"max_length": 2, "bos": True, "eos": True}, "3 or more"),
        ({"max_length": "8"}, "whole number"),
        ({"pad_id": -100}, "has no id -100"),
        ({"pad_to": 8}, "Cannot pad to 8"),
        ({"pad_to": "max_length"}, "and max_length"),
        ({"tensors": "tf"}, "'numpy' or 'torch'"),
        ({"tensors": "torch"}, r"\[models\]"),
        ({"labels": True, "target_column": "en"}, "only one"),
        ({"labels": True, "keep": ["labels"]}, "a column twice"),
        ({"keep": ["attention_mask"]}, "a column twice"),
        ({"target_tokenizer": 1}, "Give target_column"),
    ],
)
def test_a_bad_option_is_named(abc, monkeypatch, options, message):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(swl.LabError, match=message):
        next(padded_batches(iter(["a"]), abc, **options))


def test_a_cell_that_keep_cannot_convert_names_its_column(abc):
    with pytest.raises(swl.LabError, match="column 'label'"):
        next(padded_batches([{"text": "a", "label": ""}], abc, keep={"label": int}))


def test_a_misspelt_option_is_not_passed_over(abc):
    with pytest.raises(TypeError, match="max_lenght"):
        next(padded_batches(iter(["a"]), abc, max_lenght=8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": ["lable"]}, "no column 'lable'.*'label'"),
        ({"target_column": "text"}, "both the source and the target"),
        ({"where": {"label": "neg"}}, "not chosen by where"),
    ],
)
def test_a_bad_column_is_named(abc, options, message):
    with pytest.raises(swl.LabError, match=message):
        next(padded_batches([{"text": "a", "label": "pos"}], abc, **options))


def test_the_whole_run_is_not_a_tokenizer(four):
    with pytest.raises(swl.LabError, match="The tokenizer is a dict"):
        next(padded_batches("starter", four))


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([], {}, "list of examples"),
        ([[4, 5]], {}, "list of examples"),
        ([{"input_ids": "a b"}], {}, "Encode it first"),
        ([{"input_ids": [1.5]}], {}, "whole numbers"),
        ([{"input_ids": [4, 5]}], {"length": 1}, "a row has 2"),
        ([{"input_ids": [4]}, {"input_ids": [4], "x": 1}], {}, "the same columns"),
        ([{"input_ids": [4]}], {"pad_id": None}, "no padding token"),
    ],
)
def test_collate_refuses(examples, options, message):
    with pytest.raises(swl.LabError, match=message):
        collate(examples, **{"pad_id": 3, **options})


def test_bits_per_byte_worked_by_hand():
    # "tea" is 3 bytes, and its tokens, at 1/2 and 1/4, cost 1 + 2 bits. "차" is 3 bytes and "চা" 6;
    # at 1/8 and 1/512 they cost 3 and 9 bits. That is 15 bits for 12 bytes.
    nats = -sum(map(math.log, [1 / 2, 1 / 4, 1 / 8, 1 / 512]))
    assert bits_per_byte(nats, iter(["tea", "차", "চা"])) == pytest.approx(1.25)
    assert bits_per_byte(3 * math.log(2), "\u110e\u1161") == pytest.approx(1)  # 차 as two jamo


@pytest.mark.parametrize(("nats", "texts"), [(-1.0, "a"), (math.nan, "a"), (1.0, [])])
def test_bits_per_byte_refuses(nats, texts):
    with pytest.raises(swl.LabError):
        bits_per_byte(nats, texts)
