"""What main has made public since 3a7f7df. Programs rely on it: add to these lists, change nothing.

A later release may add a name, a flag, a setting, or a parameter that has a default.
"""

import inspect
import re
from functools import reduce
from importlib import import_module

import pytest
from datasets import IterableDataset

import subwordlab as swl
from subwordlab.cli import main

FOUR = ("bpe_huggingface", "unigram_huggingface", "bpe_spm", "unigram_spm")

NAMES = {
    "subwordlab": """VARIANTS LabError Tokenizer TrainConfig check compare_tokens evaluate explore
        extend export_sentence_chunk_files fetch_wikipedia hint load_corpus load_tokenizer
        load_tokenizers progress quiz sample_and_combine set_workspace solution split_sentences
        train""",
    "subwordlab.batches": "bits_per_byte collate encode_rows grow_embeddings padded_batches",
    "subwordlab.cli": "main",
    "subwordlab.corpus": """LineIndex count_words export_sentence_chunk_files fetch_wikipedia
        hold_out lab_sentences load_corpus sample_and_combine split_sentences starter_sentences
        thin_words lab_corpus""",
    "subwordlab.course": "Exercise Mistake check hint picture progress quiz set_up_colab solution",
    "subwordlab.metrics": """evaluate language_mix morpheme_scores rank read_parallel
        size_sweep vocabulary_overlap vocabulary_scripts""",
    "subwordlab.tokenizer": "Tokenizer load_tokenizer",
    "subwordlab.training": "TrainConfig load_heldout load_records load_tokenizers train",
    "subwordlab.views": """compare_tokens explore inspect_unicode lattice merge_stepper plot_metrics
        plot_mix plot_overlap plot_scripts plot_sweep show_tokens workbench write_report
        unigram_stepper""",
}

SIGNATURES = {
    "set_workspace": "path=None, *, drive=False",
    "cli.main": "argv=None",
    "tokenizer.load_tokenizer": "path_or_hub_name",
    "tokenizer.Tokenizer": "native, *, name=None, path=None",
    "tokenizer.Tokenizer.tokenize": "self, text, *, readable=False",
    "tokenizer.Tokenizer.encode": "self, text, *, bos=False, eos=False",
    "tokenizer.Tokenizer.decode": "self, ids, *, skip_special=False",
    "tokenizer.Tokenizer.decode_stream": "self, ids, *, skip_special=False",
    "tokenizer.Tokenizer.to_tiktoken": "self",
    "extend": "base, corpus, new_tokens=8000, out=None, **reading",
    "batches.grow_embeddings": "model, base, extended",
    "tokenizer.Tokenizer.spans": "self, text",
    "tokenizer.Tokenizer.token_bytes": "self, token_id",
    "tokenizer.Tokenizer.to_transformers": "self",
    "batches.bits_per_byte": "nats, texts",
    "batches.collate": "examples, *, pad_id, length=None, tensors='numpy'",
    "batches.encode_rows": """source, tokenizer, *, max_length=None, bos=False, eos=False,
        labels=False, keep=(), text_column=None, target_column=None, target_tokenizer=None,
        columns=None, where=None, encoding=None, bad_bytes='error'""",
    "batches.padded_batches": """source, tokenizer, *, batch_size=32, max_length=None,
        pad_to='longest', pad_id=None, tensors='numpy', **options""",
    "corpus.LineIndex": "path, *, encoding='utf-8'",
    "corpus.count_words": "source, *, text_column=None, where=None, encoding=None, scheduler=None",
    "corpus.export_sentence_chunk_files": "corpus, output_dir, chunk_size=10000, *, splitter=None",
    "corpus.fetch_wikipedia": "name='enko', *, articles=None, seed=42, revision='main'",
    "corpus.hold_out": "dataset, *, fraction=0.1, seed=42",
    "corpus.lab_sentences": "*names, limit=1000000",
    "corpus.load_corpus": """source, *, text_column=None, where=None, encoding=None,
        streaming=False, bad_bytes='error'""",
    "corpus.sample_and_combine": "input_dir, output_dir, sample_size, seed=42",
    "corpus.split_sentences": "text, lang=None",
    "corpus.starter_sentences": "*, split='all'",
    "corpus.thin_words": "counts, k, *, seed=42",
    "course.check": "name, answer",
    "course.hint": "name",
    "course.picture": "name",
    "course.progress": "lab=None",
    "course.quiz": "name",
    "course.Mistake": "answer, remark, when=None",
    "course.set_up_colab": "*, drive=False",
    "course.solution": "name",
    "metrics.evaluate": "tokenizers, texts, *, parallel=False, reference=None",
    "metrics.language_mix": """corpus, texts, *, language, vocab_size,
        shares=(0, 0.02, 0.1, 0.33, 0.66, 0.9), variant='bpe_huggingface', parallel=False,
        reference=None, seed=42, **settings""",
    "metrics.morpheme_scores": "tokenizers, morphemes=None",
    "metrics.rank": "tokenizers, texts",
    "metrics.read_parallel": "source, *, columns=None, encoding=None",
    "metrics.size_sweep": """corpus, texts, *, sizes, variants=FOUR, parallel=False,
        reference=None, **settings""",
    "metrics.vocabulary_overlap": "tokenizers",
    "metrics.vocabulary_scripts": "tokenizers",
    "training.TrainConfig.load": "path",
    "training.TrainConfig.save": "self, path",
    "training.TrainConfig.replace": "self, **settings",
    "training.load_heldout": "run_dir",
    "training.load_records": "run_dir",
    "training.load_tokenizers": "run_dir",
    "training.train": "corpus='enko', *, variants=FOUR, vocab_size=None, out=None, **settings",
    "views.compare_tokens": "tokenizers, text, *, readable=True",
    "views.explore": "tokenizers, texts=None, *, text=None",
    "views.inspect_unicode": "text",
    "views.lattice": "scores, text",
    "views.merge_stepper": "words, *, merges=20",
    "views.plot_metrics": "table, *, measures=None",
    "views.plot_mix": "table, *, measure='tokens_per_word'",
    "views.plot_overlap": "table",
    "views.plot_scripts": "table",
    "views.plot_sweep": "table, *, measure='tokens_per_word'",
    "views.show_tokens": "tokenizers, text",
    "views.unigram_stepper": "text",
    "views.workbench": "corpus='starter', *, parallel=None, text=None, **reading",
    "views.write_report": "tokenizers, path, *, texts=None, text=None, parallel=None",
}

