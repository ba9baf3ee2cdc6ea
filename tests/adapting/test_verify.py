"""Other runtimes give our ids, or someone says that they do not. test_llama.py has llama.cpp."""

import json
import shutil
import sys

import pytest
import regex
import tokenizers

import subwordlab as swl
from subwordlab.pipeline import QWEN35_PATTERN
from subwordlab_tools.cli import main
from support import PYTHON, export, need, tokens_in, verdicts, write_lines

SENTENCES = swl.corpus.starter_sentences(split="train")
HELD = swl.corpus.starter_sentences(split="heldout")
BYTES = "byte_bpe_huggingface"


@pytest.mark.parametrize("kind", [*swl.VARIANTS, BYTES])
def test_every_runtime_that_applies_agrees_with_an_export(four, byte_bpe, kind, tmp_path):
    need("transformers"), need("tiktoken")
    export((four | {BYTES: byte_bpe})[kind].path, tmp_path, "--chat=chatml")
    own = ["tiktoken"] if kind == BYTES else ["SentencePiece"] if "spm" in kind else []
    texts = [text for rows in HELD.values() for text in rows]
    assert verdicts(tmp_path, texts) == dict.fromkeys(
        ["tokenizers", "transformers", *own], "agrees"
    )


def test_the_command_names_what_it_could_not_try(four, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "transformers", None)
    export(four["bpe_spm"].path, tmp_path)
    assert main(["verify", str(tmp_path)]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert "agrees" in lines["tokenizers"] and "agrees" in lines["SentencePiece"]
    for runtime, why in {
        "transformers": "pip install",
        "tiktoken": "byte",
        "llama.cpp": "--gguf",
    }.items():
        assert "not tried" in lines[runtime] and why in lines[runtime]


def test_a_stale_tokenizer_model_exits_with_1_at_the_first_difference(four, tmp_path, capsys):
    base, out = four["bpe_spm"], tmp_path / "out"
    extended = swl.extend(base, iter([f"A \x1b quokka, {n}" for n in range(20)]), out=out)
    shutil.copy(base.path, out / "tokenizer.model")
    corpus = write_lines(tmp_path / "a.csv", ["id,body", "1,No news.", "2,The quokka sleeps."])
    assert main(["verify", str(out)]) == 0  # no hard text has the new token
    assert main(["verify", str(out), "--corpus", str(corpus), "--text-column", "body"]) == 1
    wrong, right = (tok.encode("quokka sleeps.")[:6] for tok in (base, extended))
    assert (
        f'differs    At "quokka sleeps." it gives {wrong}, not {right}' in capsys.readouterr().out
    )


def test_a_cut_tokenizer_model_is_named(four, tmp_path):
    (folder,) = export(four["bpe_spm"].path, tmp_path / "out")
    file = folder / "tokenizer.model"
    file.write_bytes(file.read_bytes()[:501])
    with pytest.raises(swl.LabError, match="file of out is damaged"):
        swl.verify(folder)
    with pytest.raises(swl.LabError, match="file of out is damaged"):
        export(folder, tmp_path / "again")


def test_a_length_limit_in_the_file_is_a_difference(byte_level, tmp_path):
    native = tokenizers.Tokenizer.from_str(byte_level.native.to_str())
    native.enable_truncation(8)
    native.save(str(tmp_path / "tokenizer.json"))
    assert verdicts(tmp_path)["tokenizers"] == "differs"


def test_bad_input_is_named(four, run_dir, tmp_path):
    export(four["bpe_spm"].path, tmp_path)
    for message, call in {
        "Export it first": lambda: swl.verify(four["bpe_spm"].path),
        "folder with no tokenizer.json": lambda: swl.verify(run_dir),
        "no file .*absent.gguf": lambda: swl.verify(tmp_path, gguf=tmp_path / "absent.gguf"),
        "need a corpus": lambda: swl.verify(tmp_path, encoding="cp949"),
    }.items():
        with pytest.raises(swl.LabError, match=message):
            call()


@pytest.mark.parametrize("method", ["stock", "fast"])
def test_training_by_qwens_pattern(method):
    texts = [text for rows in SENTENCES.values() for text in rows]
    texts += [path.read_text(encoding="utf-8") for path in sorted(PYTHON.glob("json/*.py"))]
    options = {"variants": [BYTES], "vocab_size": 3000, "method": method}
    ours, tok = (swl.train(iter(texts), pattern=p, **options)[BYTES] for p in (None, "qwen3.5"))
    text = "IT'S 2024:\r\n\tবাংলা  서울"
    assert len(tok.chunks(text)) == len(regex.findall(QWEN35_PATTERN, text)) == 11
    assert tok.decode(tok.encode(text)) == text
    assert tokens_in(tok, texts) == pytest.approx(tokens_in(ours, texts), rel=0.03)
    record = tok.path.with_suffix(".record.json")
    again = swl.train(iter(texts), config=swl.TrainConfig.load(record).replace(corpus=None))
    assert again[BYTES].vocab == tok.vocab


def test_the_pattern_is_the_published_one_and_goes_with_nothing_that_cuts_otherwise():
    for message, options in {
        "applies only to": {},
        "cannot go with digits": {"variants": [BYTES], "digits": 1},
    }.items():
        with pytest.raises(swl.LabError, match=message):
            swl.TrainConfig(pattern="qwen3.5", **options)
    need("transformers")
    assert (
        QWEN35_PATTERN == need("transformers.models.qwen3_5.tokenization_qwen3_5").PRETOKENIZE_REGEX
    )


def like_qwen(byte_level, folder, model_type):
    """Save a tokenizer with Qwen's pipeline and a config.json, as that family is published."""
    pattern = QWEN35_PATTERN
    if model_type == "qwen2":
        pattern = pattern.replace(r"[\p{L}\p{M}]", r"\p{L}").replace(r"\p{M}", "")
    cuts = tokenizers.pre_tokenizers
    native = tokenizers.Tokenizer.from_str(byte_level.native.to_str())
    native.normalizer = tokenizers.normalizers.NFC()
    spelling = cuts.ByteLevel(add_prefix_space=False, use_regex=False)
    native.pre_tokenizer = cuts.Sequence(
        [cuts.Split(tokenizers.Regex(pattern), "isolated"), spelling]
    )
    native.add_special_tokens(["<|endoftext|>"])
    folder.mkdir()
    native.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps({"model_type": model_type}, indent=2))
    return folder


