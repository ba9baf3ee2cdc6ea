import gc
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import subwordlab as swl
from firefox_driver import Firefox
from support import PYTHON, need, unavailable

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# By default, the many small objects of a vocabulary set off one full collection after another.
gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    """Give every test an empty workspace."""
    folder = tmp_path_factory.mktemp("workspace")
    monkeypatch.setenv("SUBWORDLAB_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def run_dir(tmp_path_factory):
    """A run folder with the four variants, trained on the starter corpus. Do not write to it."""
    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUBWORDLAB_HOME", str(tmp_path_factory.mktemp("workspace")))
        swl.train("starter", out=folder)
    return folder


@pytest.fixture(scope="session")
def four(run_dir):
    return swl.load_tokenizers(run_dir)


@pytest.fixture(scope="session")
def corpora():
    """The folder of real Wikipedia text and human-labelled reference data."""
    folder = os.environ.get("SUBWORDLAB_TEST_CORPORA")
    if not folder:
        unavailable("SUBWORDLAB_TEST_CORPORA does not name the shared corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def hub():
    """Permission to download tokenizers from the Hugging Face Hub."""
    if os.environ.get("SUBWORDLAB_TEST_HUB") != "1":
        unavailable("SUBWORDLAB_TEST_HUB=1 does not allow downloads from the Hub")


@pytest.fixture(scope="module")
def browser():
    """Chromium from PATH, driven by Playwright."""
    playwright = need("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        unavailable("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        instance = driver.chromium.launch(executable_path=chromium)
        yield instance
        instance.close()


@pytest.fixture
def open_page(browser, tmp_path):
    """Open a file, or views, from file://. A script error or any request fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))

    def open_it(*views, file=None):
        if file is None:
            file = tmp_path / "page.html"
            body = "".join(view._repr_html_() for view in views)
            file.write_bytes(f'<!doctype html><meta charset="utf-8">{body}'.encode())
        page.goto(file.as_uri())
        return page

    yield open_it
    page.close()
    assert [fault for fault in faults if not fault.startswith("data:")] == []


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """Firefox from PATH. Playwright drives only its own build, so Mozilla's Marionette does."""
    need("marionette_driver")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        unavailable("firefox is not on PATH")
    with closing(Firefox(program, tmp_path_factory.mktemp("firefox"))) as driver:
        yield driver


@pytest.fixture(scope="session")
def byte_level():
    """A GPT-style tokenizer that has seen only English."""
    native = Tokenizer(models.BPE())
    native.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    native.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=600, initial_alphabet=alphabet, show_progress=False)
    native.train_from_iterator(swl.corpus.starter_sentences()["en"], trainer)
    return swl.Tokenizer(native, name="byte_level")


@pytest.fixture(scope="session")
def byte_bpe(tmp_path_factory):
    """Our own byte-level variant, trained on the starter corpus and some code."""
    texts = [text for rows in swl.corpus.starter_sentences().values() for text in rows]
    texts += [path.read_text(encoding="utf-8") for path in sorted(PYTHON.glob("json/*.py"))]
    out, variant = tmp_path_factory.mktemp("bytes"), "byte_bpe_huggingface"
    return swl.train(iter(texts), variants=[variant], vocab_size=3000, out=out)[variant]


@pytest.fixture(scope="session")
def no_unknown():
    """A BPE that has seen only English, and has no token for anything else."""
    native = Tokenizer(models.BPE())
    native.pre_tokenizer, native.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.BpeTrainer(vocab_size=600, show_progress=False)
    native.train_from_iterator(swl.corpus.starter_sentences()["en"], trainer)
    return swl.Tokenizer(native, name="no_unknown")


@pytest.fixture(scope="session")
def lines():
    """A corpus that trains in a moment: 40 sentences in each language."""
    return [line for rows in swl.corpus.starter_sentences().values() for line in rows[:40]]


@pytest.fixture
def corpus_file(lines, tmp_path):
    path = tmp_path / "small.txt"
    path.write_bytes("\n".join(lines).encode())
    return path
