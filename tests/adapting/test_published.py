"""Other people's tokenizers: loaded as their makers meant, and exported whole."""

import base64
import json
import pickle

import pytest
import tokenizers

import subwordlab as swl
from subwordlab_tools.cli import main
from support import export, need, printed

SMOL, BERT = "HuggingFaceTB/SmolLM2-135M-Instruct", "google-bert/bert-base-multilingual-cased"
TEMPLATE = "{% for m in messages %}<|user|>{{ m['content'] }}<|stop|>{% endfor %}"


@pytest.fixture
def folder(byte_level, tmp_path):
    native = tokenizers.Tokenizer.from_str(byte_level.native.to_str())
    native.add_special_tokens(["<|endoftext|>", "<|user|>", "<|stop|>"])
    native.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


def roles(tok):
    return [i if i is None else tok.vocab[i] for i in (tok.bos_id, tok.eos_id, tok.pad_id)]


def test_roles_come_from_the_settings_beside_the_model(folder, capsys):
    assert roles(swl.load_tokenizer(folder)) == ["<|endoftext|>", "<|endoftext|>", None]
    config = {"bos_token": None, "eos_token": {"content": "<|stop|>"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config), encoding="utf-8-sig")
    (folder / "special_tokens_map.json").write_text('{"pad_token": "<|user|>"}')
    for source in (folder, folder / "tokenizer.json"):
        tok = swl.load_tokenizer(source)
        assert (
            roles(tok) == roles(pickle.loads(pickle.dumps(tok))) == [None, "<|stop|>", "<|user|>"]
        )
    (folder / "special_tokens_map.json").write_text('{"pad_token": "<absent>"}')
    assert swl.load_tokenizer(folder).pad_id is None
    assert "'<absent>' is not in the vocabulary" in capsys.readouterr().err
    (folder / "tokenizer_config.json").write_text('{"bos_token": ')
    with pytest.raises(swl.LabError, match="tokenizer_config.json is damaged"):
        swl.load_tokenizer(folder)


def test_a_chat_template_and_a_limit_survive_every_way_out(folder):
    auto = need("transformers").AutoTokenizer
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 77}')
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    tok = swl.load_tokenizer(folder)
    (out,) = export(folder, folder / "out")
    exported = auto.from_pretrained(out)
    for theirs in (exported, tok.to_transformers(), swl.Tokenizer(exported).to_transformers()):
        chat = theirs.apply_chat_template([{"role": "user", "content": "hi"}], return_dict=True)
        assert [tok.vocab[i] for i in chat["input_ids"]] == [
            "<|user|>",
            *tok.tokenize("hi"),
            "<|stop|>",
        ]
        assert theirs.model_max_length == 77


def test_smollm2_has_the_roles_of_its_config(hub):
    tok = swl.load_tokenizer(SMOL)
    assert (tok.bos_id, tok.eos_id, tok.pad_id) == (1, 2, 2)


@pytest.mark.parametrize(
    "name", [SMOL, BERT, "openai-community/gpt2", "FacebookAI/xlm-roberta-base"]
)
def test_an_export_answers_as_the_original_does(hub, name, tmp_path):
    auto = need("transformers").AutoTokenizer
    original, ours = auto.from_pretrained(name), swl.load_tokenizer(name)
    texts = ["Hello world", "강가의 নদী", "a [MASK] <mask> <|im_end|><|endoftext|>"]
    theirs = auto.from_pretrained(*export(name, tmp_path))
    assert theirs(texts)["input_ids"] == original(texts)["input_ids"]
    assert dict(theirs("one", "two")) == dict(original("one", "two"))
    assert theirs(texts[1], add_special_tokens=False)["input_ids"] == ours.encode(texts[1])
    for setting in ("chat_template", "model_max_length", "pad_token_id", "mask_token_id"):
        assert getattr(theirs, setting) == getattr(original, setting)
    if name == BERT:
        assert ours.to_transformers()("Hello world")["input_ids"] == [101, 31178, 11356, 102]


def test_dropout_gives_way_to_the_plain_encoding(byte_level, tmp_path, capsys):
    native = tokenizers.Tokenizer.from_str(byte_level.native.to_str())
    native.encode_special_tokens, native.model.dropout = True, 0.5
    native.save(str(tmp_path / "dropout.json"))
    text = "the rivers of the world " * 9
    for tok in (swl.load_tokenizer(tmp_path / "dropout.json"), swl.Tokenizer(native)):
        assert tok.encode(text) == byte_level.encode(text)
        assert swl.evaluate(tok, {"en": [text]}).round_trip_rate.item() == 1
        assert repr(swl.views.show_tokens(tok, text))
    assert capsys.readouterr().err.count("saved with dropout 0.5") == 2
    assert native.model.dropout == 0.5


def test_a_part_of_a_tokenizer_is_refused(byte_level, four, tmp_path):
    byte_level.native.model.save(str(tmp_path))
    ranks = (b"%s %d\n" % (base64.b64encode(byte_level.token_bytes(i)), i) for i in range(300))
    (tmp_path / "tokenizer.model").write_bytes(b"".join(ranks))
    parts = [tmp_path / name for name in ("", "vocab.json", "merges.txt", "tokenizer.model")]
    for source in [*parts, four["bpe_spm"].path.with_suffix(".vocab.txt")]:
        with pytest.raises(swl.LabError, match="lacks the rules that split a text"):
            swl.load_tokenizer(source)


def test_byte_level_pieces_print_readably(byte_level, folder):
    raw, readable = ["Ġthe", "ê", "°", "ķ"], ["▁the", "<0xEA>", "<0xB0>", "<0x95>"]
    assert list(swl.compare_tokens(byte_level, " the강").byte_level) == readable
    assert " ".join(readable) in repr(swl.views.show_tokens(byte_level, " the강"))
    assert list(swl.compare_tokens(byte_level, " the강", readable=False).byte_level) == raw
    assert printed(main, ["tokenize", str(folder), " the강"]).split() == readable
    assert printed(main, ["tokenize", str(folder), " the강", "--no-readable"]).split() == raw


def test_gpt2_shows_whole_characters_and_cut_ones(hub):
    pieces = swl.load_tokenizer("openai-community/gpt2").tokenize("é 강", readable=True)
    assert pieces[0] == "é" and "".join(pieces[1:]) == "▁<0xEA><0xB0><0x95>"
