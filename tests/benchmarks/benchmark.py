"""Reproduce the figures of docs/speed.md. Run it on an idle machine.

    python tests/benchmarks/benchmark.py SHARED_DIR WORK_DIR [PART ...]

SHARED_DIR holds stock_recipe.py and corpora/. WORK_DIR needs 16 GB, and keeps the generated text
and the stock models for the next run. The parts are speed, rivals, compare, quality, byte_quality,
budget, scale and calls. rivals installs gigabpe and rustbpe in WORK_DIR. It and compare get
tokenizers from the Hub.
"""

import compileall
import shutil
import statistics
import subprocess
import sys
import time
import venv
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
import psutil
from growing_corpus import write_growing_corpus

import subwordlab as swl

SIZE = 30_000
RIVALS = ["gigabpe==0.1.0", "rustbpe==0.1.0"]
HUB_MODELS = [
    "gpt2",
    "roberta-base",
    "xlm-roberta-base",
    "bert-base-multilingual-cased",
    "t5-small",
]
COMMAND = [sys.executable, "-m", "subwordlab"]


def measure(command):
    """Return a command's seconds, and the peak of its processes' resident memory in GB."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(list(map(str, command)), stdout=sys.stderr) as process:
        ended = ThreadPoolExecutor(1).submit(process.wait)
        while not wait([ended], timeout=0.1).done:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    if ended.result():
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, peak / 1e9


def in_turn(runs, times=5):
    """Time whole commands in turn, so that a slow minute of the machine falls on all of them."""
    rounds = [{name: run() for name, run in runs.items()} for _ in range(times)]
    for name in runs:
        seconds, memory = zip(*(results[name] for results in rounds), strict=True)
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        print(f"{name}: {statistics.median(seconds):.2f} s ({spread}), {max(memory):.2f} GB")


def train_fast(corpus, out, *words):
    shutil.rmtree(out, ignore_errors=True)
    return measure(
        [*COMMAND, "train", corpus, "--out", out, "--method=fast", f"--vocab-size={SIZE}", *words]
    )


def speed(shared, work):
    corpus = shared / "corpora" / "enko_filtered.parquet"
    stock = measure([sys.executable, shared / "stock_recipe.py", corpus, work / "recipe", SIZE])
    print("stock_recipe.py: {:.1f} s, {:.2f} GB".format(*stock))
    for _ in range(3):
        seconds, memory = train_fast(corpus, work / "timed")
        print(f"fast: {seconds:.1f} s, {memory:.2f} GB, {stock[0] / seconds:.1f} times as fast")


def rivals(shared, work):
    """Every trainer reads the same text file, which is written before any clock starts."""
    corpus, out = work / "enko.txt", work / "timed"
    articles = pd.read_parquet(shared / "corpora" / "enko_filtered.parquet")["text"]
    corpus.write_bytes("".join(f"{article}\n" for article in articles).encode())
    if not (python := work / "rivals" / "bin" / "python").exists():
        venv.create(work / "rivals", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-q", *RIVALS], check=True)
    script = [python, Path(__file__).with_name("rival.py")]
    runs = {n: partial(measure, [*script, n, corpus, work, SIZE]) for n in ("gigabpe", "rustbpe")}
    for variant in ("bpe_spm", "bpe_huggingface", "byte_bpe_huggingface"):
        runs[variant] = partial(train_fast, corpus, out, f"--variant={variant}")
    bengali = shared / "corpora" / "bnwiki_filtered.parquet"
    extend = [*COMMAND, "extend", "openai-community/gpt2", bengali, "--out", work / "extended"]
    runs["extend"] = partial(measure, extend)
    in_turn(runs)


def compare(shared, work):
    """Time `compare` on 1 MB and FLORES, against only loading the tokenizers and encoding that."""
    corpus, flores = work / "megabyte.txt", shared / "corpora" / "flores200.parquet"
    lines = [line for own in heldout_lines(shared).values() for line in own if line.strip()]
    corpus.write_bytes("".join(f"{line}\n" for line in lines[::4]).encode())
    files = [swl.load_tokenizer(name).path for name in HUB_MODELS]
    folders = [file.parent for file in files]  # in the Hub's cache
    ours = [*COMMAND, "compare", "--corpus", corpus, "--parallel", flores]
    plain = [sys.executable, Path(__file__).with_name("plain_encode.py"), corpus, flores]
    commands = {
        "tokenizers alone": plain + files,
        "compare, from files": ours + folders,
        "compare, by Hub name": ours + HUB_MODELS,
    }
    in_turn({name: partial(measure, command) for name, command in commands.items()})


def heldout_lines(shared):
    articles = pd.read_parquet(shared / "corpora" / "heldout.parquet").groupby("corpus")["text"]
    return {name: "\n".join(texts).split("\n") for name, texts in articles}


def quality(shared, work, variants=swl.VARIANTS):
    heldout, rows = heldout_lines(shared), {}
    for name, parts in (("enko", ["enwiki_sampled", "kowiki"]), ("bnwiki", ["bnwiki"])):
        corpus = shared / "corpora" / f"{name}_filtered.parquet"
        shutil.rmtree(work / f"{name}_fast", ignore_errors=True)
        for method in ("stock", "fast"):
            out = work / f"{name}_{method}"
            trained = swl.train(corpus, variants=variants, vocab_size=SIZE, method=method, out=out)
            for variant, tok in trained.items():
                for part in parts:
                    tokens = sum(map(len, tok.encode(heldout[part])))
                    rows.setdefault((part, variant), {})[method] = tokens
            if name == "enko":
                scores = swl.metrics.morpheme_scores(
                    trained, shared / "corpora" / "morphemes_en.tsv"
                )
                print(
                    f"Morpheme F1, {method}:",
                    scores.set_index("tokenizer")["f1"].round(3).to_dict(),
                )
    table = pd.DataFrame(rows).T.sort_index()
    print(table.assign(percent=(100 * (table["fast"] / table["stock"] - 1)).round(2)).to_string())


def byte_quality(shared, work):
    quality(shared, work, ["byte_bpe_huggingface"])


def budget(shared, work):
    """What a smaller word budget saves the byte-level trainer, and what it costs in tokens."""
    corpus, variant = shared / "corpora" / "enko_filtered.parquet", "byte_bpe_huggingface"
    heldout, out, rows = heldout_lines(shared), work / "timed", []
    for seed, words in product(range(5), ([], ["word_budget=100000"])):
        seconds, _ = train_fast(corpus, out, f"--variant={variant}", f"--seed={seed}", *words)
        tok = swl.load_tokenizers(out)[variant]
        tokens = {p: sum(map(len, tok.encode(heldout[p]))) for p in ("enwiki_sampled", "kowiki")}
        rows.append({"smaller": bool(words), "seconds": seconds} | tokens)
    usual, smaller = (row for _, row in pd.DataFrame(rows).groupby("smaller").mean().iterrows())
    print(pd.DataFrame({"usual": usual, "smaller": smaller, "ratio": smaller / usual}).round(4))


def scale(shared, work):
    for size in (97_000_000, 970_000_000, 7_010_000_000):
        text = work / f"growing_{size}.txt"
        if not text.exists():
            source, unfinished = shared / "corpora" / "enko_filtered.parquet", work / "unfinished"
            # A round of about 97 MB is written whole, so aim a little short.
            print(f"Heaps' exponent: {write_growing_corpus(source, unfinished, size - 10**7):.2f}")
            unfinished.replace(text)
        seconds, memory = train_fast(text, work / "scaled")
        words = swl.training.load_records(work / "scaled")["bpe_spm"]["corpus"]["words"]
        megabytes = text.stat().st_size / 1e6
        print(f"{megabytes:,.0f} MB, {words:,} distinct words: {seconds:.0f} s, {memory:.2f} GB")


def seconds_of(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def library_batch(tok, texts):
    if tok.library == "spm":
        return tok.native.encode(texts)
    return [encoding.ids for encoding in tok.native.encode_batch(texts)]


def calls(shared, work):
    heldout = heldout_lines(shared)
    for name, parts in (("enko", ["enwiki_sampled", "kowiki"]), ("bnwiki", ["bnwiki"])):
        texts = [line for part in parts for line in heldout[part]]
        corpus = shared / "corpora" / f"{name}_filtered.parquet"
        trained = swl.train(corpus, vocab_size=SIZE, method="fast", out=work / f"{name}_fast")
        for variant, tok in trained.items():
            ours, theirs = partial(tok.encode, texts), partial(library_batch, tok, texts)
            ratio = statistics.median(seconds_of(ours) / seconds_of(theirs) for _ in range(15))
            print(f"encode, {name}, {variant}: {ratio:.2f} times the library's time")
    ask = partial(subprocess.run, [*COMMAND, "--help"], check=True, capture_output=True)
    print(f"--help: {statistics.median(seconds_of(ask) for _ in range(9)):.2f} s")


PARTS = {
    part.__name__: part
    for part in (speed, rivals, compare, quality, byte_quality, budget, scale, calls)
}

if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(PARTS):
        sys.exit(__doc__)
    shared_dir, work_dir = map(Path, sys.argv[1:3])
    work_dir.mkdir(parents=True, exist_ok=True)
    # Installing a package compiles it. A clone is compiled on first use, unless that is turned off.
    compileall.compile_dir(Path(swl.__file__).parents[1], quiet=1)
    for part_name in sys.argv[3:] or PARTS:
        PARTS[part_name](shared_dir, work_dir)
        sys.stdout.flush()