@pytest.mark.parametrize("pattern", [None, "qwen3.5"])
def test_beside_qwen2_a_new_pattern_is_refused(byte_level, tmp_path, monkeypatch, pattern):
    monkeypatch.setitem(sys.modules, "transformers", None)
    base, out = like_qwen(byte_level, tmp_path / "base", "qwen2"), tmp_path / "out"
    with pytest.raises(swl.LabError, match='Beside a qwen2 model.* Give pattern="base"'):
        swl.extend(base, SENTENCES["bn"][:100], 200, out, pattern=pattern)
    assert not out.exists()


@pytest.mark.parametrize(
    ("model_type", "code", "pattern"),
    [
        ("qwen2", "bn", "base"),
        ("qwen2", "ko", None),
        ("qwen3_5", "bn", None),
        ("qwen3_5", "bn", "qwen3.5"),
    ],
)
def test_beside_qwen_the_rest_keep_their_ids(byte_level, tmp_path, model_type, code, pattern):
    need("transformers")
    base, out = like_qwen(byte_level, tmp_path / "base", model_type), tmp_path / "out"
    swl.extend(base, SENTENCES[code][:100], 200, out, pattern=pattern)
    shutil.copy(base / "config.json", out)
    assert verdicts(out, HELD[code])["transformers"] == "agrees"


def test_a_qwen2_model_is_not_grown_for_a_pattern_that_it_would_lose(byte_level, tmp_path):
    need("torch")
    transformers, folder = need("transformers"), like_qwen(byte_level, tmp_path / "base", "qwen2")
    base = swl.Tokenizer(swl.load_tokenizer(folder).native)  # nothing says which model it is for
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Qwen2Config(vocab_size=601, num_key_value_heads=1, **shape)
    model, mended = (
        transformers.Qwen2ForCausalLM(config),
        swl.extend(base, SENTENCES["bn"][:100], 200),
    )
    with pytest.raises(swl.LabError, match='other ids from AutoTokenizer.* pattern="base"'):
        swl.batches.grow_embeddings(model, base, mended)
    assert model.config.vocab_size == len(model.get_input_embeddings().weight) == 601
    config.save_pretrained(mended.path.parent)
    assert verdicts(mended.path.parent)["transformers"] == "differs"

    kept = swl.extend(base, SENTENCES["bn"][:100], 200, pattern="base")
    swl.batches.grow_embeddings(model, base, kept).save_pretrained(kept.path.parent)
    assert verdicts(kept.path.parent, HELD["bn"])["transformers"] == "agrees"
