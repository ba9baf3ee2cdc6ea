import re

import pytest
import yaml

import subwordlab as swl
from subwordlab_tools.cli import main
from support import ROOT


def test_the_manual_gives_each_settings_description_and_default():
    pages = [ROOT / "docs" / name for name in ("training.md", "corpora.md")]
    text = " ".join(word for page in pages for word in page.read_text(encoding="utf-8").split())
    text = re.sub(r"\[([^][]+)\]\(.*?\)", r"\1", text)
    for name, field in swl.TrainConfig.model_fields.items():
        is_plain = not isinstance(field.default, tuple | None)
        default = f" (`{field.default}`)" if is_plain else ""
        assert f"- `{name}`{default}: {' '.join(field.description.split())}" in text


@pytest.mark.parametrize("suffix", [".yaml", ".json"])
def test_settings_survive_a_file(tmp_path, suffix):
    config = swl.TrainConfig(
        corpus=tmp_path / "বই.txt", name="007", where={"a": "no"}, user_defined_symbols=("<a>",)
    )
    assert swl.TrainConfig.load(config.save(tmp_path / f"settings{suffix}")) == config


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vocab_sise": 8000}, "Did you mean 'vocab_size'"),
        ({"vocab_size": "many"}, "vocab_size cannot be 'many'"),
        ({"variants": ["bpe_smp"]}, "Did you mean 'bpe_spm'"),
        ({"character_coverage": 99.95}, "less than or equal to 1"),
        ({"name": "../x"}, "no slash"),
        ({"name": "a\\b"}, "no slash"),
        ({"special_tokens": ["mask"]}, "in brackets"),
        ({"user_defined_symbols": ["a b"]}, "white space"),
        ({"user_defined_symbols": ["<A>"], "lowercase": True}, "Spell it '<a>'"),
        ({"min_frequency": 2}, "only to word_"),
    ],
)
def test_a_bad_setting_is_refused_with_its_remedy(settings, message, workspace):
    with pytest.raises(swl.LabError, match=message):
        swl.train("starter", **settings)
    assert list(workspace.iterdir()) == []


def test_an_unknown_encoding_is_named():
    with pytest.raises(swl.LabError, match="no encoding"):
        swl.train("starter", encoding="korean-ish")


@pytest.mark.parametrize(
    ("content", "message"), [("a: [", "neither YAML nor JSON"), ("", "holds no settings")]
)
def test_a_bad_settings_file_is_named(tmp_path, content, message):
    (tmp_path / "s.yaml").write_text(content, encoding="utf-8")
    with pytest.raises(swl.LabError, match=message):
        swl.TrainConfig.load(tmp_path / "s.yaml")


@pytest.mark.parametrize(
    ("words", "settings"),
    [
        ("name=007 vocab_size=null", {"name": "007"}),
        ("variants=[bpe_spm,char_spm]", {"variants": ["bpe_spm", "char_spm"]}),
        ("special_tokens=[CLS],[SEP]", {"special_tokens": ["[CLS]", "[SEP]"]}),
        ("special_tokens=[<a>,<b>]", {"special_tokens": ["<a>", "<b>"]}),
        ("special_tokens=[] where=time:12:30", {"where": {"time": "12:30"}}),
        ("tokenizer=trainer", {"variants": ["bpe_huggingface", "unigram_huggingface"]}),
        ("tokenizer=trainer.spm tokenizer.model.model_type=char", {"variants": ["char_spm"]}),
        ("tokenizer._train_.use_sample=true project_name=book", {"sample": 0.1}),
        ("tokenizer.training.train_extremely_large_corpus=true", {}),
    ],
)
def test_overrides(words, settings, capsys):
    assert main(["train", "absent.txt", "print_config=true", *words.split()]) == 2
    printed = yaml.safe_load(capsys.readouterr().err.partition("subwordlab: No file")[0])
    assert swl.TrainConfig(**printed) == swl.TrainConfig(corpus="absent.txt", **settings)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tokenizer.model.vocab_sise=1", "tokenizer.model.vocab_size"),
        ("run=corpus", "run=tokenizer"),
        ("tokenizer=trainer tokenizer.model.model_type=char", "no model_type 'char'"),
        ("tokenizer.dataset.train_file=data/absent.parquet", "subwordlab fetch"),
        ("print_config=maybe", "true or false"),
    ],
)
def test_bad_overrides(words, message, capsys):
    assert main(["train", *words.split()]) == 2
    assert message in capsys.readouterr().err
