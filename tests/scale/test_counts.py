import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

import subwordlab as swl
from support import need


@pytest.fixture
def documents():
    return [line for rows in swl.corpus.starter_sentences().values() for line in rows]


@pytest.fixture
def files(documents, tmp_path, monkeypatch):
    """The same text in 20 files, each of which becomes a shard."""
    monkeypatch.setattr("subwordlab.scale.counts.SHARD_BYTES", 1)
    for number in range(20):
        (tmp_path / f"{number}.txt").write_bytes("\n".join(documents[number::20]).encode())
    return tmp_path


def as_dict(table):
    return dict(zip(table["word"], table["count"], strict=True))


def test_counts_are_those_of_the_tokenizers_own_chunks(documents, files, four):
    native = four["bpe_huggingface"].native
    marked = map(native.normalizer.normalize_str, documents)
    expected = Counter(c for text in marked for c, _ in native.pre_tokenizer.pre_tokenize_str(text))
    counts = swl.corpus.count_words(files)
    assert as_dict(counts) == expected
    assert counts["count"].is_monotonic_decreasing


def test_thinning_keeps_frequent_words_and_the_expected_total():
    counts = pd.DataFrame(
        {"word": [f"w{i}" for i in range(20_001)], "count": [50] + [1, 3] * 10_000}
    )
    thin = swl.corpus.thin_words(counts, 8)
    assert as_dict(thin)["w0"] == 50 and set(thin["count"]) == {50, 8}
    assert thin["count"].sum() == pytest.approx(counts["count"].sum(), rel=0.04)
    assert as_dict(swl.corpus.thin_words(counts[::-1], 8)) == as_dict(thin)
    assert as_dict(swl.corpus.thin_words(counts, 8, seed=1)) != as_dict(thin)
    assert as_dict(swl.corpus.thin_words(counts, 1)) == as_dict(counts)


def test_a_cluster_gives_the_same_counts_though_a_worker_is_killed(files, monkeypatch):
    distributed = need("distributed")
    # A scheduler that asks the dead worker for a result tries for this long, and by default 30 s.
    monkeypatch.setitem(need("dask").config.get("distributed.comm.timeouts"), "connect", "5s")
    local = swl.corpus.count_words(files)
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None
    ) as local_cluster:
        address = local_cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        command += ["--host=127.0.0.1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen(command) for _ in range(2)]
        result, arrived = distributed.Future.result, []

        def kill_a_worker_on_the_way(*arguments):
            arrived.append(None)
            if len(arrived) == 3:
                workers[0].kill()
            return result(*arguments)

        monkeypatch.setattr(distributed.Future, "result", kill_a_worker_on_the_way)
        try:
            with distributed.Client(address) as client:
                client.wait_for_workers(2)
            remote = swl.corpus.count_words(files, scheduler=address)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert len(arrived) > 10
    assert remote.equals(local)


def test_an_absent_scheduler_is_named(monkeypatch):
    distributed = need("distributed")
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None
    ) as local_cluster:
        address = local_cluster.scheduler_address
    monkeypatch.setattr("subwordlab.scale.cluster.CONNECT_SECONDS", 1)
    with pytest.raises(swl.LabError, match="No Dask scheduler answers"):
        swl.corpus.count_words(["some text"], scheduler=address)


@pytest.mark.parametrize("shards", [3, 20])
@pytest.mark.parametrize("variant", ["bpe_spm", "byte_bpe_huggingface"])
def test_counting_while_reading_leaves_out_the_held_documents(files, variant, shards, tmp_path):
    """With one worker, nothing is counted before the held-out documents are known."""
    corpus = sorted(files.glob("*.txt"))[:shards]
    options = {"variants": [variant], "vocab_size": 3000, "method": "fast", "holdout": 0.3}
    early, late = (
        swl.train(corpus, workers=n, whole_files=False, out=tmp_path / str(n), **options)[variant]
        for n in (2, 1)
    )
    assert early.vocab == late.vocab
