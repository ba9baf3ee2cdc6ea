"""Text comes back as it went in, and another's model behaves as its base does."""

import json
import unicodedata

import pytest
import sentencepiece
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import subwordlab as swl
from support import PYTHON, export, need, tokens_in, write_lines

BYTES = "byte_bpe_huggingface"
SENTENCES = swl.corpus.starter_sentences(split="train")
MARKS = [
    "load ▁▂▃ ok",
    "▁load  ▁▂▃ ok▁",
    " ▁",
    "\ufdd0▁\ufdd1\ufdd2 \ufdd1\ufdd3",
    "\ufdd1\ufdd4 a",
]
NOT_NFC = "আমি বাংলা\u09df বই প\u09dcি, ক\u09c7\u09beন " + unicodedata.normalize("NFD", "한글 é")


@pytest.mark.parametrize("variant", swl.VARIANTS)
def test_a_literal_mark_survives_the_model_its_file_and_its_export(four, variant, tmp_path):
    tok = four[variant]
    (folder,) = export(tok.path, tmp_path)
    exported = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    for text in MARKS:
        ids = tok.encode(text)
        assert exported.encode(text).ids == ids
        assert tok.decode(ids) == tok.native.decode(ids) == exported.decode(ids) == text
        assert "".join(tok.decode_stream([*ids, tok.eos_id])) == f"{text}</s>"


def test_a_literal_mark_in_the_corpus_teaches_no_space():
    (tok,) = swl.train(["x▁load y▁load"] * 50, variants=["bpe_spm"], vocab_size=300).values()
    assert "load" in tok.vocab and "▁load" not in tok.vocab


def test_with_no_normalisation_every_variant_returns_any_string():
    trained = swl.train(SENTENCES["bn"][:100] + [NOT_NFC], normalization="none", vocab_size=600)
    for tok in trained.values():
        assert [tok.decode(ids) for ids in tok.encode([NOT_NFC, *MARKS])] == [NOT_NFC, *MARKS]
    with pytest.raises(swl.LabError, match="Leave out normalization none"):
        swl.TrainConfig(normalization="none", lowercase=True)


@given(st.text() | st.text(NOT_NFC + "\r\n\t ▁.1"))
@settings(max_examples=300)
def test_tiktoken_agrees_on_any_text(in_tiktoken, byte_bpe, text):
    for given_text in (text, NOT_NFC):
        assert in_tiktoken.encode_ordinary(given_text) == (ids := byte_bpe.encode(given_text))
        assert in_tiktoken.decode(ids) == byte_bpe.decode(ids) == given_text


@pytest.fixture(scope="module")
def in_tiktoken(byte_bpe):
    need("tiktoken")
    return byte_bpe.to_tiktoken()


@pytest.mark.parametrize("method", ["stock", "fast"])
def test_crlf_costs_no_more_than_lf(tmp_path, method):
    code = (PYTHON / "json" / "decoder.py").read_text(encoding="utf-8")
    costs = []
    for number, text in enumerate([code, code.replace("\n", "\r\n")]):
        for corpus in (write_lines(tmp_path / f"{number}.py", [text]), iter([text])):
            tok = swl.train(corpus, variants=[BYTES], vocab_size=800, method=method)[BYTES]
            costs.append(tokens_in(tok, [text]))
    assert max(costs) < 1.02 * min(costs)


def test_nothing_is_learnt_from_a_marker_between_stories(byte_level, tmp_path):
    stories, marker = SENTENCES["en"][:200], "<|endoftext|>"
    file = write_lines(tmp_path / "stories.txt", [marker.join(stories)])
    options = {"variants": ["bpe_spm", BYTES], "vocab_size": 900, "special_tokens": [marker]}
    marked, clean = (swl.train(corpus, **options) for corpus in (file, stories))
    for name, tok in marked.items():
        assert not any("endof" in piece for piece in tok.vocab if piece != marker)
        assert len(set(tok.vocab) - set(clean[name].vocab)) < 10  # a long file is cut in passages
    extended = swl.extend(marked[BYTES], file, 300)
    assert not any("endof" in piece for piece in extended.vocab[900:])


def test_a_special_token_added_to_an_export_keeps_one_space(four, tmp_path):
    auto = need("transformers").AutoTokenizer
    for name, tok in four.items():
        theirs = auto.from_pretrained(*export(tok.path, tmp_path / name))
        theirs.add_special_tokens({"mask_token": "<mask>"})
        for text in ("the <mask> cat", " <mask>  cat", "the<mask>cat"):
            ids = theirs(text, split_special_tokens=False)["input_ids"]
            assert theirs.mask_token_id in ids and theirs.decode(ids) == text