TOKENIZER_ATTRIBUTES = """name path native library algorithm vocab_size vocab scores unk_id bos_id
    eos_id pad_id special_ids byte_ids"""

READING = "--text-column c --where a=b --encoding cp949 --bad-bytes error --bad-bytes skip"
COMMANDS = {
    "train": f"""a.txt b.txt seed=1 --out d --name n --variant bpe_spm --vocab-size 9 --method auto
        --method fast --method stock --seed 1 --workers 1 --scheduler s --config f {READING}
        --holdout 0.1 --group-by file""",
    "sentences": f"a.txt b.txt {READING}",
    "tokenize": "model text --ids --readable",
    "compare": f"run b --text t --html f --corpus c --parallel p --group-by g --json {READING}",
    "fetch": "enko sw --articles 1 --seed 1",
    "export": "model --out d --format tiktoken --format transformers --chat chatml",
    "extend": f"model a.txt --new-tokens 1 --out d --group-by g --whole-files {READING}",
    "lab": "folder --port 1 --no-browser --copy-only --update",
    "book": "folder --out d --serve --port 1 --rerun --workers 1 --stamp",
    "grade": """folder --out f --timeout 1.5 --cell-timeout 1.5 --workers 1 --checks f
        --gradescope f""",
}

# Each setting's default, and another value that it takes.
SETTINGS = {
    "corpus": (None, ("a.txt",)),
    "text_column": (None, "body"),
    "where": (None, {"lang": "ko"}),
    "encoding": (None, "cp949"),
    "bad_bytes": ("error", "skip"),
    "whole_files": (None, True),
    "sample": (1.0, 0.5),
    "holdout": (None, 0.1),
    "group_by": (None, "file"),
    "fingerprint": (None, "xxh3-128:0"),
    "name": (None, "news"),
    "out": (None, "run"),
    "variants": (
        FOUR,
        (*FOUR, "word_huggingface", "wordpiece_huggingface", "word_spm", "char_spm"),
    ),
    "vocab_size": (None, 8000),
    "normalization": (None, "nfkc"),
    "lowercase": (False, True),
    "strip_accents": (False, True),
    "byte_fallback": (True, False),
    "character_coverage": (None, 0.99),
    "special_tokens": ((), ("<mask>",)),
    "user_defined_symbols": ((), ("<sep>",)),
    "min_frequency": (1, 2),
    "method": ("auto", "stock"),
    "word_budget": (None, 1000),
    "seed": (42, 7),
    "workers": (None, 1),
    "scheduler": (None, "tcp://127.0.0.1:8786"),
}

