"""Lab 12's class agrees with the real library, beyond the inputs that its check uses."""

import json
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from subwordlab.course.checks.gpt import GPTTokenizer, split_unfinished, stand_in_bytes
from subwordlab.course.checks.gpt_judges import judges, parts_of
from tokenizers import Tokenizer

import subwordlab as swl
from support import PYTHON, printed

# As the lab quotes it, which is not how the helper spells it.
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
SCRAPS = [
    *["the", " river", "ee", "e", "'s", "'LL", "7", "2024", "২০", "½", ".", "):", "_", "▁", "🦖"],
    *[" ", "    ", "\n", "\r\n", "\t", "\xa0", "\x85", "\x1c", "\u2028", "\u3000", "\x00"],
    *["물", "에서", "\u1106", "\u116e", "\u11af", "\uf914", "\u0301", "\u0338", "\ufffd"],
    *["নদী", "র", "\u09c7", "\u09be", "\u09cd", "\u09dc", "\u09bc", "\u200c", "\u200d", "।"],
    *["<s>", "</s>", "<pad>", "<|endoftext|>", "</s", "<", ">", "|"],
]
texts = st.lists(st.sampled_from(SCRAPS), max_size=20).map("".join)


class Rivals:
    """The solution and the library, on the same model."""

    def __init__(self, native, pattern):
        self.library = Tokenizer.from_str(native.to_str())
        self.mine = GPTTokenizer(**parts_of(self.library, pattern))

    def assert_agree(self, text, allow_special=False):
        self.library.encode_special_tokens = not allow_special
        ids = self.library.encode(text).ids
        assert self.mine.encode(text, allow_special) == ids, text
        self.assert_decode_alike(ids)
        self.assert_decode_alike(ids[1:-1])

    def assert_decode_alike(self, ids):
        assert self.mine.decode(ids) == self.library.decode(ids, skip_special_tokens=False)


@pytest.fixture(scope="module")
def ours(byte_bpe):
    splitter = json.loads(byte_bpe.native.to_str())["pre_tokenizer"]["pretokenizers"][0]
    return Rivals(byte_bpe.native, splitter["pattern"]["Regex"])


@pytest.fixture(scope="module")
def gpt2(hub):
    return Rivals(swl.load_tokenizer("openai-community/gpt2").native, GPT2_PATTERN)


@settings(max_examples=500)
@given(texts, st.booleans())
def test_encodes_as_our_model_does(ours, text, allow_special):
    ours.assert_agree(text, allow_special)


@given(st.lists(st.integers(0, 258) | st.integers(0, 2999)))
def test_decodes_any_ids_as_our_model_does(ours, ids):
    ours.assert_decode_alike(ids)


@settings(max_examples=500)
@given(texts, st.booleans())
def test_encodes_as_gpt2_does(gpt2, text, allow_special):
    gpt2.assert_agree(text, allow_special)


@pytest.mark.parametrize("model", ["ours", "gpt2"])
@pytest.mark.parametrize("name", ["enko", "bnwiki"])
def test_agrees_on_wikipedia(request, corpora, model, name):
    rivals = request.getfixturevalue(model)
    articles = pd.read_parquet(corpora / f"{name}_filtered.parquet")["text"]
    sample = articles.sample(500, random_state=0)
    lines = [line for text in sample for line in text[:1000].splitlines(keepends=True)]
    assert len(lines) > 1000
    for line in lines:
        rivals.assert_agree(line)


@pytest.mark.parametrize("model", ["ours", "gpt2"])
def test_agrees_on_whole_files_of_code(request, model):
    rivals = request.getfixturevalue(model)
    for name in ["argparse.py", "shlex.py", "tokenize.py", "html/entities.py"]:
        rivals.assert_agree((PYTHON / name).read_text(encoding="utf-8"))


def test_the_stand_ins_give_all_of_gpt2s_tokens(gpt2):
    for piece, i in gpt2.library.get_vocab().items():
        assert stand_in_bytes(piece) == gpt2.mine.vocab[i]


@given(st.text(), st.integers(0, 40))
def test_only_an_unfinished_character_is_held_back(text, end):
    data = text.encode()[:end]
    whole, waiting = split_unfinished(data)
    assert whole == data.decode(errors="ignore")
    assert whole.encode() + waiting == data


class Blank:
    def encode_ordinary(self, text):
        raise NotImplementedError

    def encode(self, text, allow_special=False):
        raise NotImplementedError

    def decode(self, ids):
        raise NotImplementedError


@pytest.mark.parametrize(
    "missing",
    [
        names
        for size in (1, 2, 3)
        for names in combinations(["encode_ordinary", "encode", "decode"], size)
    ],
    ids="+".join,
)
def test_an_unfinished_class_is_told_which_methods_are_missing(missing):
    unfinished = type("Mine", (GPTTokenizer,), {name: getattr(Blank, name) for name in missing})
    verdict, row = printed(swl.check, "GPTTokenizer", unfinished).splitlines()
    assert "not done yet" in verdict
    assert row == f"    to write  {', '.join(missing)}"


def test_a_fault_in_a_later_method_does_not_hide_the_missing_one():
    class Mine(GPTTokenizer):
        encode = Blank.encode

        def decode(self, ids):
            return "".join(ids)

    assert printed(swl.check, "GPTTokenizer", Mine).endswith("to write  encode\n")


def test_a_blank_function_has_no_parts_to_name():
    def mine(chunk, ranks):
        raise NotImplementedError

    [verdict] = printed(swl.check, "merge_by_rank", mine).splitlines()
    assert "not done yet" in verdict


def test_the_first_method_is_judged_before_the_second_is_written():
    class Begun(GPTTokenizer):
        def encode(self, text, allow_special=False):
            raise NotImplementedError

    class BegunWrongly(Begun):
        def encode_ordinary(self, text):
            return list(text.encode())

    class NeverNormalises(Begun):
        def encode_ordinary(self, text):
            self.nfc = False
            return super().encode_ordinary(text)

    assert "not done yet" in printed(swl.check, "GPTTokenizer", Begun)
    assert "standard spelling" in printed(swl.check, "GPTTokenizer", NeverNormalises)
    assert "encode('heron')" in printed(swl.check, "GPTTokenizer", BegunWrongly)


def test_a_fault_in_the_last_method_is_found_before_anything_is_trained():
    class Strict(GPTTokenizer):
        def decode(self, ids):
            return b"".join(self.vocab[i] for i in ids).decode()

    judges.cache_clear()
    assert "decode([97, 235, 172])" in printed(swl.check, "GPTTokenizer", Strict)
    assert judges.cache_info().misses == 0


def test_the_check_trains_in_silence_and_leaves_only_the_progress(workspace, capsys):
    judges.cache_clear()
    swl.check("GPTTokenizer", GPTTokenizer)
    heard = capsys.readouterr()
    assert heard.out.startswith("✓") and not heard.err
    left = {path.name for path in workspace.rglob("*") if path.is_file()}
    assert left <= {"progress.jsonl", "lock"}  # the last is for scratch