def ways_out(base, tmp_path):
    """Return the folders of an export and of an extension that keeps the split pattern."""
    extension = swl.extend(base, SENTENCES["ko"][:200], 100, tmp_path / "extension")
    return [*export(base, tmp_path / "export"), extension.path.parent]


def test_both_of_two_named_chat_templates_are_kept(byte_level, tmp_path):
    transformers = need("transformers")
    templates = {"default": "plain {{ messages[0].content }}", "tool_use": "tools"}
    base = transformers.PreTrainedTokenizerFast(tokenizer_object=byte_level.native)
    base.chat_template = templates
    base.save_pretrained(tmp_path / "base")
    assert swl.Tokenizer(base).to_transformers().chat_template == templates
    for folder in ways_out(tmp_path / "base", tmp_path):
        assert transformers.AutoTokenizer.from_pretrained(folder).chat_template == templates


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("openai-community/gpt2", {"add_prefix_space": True}),
        ("FacebookAI/roberta-base", {"add_prefix_space": True}),
        ("openai/whisper-tiny", {"language": "bn", "task": "transcribe"}),
    ],
)
def test_a_familys_own_options_work_as_in_its_base(hub, tmp_path, name, options):
    auto = need("transformers").AutoTokenizer
    plain, base = auto.from_pretrained(name), auto.from_pretrained(name, **options)
    base.save_pretrained(saved := tmp_path / "saved")
    assert base("A river")["input_ids"] != plain("A river")["input_ids"]
    opened = [auto.from_pretrained(f, **options) for f in ways_out(name, tmp_path / "given")]
    opened += map(auto.from_pretrained, ways_out(saved, tmp_path / "stored"))
    for theirs in [*opened, swl.Tokenizer(base).to_transformers()]:
        assert theirs("A river")["input_ids"] == base("A river")["input_ids"]
        assert theirs.unk_token == base.unk_token
    extension = swl.load_tokenizer(tmp_path / "given" / "extension")
    korean = auto.from_pretrained(extension.path.parent)(SENTENCES["ko"], add_special_tokens=False)
    assert korean["input_ids"] == extension.encode(SENTENCES["ko"])


def test_a_bengali_extension_keeps_whispers_language_and_gpt2s_unknown_token(hub):
    auto, bengali = need("transformers").AutoTokenizer, SENTENCES["bn"][:200]
    for name in ("openai/whisper-tiny", "openai-community/gpt2"):
        ours = swl.extend(name, bengali, 200)
        base, theirs = (auto.from_pretrained(p, language="bn") for p in (name, ours.path.parent))
        assert theirs("A river")["input_ids"] == base("A river")["input_ids"]
        assert theirs(bengali, add_special_tokens=False)["input_ids"] == ours.encode(bengali)
        assert theirs.unk_token == "<|endoftext|>"


def test_a_pieces_bytes_lack_its_suffix():
    native = tokenizers.Tokenizer(tokenizers.models.BPE(end_of_word_suffix="</w>"))
    native.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    trainer = tokenizers.trainers.BpeTrainer(end_of_word_suffix="</w>", show_progress=False)
    native.train_from_iterator(["cats and dogs"], trainer)
    tok = swl.Tokenizer(native)
    assert tok.token_bytes(tok.vocab.index("and</w>")) == b"and"


def test_a_processor_that_samples_gives_its_plain_encoding(four):
    ours, texts = four["unigram_spm"], {"en": SENTENCES["en"][:50]}
    options = {"enable_sampling": True, "alpha": 0.1, "nbest_size": -1, "add_bos": True}
    processor = sentencepiece.SentencePieceProcessor(model_file=str(ours.path), **options)
    assert swl.evaluate({"m": processor}, texts).equals(swl.evaluate({"m": ours}, texts))


@pytest.mark.parametrize("text", ["\n", " ", "\ufffd", None])
def test_a_stream_decodes_each_id_a_bounded_number_of_times(four, monkeypatch, text):
    tok, decode, decoded = four["bpe_spm"], swl.Tokenizer.decode, []
    ids = [*tok.encode("a"), *(tok.encode(text * 2000) if text else [tok.pad_id] * 2000)]
    ids += tok.encode("b")
    expected = tok.decode(ids, skip_special=True)
    monkeypatch.setattr(
        swl.Tokenizer, "decode", lambda _, ids, **o: decoded.extend(ids) or decode(tok, ids, **o)
    )
    assert "".join(tok.decode_stream(ids, skip_special=True)) == expected
    assert len(decoded) < 30 * len(ids)


def test_a_record_says_how_each_variant_normalised(tmp_path):
    swl.train(SENTENCES["en"][:50], variants=["bpe_spm", BYTES], vocab_size=400, out=tmp_path)
    records = [json.loads(path.read_bytes()) for path in sorted(tmp_path.glob("*.record.json"))]
    assert [record["settings"]["normalization"] for record in records] == ["nfc", "none"]