EKORPKIT_WORDS = """dir.workspace={home} workspace_dir={home} project.name=a project_name=a
    run=tokenizer tokenizer=trainer.spm tokenizer.auto=train tokenizer.name=a
    tokenizer.dataset.train_file={home}/absent.txt tokenizer.model.model_type=bpe
    tokenizer.model.vocab_size=600 tokenizer.model.character_coverage=0.99
    tokenizer.model.train_extremely_large_corpus=true
    tokenizer.training.train_extremely_large_corpus=true train_extremely_large_corpus=true
    tokenizer.training.use_sample=true tokenizer._train_.use_sample=true use_sample=true
    tokenizer.batch.num_workers=1 print_config=true"""


@pytest.mark.parametrize("module", NAMES)
def test_every_name_is_where_it_was(module):
    imported = import_module(module)
    for name in NAMES[module].split():
        assert name in imported.__all__
        assert getattr(imported, name) is getattr(swl, name, getattr(imported, name))


def test_the_package_leads_to_its_modules_and_constants():
    assert {"batches", "corpus", "course", "metrics", "training", "views"} <= set(dir(swl))
    assert swl.VARIANTS == FOUR
    assert issubclass(swl.LabError, Exception) and isinstance(swl.__version__, str)


@pytest.mark.parametrize("name", SIGNATURES)
def test_every_call_that_worked_still_does(name):
    written = " ".join(SIGNATURES[name].split())
    then = inspect.signature(eval(f"lambda {written}: None")).parameters
    now = inspect.signature(reduce(getattr, name.split("."), swl)).parameters

    def facts(parameters):
        return [(p.name, p.kind, p.default) for p in parameters]

    assert facts(p for p in now.values() if p.name in then) == facts(then.values())
    for added in now.keys() - then.keys():
        assert now[added].kind == inspect.Parameter.KEYWORD_ONLY
        assert now[added].default is not inspect.Parameter.empty


@pytest.mark.parametrize("module", NAMES)
def test_datasets_can_take_a_generator_that_mentions_any_name(module):
    """It hashes every function that the generator reaches, and two that call each other trap it."""
    for name in NAMES[module].split():
        scope = {"__name__": "__main__", "ours": getattr(import_module(module), name)}
        exec("def generate(): yield {'found': ours is not None}", scope)
        assert list(IterableDataset.from_generator(scope["generate"])) == [{"found": True}]


def test_objects_keep_their_attributes(four):
    assert [n for n in TOKENIZER_ATTRIBUTES.split() if not hasattr(four["bpe_spm"], n)] == []
    assert isinstance(swl.corpus.LineIndex.offsets, property)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_its_flags(command, capsys):
    words = COMMANDS[command].split()
    with pytest.raises(SystemExit) as ending:
        main([command, *words, "--help"])  # what comes before --help is checked first
    assert ending.value.code == 0
    offered = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    assert {word for word in words if word.startswith("--")} <= offered


def test_the_version_flag(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out.strip() == swl.__version__


def test_every_setting_keeps_its_default_and_its_values():
    others = {name: other for name, (_, other) in SETTINGS.items()}
    usual, changed = swl.TrainConfig(), swl.TrainConfig(**others)
    assert {name: (getattr(usual, name), getattr(changed, name)) for name in SETTINGS} == SETTINGS


@pytest.mark.parametrize(
    "settings",
    [
        {"digits": 1, "superwords": 0.2},
        {"weights": {"ko": 5}},
        {"weights": "equal"},
        {"parity": "p"},
    ],
)
def test_the_settings_that_exclude_others_keep_their_values(settings):
    config = swl.TrainConfig(variants="byte_bpe_huggingface", group_by="lang", **settings)
    assert config.model_dump(include=set(settings)) == settings
    usual = swl.TrainConfig()
    assert (usual.digits, usual.superwords, usual.weights, usual.parity) == (3, 0, None, None)


def test_every_word_of_ekorpkit_is_understood(tmp_path, capsys):
    assert main([word.format(home=tmp_path) for word in EKORPKIT_WORDS.split()]) == 2
    said = capsys.readouterr().err
    assert "vocab_size: 600" in said and "No file matches" in said
