import logging
import socket
import ssl
import sys
import time
from collections import Counter
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import trustme

import subwordlab as swl
from loopback_hub import COMMIT, GROUPS, SHARDS, LoopbackHub
from subwordlab.reading import wikipedia
from support import run_cli


@pytest.fixture(scope="module")
def running():
    with LoopbackHub() as server:
        yield server


@pytest.fixture(autouse=True)
def server(running, monkeypatch):
    running.reset()
    monkeypatch.setenv("HF_ENDPOINT", running.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    return running


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the fetch would have slept."""
    monkeypatch.setattr(time, "sleep", (asked := []).append)
    return asked


@pytest.fixture
def closed_port():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        if sys.platform == "darwin":  # there a bound port keeps silent, and does not refuse
            deaf.close()
        yield address


def ids(path):
    return pq.read_table(path)["id"].to_pylist()


def test_a_fetch_writes_prose_with_its_credit_for_load_corpus(workspace):
    path = swl.fetch_wikipedia("enko", articles=41)
    assert path == workspace / "data" / "enko_filtered.parquet"
    data = swl.load_corpus("enko")
    assert data.column_names == ["id", "title", "url", "text", "corpus", "num_chars", "num_words"]
    assert Counter(data["corpus"]) == {"enwiki_sampled": 21, "kowiki": 20}
    for row in data:
        assert row["num_chars"] == len(row["text"]) >= 500
        assert row["url"].endswith(row["id"])
        assert not any(junk in row["text"] for junk in ("HEADING", "CITATION", "CATEGORY"))
    credit = path.with_suffix(".credit.txt").read_text(encoding="utf-8")
    assert "CC BY-SA" in credit and COMMIT in credit
    assert pq.read_schema(path).metadata[b"credit"].decode() == credit.strip()
    assert len(list(path.parent.iterdir())) == 2


def test_the_default_reads_its_budget_from_across_the_shards(server, monkeypatch):
    size = sum(len(content) for name, content in server.files.items() if ".bn/" in name)
    monkeypatch.setattr(wikipedia, "DEFAULT_BYTES", size // 5)
    groups = {tuple(key.split("-")[:2]) for key in ids(swl.fetch_wikipedia("bnwiki"))}
    assert len({shard for shard, _ in groups}) == SHARDS
    assert len({group for _, group in groups}) > 1
    assert size // 5 < server.sent < size // 2


def test_the_seed_decides_and_an_earlier_file_is_kept():
    first = ids(path := swl.fetch_wikipedia("bn", articles=12, seed=1))
    assert ids(swl.fetch_wikipedia("bn", articles=12, seed=2)) != first
    assert ids(path.with_suffix(".1.parquet")) == first
    assert ids(swl.fetch_wikipedia("bn", articles=12, seed=1, revision=COMMIT)) == first


def test_a_request_gives_the_articles_that_it_gave_in_the_first_release():
    assert ids(swl.fetch_wikipedia("enko", articles=5, seed=7)) == [
        "0-0-6",
        "0-0-9",
        "0-0-8",
        "2-0-7",
        "2-0-6",
    ]


def test_a_finished_fetch_is_reused_with_no_network(monkeypatch, capsys):
    path = swl.fetch_wikipedia("bnwiki", articles=5)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert swl.fetch_wikipedia("bn", articles=5) == path
    assert "already there" in capsys.readouterr().err


def test_a_file_put_there_by_hand_serves_the_default_fetch(workspace, server):
    (workspace / "data").mkdir()
    pq.write_table(pa.table({"id": ["mine"]}), workspace / "data" / "enko_filtered.parquet")
    assert ids(swl.fetch_wikipedia()) == ["mine"] and not server.requests


@pytest.mark.parametrize(("name", "stem"), [("sw", "swwiki"), (["sw", "bn"], "bn+sw")])
def test_any_language_codes(name, stem):
    assert swl.fetch_wikipedia(name, articles=4).name == f"{stem}_filtered.parquet"
    assert len(swl.load_corpus(stem)) == 4


def test_more_articles_than_there_are_gives_them_all_and_says_so(capsys):
    assert len(set(ids(swl.fetch_wikipedia("sw", articles=9999)))) == 144
    assert "fewer than the 9,999" in capsys.readouterr().err


def test_no_number_of_articles_downloads_everything(monkeypatch, capsys):
    monkeypatch.setattr(wikipedia, "MOST_BYTES", 1)
    assert len(ids(swl.fetch_wikipedia("sw", articles=9999))) == 8
    assert "stops at" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["cut", 429, 503])
def test_passing_faults_in_a_download_change_nothing(server, fault):
    expected = (path := swl.fetch_wikipedia("sw", articles=20)).read_bytes()
    path.unlink()
    turns = count()
    server.fault = lambda path: fault if "/storage/" in path and next(turns) % 2 == 0 else None
    assert swl.fetch_wikipedia("sw", articles=20).read_bytes() == expected


def test_an_interrupted_fetch_goes_on_where_it_stopped(server):
    expected = (path := swl.fetch_wikipedia("sw")).read_bytes()
    path.unlink()
    whole = server.sent
    server.reset()
    server.fault = lambda path: "cut" if server.sent > whole * 0.7 else None
    with pytest.raises(swl.LabError, match="goes on where it stopped"):
        swl.fetch_wikipedia("sw")
    assert not path.exists()
    server.reset()
    assert swl.fetch_wikipedia("sw").read_bytes() == expected
    assert server.sent < whole * 0.6


@pytest.mark.parametrize(
    ("where", "fault", "message"),
    [
        ("/api/", 401, "401.*HF_TOKEN"),
        ("/storage/", 403, "403"),
        ("/api/", 429, "429.*wait.*run it again"),
        ("/api/", "portal", "sign-in page"),
        ("/storage/", "whole", "Check the network"),
    ],
)
def test_a_refusal_is_explained_and_leaves_no_file(server, workspace, where, fault, message):
    server.fault = lambda path: fault if path.startswith(where) else None
    with pytest.raises(swl.LabError, match=message):
        swl.fetch_wikipedia("bnwiki")
    assert not list(workspace.rglob("*.parquet"))


def test_a_missing_language_is_refused_before_any_download(server):
    with pytest.raises(swl.LabError, match="no language 'kor'.*Did you mean 'ko'"):
        swl.fetch_wikipedia("en,kor")
    assert len(server.requests) == 1


def test_a_missing_revision_is_refused():
    with pytest.raises(swl.LabError, match="404.*revision"):
        swl.fetch_wikipedia(revision="nowhere")


def test_a_token_is_sent(server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    swl.fetch_wikipedia("sw", articles=1)
    assert server.requests[0][1]["Authorization"] == "Bearer made-up"


def test_offline_fails_with_no_request(server, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(swl.LabError, match="HF_HUB_OFFLINE"):
        swl.fetch_wikipedia()
    assert not server.requests


def test_no_network_fails_with_no_retry(monkeypatch, closed_port, waits):
    monkeypatch.setenv("HF_ENDPOINT", closed_port)
    with pytest.raises(swl.LabError, match="Check the network.*starter corpus"):
        swl.fetch_wikipedia()
    assert waits == []


def test_a_saved_login_is_sent(server, tmp_path):
    (tmp_path / "token").write_text("made-up")
    done = run_cli("fetch", "sw", "--articles", 1, env={"HF_HOME": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    sent = {headers["Authorization"] for path, headers in server.requests if "/datasets/" in path}
    assert sent == {"Bearer made-up"}


@pytest.mark.parametrize("where", ["/tree/", "/resolve/"])
def test_a_rate_limit_is_waited_out_with_a_note(server, waits, caplog, monkeypatch, where):
    monkeypatch.setattr(logging.getLogger("huggingface_hub"), "propagate", True)
    server.fault = lambda path: "limit" if where in path and sum(waits) < 120 else None
    assert len(ids(swl.fetch_wikipedia("sw", articles=20))) == 20
    assert waits == [121]
    assert "Waiting 121" in caplog.text


def test_a_row_group_costs_one_request_and_a_footer_about_one(server):
    swl.fetch_wikipedia("enko")
    asked = Counter(path.split("/")[1] for path, _ in server.requests if "/datasets/" in path)
    assert asked["api"] <= 4
    assert asked["datasets"] <= 2 * SHARDS * (GROUPS + 1) + 2


def test_a_storage_host_that_does_not_answer_gets_a_remedy(server, closed_port):
    server.storage = closed_port
    with pytest.raises(swl.LabError, match=r"allow \*\.hf\.co"):
        swl.fetch_wikipedia("sw")


@pytest.mark.parametrize("role", ["hub", "storage"])
def test_an_untrusted_certificate_gets_a_remedy_that_works(server, monkeypatch, tmp_path, role):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "network.pem")
    with LoopbackHub(tls) as secure:
        server.storage = secure.url
        monkeypatch.setenv("HF_ENDPOINT", secure.url if role == "hub" else server.url)
        with pytest.raises(swl.LabError, match="CERTIFICATE_VERIFY_FAILED.*SSL_CERT_FILE"):
            swl.fetch_wikipedia("sw")
        done = run_cli("fetch", "sw", env={"SSL_CERT_FILE": str(tmp_path / "network.pem")})
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "options",
    [{"name": []}, {"name": "starter"}, {"articles": 0}, {"articles": 1}],
)
def test_bad_arguments_make_no_request(server, options):
    with pytest.raises(swl.LabError):
        swl.fetch_wikipedia(**options)
    assert not server.requests


def test_prose_needs_no_punctuation_where_the_script_has_none():
    thai = "ภาษาไทย " * 40 + "ไทย"
    text = f"{thai}\n\nประวัติ\n“Done.”\nSee also\nA book."
    assert wikipedia.prose_of(text) == f"{thai}\n“Done.”"


def test_a_name_that_is_not_fetched_yet_is_fetched(workspace, capsys):
    assert all(url.startswith("https://") for url in swl.load_corpus("bnwiki")["url"])
    assert (workspace / "data" / "bnwiki_filtered.parquet").is_file()
    assert "starter" not in capsys.readouterr().err


def test_with_no_network_a_name_stops_and_only_a_lab_goes_on(monkeypatch, workspace, capsys):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = run_cli("train", "enko")
    assert done.returncode == 2 and "Cannot fetch Wikipedia" in done.stderr
    assert not list(workspace.rglob("*.record.json"))
    with pytest.raises(swl.LabError, match="Cannot fetch Wikipedia"):
        swl.load_corpus("enko")
    assert len(swl.corpus.lab_corpus("enko")) > 200
    assert "using the starter corpus" in capsys.readouterr().err
