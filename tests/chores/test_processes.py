"""Stopping, killing and doubling real runs."""

import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

import subwordlab as swl

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

# No __main__ guard: a user's script needs none.
SCRIPT = """
import sys, subwordlab as swl
try:
    swl.train(sys.argv[1], out=sys.argv[2], variants=sys.argv[3:], vocab_size=1000, workers=1)
except (KeyboardInterrupt, swl.LabError) as error:
    print("survived", repr(error))
"""


def start(corpus, out, *variants):
    script = out.with_name("script.py")
    if not script.exists():
        script.write_text(SCRIPT, encoding="utf-8")
    return subprocess.Popen(
        [sys.executable, script, corpus, out, *variants],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"TOKENIZERS_PARALLELISM": "true"},
    )


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def trainer_of(process, variant, busy_seconds=0):
    def find():
        assert process.poll() is None, process.communicate()
        for child in psutil.Process(process.pid).children():
            try:
                if variant in " ".join(child.cmdline()) and child.cpu_times().user >= busy_seconds:
                    return child
            except psutil.NoSuchProcess:
                continue

    return wait_for(find)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def slow_corpus(tmp_path_factory):
    """Random words keep a Unigram trainer in native code for many seconds."""
    path = tmp_path_factory.mktemp("slow") / "slow.txt"
    text = "".join(random.Random(0).choices("abcdefghijklmnop  ", k=900_000))
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("variant", ["unigram_huggingface", "unigram_spm"])
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_takes_its_trainer_along(slow_corpus, tmp_path, variant, how):
    run = start(slow_corpus, tmp_path / "run", variant)
    trainer = trainer_of(run, variant, busy_seconds=0.5)
    run.send_signal(getattr(signal, how))
    printed, _ = run.communicate()
    wait_for(lambda: has_ended(trainer))
    assert ("survived KeyboardInterrupt" in printed) == (how == "SIGINT")
    assert list((tmp_path / "run").rglob("*.trained")) == []
    assert list((tmp_path / "run").glob("[!.]*")) == []


def test_a_crashed_trainer_spares_its_caller(slow_corpus, tmp_path):
    run = start(slow_corpus, tmp_path / "run", "unigram_spm")
    trainer_of(run, "unigram_spm").kill()
    assert "survived LabError('The unigram_spm trainer crashed" in run.communicate()[0]


def test_a_trainer_whose_input_is_refused_does_not_linger(tmp_path):
    before = set(psutil.Process().children())
    with pytest.raises(swl.LabError, match="No word occurs 9 times"):
        swl.train(["one two"], variants=["word_huggingface"], min_frequency=9, out=tmp_path)
    assert set(psutil.Process().children()) <= before


def test_after_a_kill_the_same_command_finishes_the_job(corpus_file, tmp_path, workspace):
    arguments = corpus_file, tmp_path / "run", "bpe_huggingface", "bpe_spm"
    run = start(*arguments)
    trainer_of(run, "bpe_spm")
    run.kill()
    run.communicate()
    _, said = start(*arguments).communicate()
    assert "Reusing bpe_huggingface:" in said and "Trained bpe_spm" in said
    assert len(swl.load_tokenizers(tmp_path / "run")) == 2
    assert list(workspace.glob(".scratch/*/*")) == []


def test_two_runs_share_a_folder(corpus_file, lines, tmp_path):
    (tmp_path / "other").mkdir()
    other = tmp_path / "other" / corpus_file.name
    other.write_bytes("\n".join(lines).upper().encode())
    runs = [start(path, tmp_path / "run", "bpe_huggingface") for path in (corpus_file, other)]
    assert [(run.communicate()[0], run.returncode) for run in runs] == [("", 0), ("", 0)]
    models = (tmp_path / "run").glob("*[0-9].json")
    assert sorted("▁THE" in swl.load_tokenizer(path).vocab for path in models) == [False, True]
    assert len(swl.load_tokenizers(tmp_path / "run")) == 1
