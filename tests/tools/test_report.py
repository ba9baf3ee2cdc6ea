"""The report, in Chromium from file://, and the terminal's form of it."""

import contextlib

import pytest

import subwordlab as swl
from subwordlab_tools.cli import main
from support import printed, write_lines

NEW = swl.corpus.starter_sentences(split="heldout")
MARKUP = "<img src=x onerror=alert(1)></script><!--<script> $x$ =1+1"
SCROLLING = """[...document.querySelectorAll("html, body *")]
    .filter(e => e instanceof HTMLElement && e.clientWidth && e.scrollWidth > e.clientWidth + 1)
    .map(e => e.outerHTML.slice(0, 80))"""


@pytest.fixture
def open_report(open_page, tmp_path):
    """Write a report and open it."""

    def open_it(tokenizers, **options):
        file = swl.views.write_report(tokenizers, tmp_path / "한글 report.html", **options)
        return open_page(file=file)

    return open_it


def tables_of(page):
    """Return each table's rows, as lists of their cells' text."""
    return page.locator(".dataframe tbody").evaluate_all(
        "all => all.map(body => [...body.rows].map(row => [...row.cells].map(c => c.textContent)))"
    )


def test_it_is_live_and_self_contained(open_report, four):
    page = open_report(four, text="rivers")
    assert page.locator("textarea").input_value() == "rivers"
    page.locator("textarea").fill("নদীর ধারে")
    drawn = page.locator('.token[data-row="3"]').evaluate_all("all => all.map(t => +t.dataset.id)")
    assert drawn == list(four.values())[3].encode("নদীর ধারে")
    assert "illustration" in page.locator(".caution").inner_text()
    assert "No ranking is possible" in page.locator(".verdict").inner_text()
    ranking, _, scripts = tables_of(page)
    assert {row[-1] for row in ranking} == {"no ranking"}
    hangul = swl.metrics.vocabulary_scripts(four).query("script == 'Hangul'")["share"]
    assert ["Hangul", *(f"{100 * share:.2f}" for share in hangul)] in scripts


def test_it_opens_with_its_verdict(open_report, four, byte_level, no_unknown):
    texts = {"Korean": NEW["ko"], "Chinese": [f"这条河流向大海{i}。" for i in range(20)]}
    tokenizers = {"lossy": no_unknown, "bytes": byte_level, "ours": four["bpe_spm"]}
    page = open_report(tokenizers, texts=texts, parallel=NEW)
    verdict, caveat, loss, *others = page.locator("main > p").all_text_contents()
    assert verdict.startswith("ours needs the fewest") and "not model quality" in caveat
    assert loss.startswith("lossy loses text") and "method=stock" in "".join(others)
    ranking, groups, premiums, _ = tables_of(page)
    assert [row[-1] for row in ranking] == ["best", "behind", "loses text"]
    assert [row[4] == "" for row in groups] == [False] * 3 + [True] * 3  # tokens a word
    expected = swl.evaluate(four["bpe_spm"], NEW, parallel=True).premium
    assert [row[4] for row in premiums if row[1] == "ours"] == [f"{p:.2f}" for p in expected]
    assert [row[4:] for row in premiums if row[1] == "lossy"][1:] == [["", "loses text"]] * 2
    with contextlib.chdir(four["bpe_spm"].path.parent):  # the page names the file, not its folder
        exec(page.locator("main > pre").inner_text(), scope := {})
    assert scope["tok"].encode("서울") == four["bpe_spm"].encode("서울")


def test_the_terminal_has_the_same_tables(browser, run_dir, tmp_path):
    corpus, file = write_lines(tmp_path / "a.txt", NEW["en"][:20]), tmp_path / "r.html"
    said = printed(main, ["compare", str(run_dir), "--corpus", str(corpus), "--html", str(file)])
    with browser.new_page() as page:
        page.goto(file.as_uri())
        ranking, groups, _ = tables_of(page)
    lines = [line.split() for line in said.splitlines()]
    assert len(ranking) == 4 and all(" ".join(row).split() in lines for row in ranking + groups)


def test_it_is_whole_on_a_phone(open_report, four, no_unknown):
    texts = {language: sentences[:20] for language, sentences in NEW.items()}
    tokenizers = four | {"google-bert/bert-base-multilingual-cased": no_unknown}
    page = open_report(tokenizers, texts=texts, parallel=texts)
    for width in (390, 340):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(SCROLLING) == []


def test_names_and_texts_stay_text_in_the_page(open_report, four):
    texts = {MARKUP: [MARKUP + "a" * i for i in range(10)]}
    page = open_report({MARKUP: four["bpe_spm"]}, texts=texts, parallel=texts, samples=True)
    ranking, groups, premiums, _ = tables_of(page)
    assert {ranking[0][0], *groups[0][:2], *premiums[0][:2]} == {MARKUP}
    assert page.locator(".verdict").inner_text().startswith(MARKUP)
    assert page.locator("img").count() == 0


def test_names_and_texts_stay_text_in_the_terminal(run_dir, tmp_path):
    rows = [f'"\x1b[2Ja\nb",{n} \x1b[31m rivers' for n in range(12)]
    corpus = write_lines(tmp_path / "a.csv", ["lang,text", *rows])
    said = printed(main, ["compare", str(run_dir), "--corpus", str(corpus), "--text", "a\x1b[2J"])
    assert "\x1b" not in said and r"\x1b[2Ja\nb" in said


def test_it_names_a_model_that_the_page_cannot_run(open_report, four, no_unknown):
    for models in ([no_unknown, four["bpe_spm"]], [no_unknown]):
        page = open_report(models, texts=NEW["en"])
        for typed in ("load ▁▂▃ ok", ""):
            assert "no_unknown" in page.locator(".notice").first.inner_text()
            page.locator("textarea").fill(typed)


def test_without_texts_it_ranks_on_what_was_held_out(tmp_path):
    tokenizers = swl.train(NEW["en"], variants=["bpe_spm"], vocab_size=600, holdout=0.2)
    page = swl.views.write_report(tokenizers, tmp_path / "r.html").read_text("utf-8")
    assert "held out from training" in page and "No ranking" not in page


def test_it_replaces_only_another_report(four, tmp_path):
    for name in ("corpus.csv", "page.html"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(swl.LabError, match="would be lost"):
        swl.views.write_report(four["bpe_spm"], tmp_path / "corpus.csv")
    for _ in range(2):
        swl.views.write_report(four["bpe_spm"], tmp_path / "page.html")
    kept = {file.name: file.read_bytes() == b"mine" for file in tmp_path.iterdir()}
    assert kept == {"corpus.csv": True, "page.1.html": True, "page.html": False}
