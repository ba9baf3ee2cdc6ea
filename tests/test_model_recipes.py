"""Run the code that readers copy: the blocks of docs/models.md, and the scoring cells of lab 10."""

import ast
import csv
import math
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

import subwordlab as swl
from support import ROOT, export, need


def run_recipe(heading, **names):
    page = (ROOT / "docs/models.md").read_text(encoding="utf-8")
    code = re.search(rf"^#+ {re.escape(heading)}\n.*?```python\n(.*?)```", page, re.S | re.M)[1]
    names["swl"] = swl
    exec(code, names)
    return names


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Write the files that the page names. Return the rows of its CSV and of its TSV."""
    monkeypatch.chdir(tmp_path)
    aligned = swl.corpus.starter_sentences()
    rows = [(text, i) for i, texts in enumerate(aligned.values()) for text in texts[:30]]
    with Path("reviews.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    pairs = list(zip(aligned["ko"], aligned["en"], strict=True))
    for name, part in {"pairs.tsv": pairs[:100], "dev.tsv": pairs[100:120]}.items():
        Path(name).write_text("".join(f"{ko}\t{en}\n" for ko, en in part), encoding="utf-8")
    return rows, pairs[:100]


def test_the_batch_recipes(files):
    rows, pairs = files
    names = run_recipe("Batches")
    tok = names["tok"]
    assert names["label"].tolist() == [label for _, label in rows[64:]]
    assert tok.decode(names["ids"][-1], skip_special=True) == tok.decode(tok.encode(rows[-1][0]))
    target = run_recipe("Sentence pairs", tok=tok)["target"][-1]
    assert tok.decode(target[target != -100]) == pairs[-1][1] + "</s>"
    batch = run_recipe("A word-level vocabulary")["batch"]
    assert {0, 3} < set(batch["input_ids"].flat)


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_the_trainer_recipe_lowers_the_loss(files, four):
    need("torch"), need("accelerate")
    transformers, tok = need("transformers"), four["unigram_spm"]
    transformers.set_seed(0)
    sizes = {"d_model": 32, "d_ff": 32, "d_kv": 8, "num_layers": 1, "num_heads": 2}
    ids = {"pad_token_id": 3, "eos_token_id": 2, "decoder_start_token_id": 1}
    config = transformers.T5Config(vocab_size=tok.vocab_size, **sizes, **ids)
    model = transformers.T5ForConditionalGeneration(config)
    names = run_recipe("A stream into a Trainer", tok=tok, model=model)
    assert names["trainer"].state.global_step == 30  # more than the stream holds
    assert names["after"] < names["before"] - 0.3


def test_the_export_recipe(files, run_dir, four):
    need("transformers")
    export(run_dir, "exported")
    assert run_recipe("Export")["hf"]("서울")["input_ids"] == four["unigram_spm"].encode("서울")


def test_the_tf_data_recipe_gives_our_batches(files):
    pytest.importorskip("tensorflow")
    names = run_recipe("tf.data")
    ours = swl.batches.padded_batches("reviews.csv", names["words"], keep={"label": int})
    both = list(zip(names["dataset"].as_numpy_iterator(), ours, strict=True))
    assert len(both) == 3
    for (inputs, label), batch in both:
        theirs = {**inputs, "label": label}
        assert {k: v.tolist() for k, v in theirs.items()} == {
            k: v.tolist() for k, v in batch.items()
        }


def lab_functions(**names):
    """Define the functions of lab 10, and run nothing else of it."""
    names |= {"swl": swl, "math": math, "Counter": Counter, "defaultdict": defaultdict}
    names["pairwise"] = pairwise
    for cell in nbformat.read(ROOT / "labs/10_models.ipynb", 4).cells:
        if cell.cell_type == "code" and "setup" not in cell.metadata.get("tags", []):
            for node in ast.parse(cell.source).body:
                if isinstance(node, ast.FunctionDef):
                    exec(ast.unparse(node), names)
    return names


def test_the_labs_bigram_worked_by_hand():
    # Ids: 0 begins, 1 ends, 2 is "a", 3 is "차". Training sees 0 2, 2 1 twice each, so 2 and 1 each
    # follow one token, and the fallback is (1 + 1) / (2 + 4) for them and 1/6 for 0 and 3.
    # P(2 | 0) = (2 - 0.75 + 0.75 / 3) / 2 = 3/4; P(3 | 2) = (0.75 / 6) / 2 = 1/16; P(1 | 3) = 1/3.
    # Their product is 1/64: 6 bits, for 3 tokens and the 4 bytes of "a차".
    lab = lab_functions(heldout_texts=["a차"])
    train = [[0, 2, 1], [0, 2, 1]]
    score = lab["score_bigram"](train, [[0, 2, 3, 1]], 4)
    assert score == pytest.approx({"tokens": 3, "perplexity": 4, "bits per byte": 1.5})
    probability = lab["fit_bigram"]([*train, [0, 3, 3, 2, 1]], 4)
    for previous in range(4):
        assert sum(probability(previous, token) for token in range(4)) == pytest.approx(1)


def test_the_labs_neural_score_worked_by_hand():
    # Whatever it reads, this model gives ids 0 to 3 the probabilities 1/8, 1/2, 1/4 and 1/8. The
    # rows then cost 2 + 3 + 1 and 1 bits, since neither a first token nor padding is scored.
    torch = need("torch")
    lab = lab_functions(torch=torch, device="cpu", heldout_texts=["a차", "চ"])
    model, rows = lab["make_lstm"](4), [[0, 2, 3, 1], [0, 1]]
    with torch.no_grad():
        model["guess"].weight.zero_()
        model["guess"].bias.copy_(torch.tensor([1 / 8, 1 / 2, 1 / 4, 1 / 8]).log())
    score = lab["report"](lab["lstm_nats"](model, rows).item(), rows)
    assert (score["tokens"], score["bits per byte"]) == (4, pytest.approx(7 / 7))
