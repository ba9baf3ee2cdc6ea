"""Charts and the report in a real browser: readable, whole and described, on a phone too."""

import re

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import subwordlab as swl
from subwordlab import views

# A ResourceWarning comes when garbage is collected, which may be that of any earlier test.
pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

MARKUP = '"><img src=x onerror=alert(1)> $x$'
FOUR = ["bpe_huggingface", "unigram_huggingface", "bpe_spm", "unigram_spm"]
MANY = [*FOUR, "google-bert/bert-base-multilingual-cased", "run 1"]
LIGHT, DARK = "rgb(29, 33, 39)", "rgb(223, 227, 232)"
FAULTS = """figure => {
    const faults = [], drawn = [...figure.querySelectorAll(".swl-wide, .swl-narrow")]
        .filter(svg => svg.getBoundingClientRect().width);
    if (drawn.length != 1) return [`${drawn.length} drawings show`];
    const frame = drawn[0].getBoundingClientRect(), seen = [];
    for (const text of drawn[0].querySelectorAll("text")) {
        const box = text.getBoundingClientRect(), name = text.textContent, m = text.getScreenCTM();
        const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(m.a, m.b);
        const past = Math.max(frame.left - box.left, box.right - frame.right,
            frame.top - box.top, box.bottom - frame.bottom);
        if (size < 10) faults.push(`${name} is ${size} px`);
        if (past > 2) faults.push(`${name} is clipped`);
        for (const [other, b] of seen) {  // a box has blank room above and below its letters
            const across = Math.min(box.right, b.right) - Math.max(box.left, b.left);
            const down = Math.min(box.bottom, b.bottom) - Math.max(box.top, b.top);
            if (across > 4 && down > 4) faults.push(`${name} lies on ${other}`);
        }
        seen.push([name, box]);
    }
    return seen.length ? faults : ["no text"];
}"""
SCROLLING = """[...document.querySelectorAll("html, body *")]
    .filter(e => e instanceof HTMLElement && e.clientWidth && e.scrollWidth > e.clientWidth + 1)
    .map(e => e.outerHTML.slice(0, 80))"""


def rows(**columns):
    table = pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)
    return table.assign(tokens=1000 + 900 * table.index, premium=1 + table.index / 4)


def overlap(names):
    shares = np.linspace(0.2, 0.999, len(names) ** 2).reshape(len(names), -1)
    return views.plot_overlap(pd.DataFrame(shares, names, names))


def scripts(names):
    table = rows(tokenizer=names, script=["Latin", "Hangul", "Bengali", "Han"])
    return views.plot_scripts(table.assign(share=[0.7, 0.2, 0.08, 0.02] * len(names)))


def sweep(names, languages):
    table = rows(tokenizer=names, language=languages, asked_size=[500, 1000, 4000, 16_000])
    return views.plot_sweep(table.assign(vocab_size=table["asked_size"]), measure="tokens")


def by_hand(draw, panels=1, style="subwordlab.views.chart"):
    with matplotlib.style.context(style):
        figure = Figure()
        for axes in figure.subplots(1, panels, sharey=True, squeeze=False).flat:
            draw(axes)
        figure.draw_without_rendering()
    return figure


def curves(axes):
    table = pd.DataFrame({"Korean": [30, 10, 20], "Bengali": [5, 6, 7]}, [100, 200, 400])
    axes.figure.set_label("Korean dips, and Bengali rises.")
    table.plot(ax=axes, style=["o-", "s--"], title="Costs", xlabel="size", ylabel="tokens")


def stacked(axes):
    table = pd.DataFrame({"en": [30, 60], "ko": [70, 40]}, ["words", "bytes"])
    table.plot.barh(ax=axes, stacked=True)
    for bars in axes.containers:
        axes.bar_label(bars, fmt="%d%%", label_type="center", color="#001a2e")


def shaded(axes):
    axes.figure.colorbar(axes.imshow([[0, 1], [2, 3]]))
    axes.text(0, 0, "on dark", color="white", ha="center")
    axes.set(xticks=[0, 1], yticks=[0, 1])


CHARTS = {
    "metrics": lambda: views.plot_metrics(
        rows(tokenizer=FOUR, language=["en", "ko", "bn"]), measures=["tokens", "premium"]
    ),
    "metrics, many": lambda: views.plot_metrics(
        rows(tokenizer=MANY[3:6], language=[*"abcd", "letters to the editor, 1990 to 1999"])
    ),
    "overlap": lambda: overlap(FOUR),
    "overlap, a long name": lambda: overlap(MANY[2:5]),
    "scripts": lambda: scripts(MANY[:5]),
    "sweep": lambda: sweep(MANY[3:6], ["en", "ko", "bn", "am"]),
    "mix": lambda: views.plot_mix(
        rows(varied=["bn"], language=["en", "bn"], share=[0, 0.1, 0.9]), measure="tokens"
    ),
    "panels": lambda: by_hand(curves, panels=2),
    "stacked": lambda: by_hand(stacked),
    "shaded": lambda: by_hand(shaded, style="default"),
    "plain": lambda: by_hand(curves, panels=2, style="default"),
    "twins": lambda: by_hand(lambda axes: (curves(axes), axes.twinx())),
}


@pytest.fixture
def show(open_page, tmp_path):
    def show_it(*figures, ink=LIGHT):
        body = "".join(map(views.charts.chart_html, figures))
        head = f'<!doctype html><meta charset="utf-8"><body style="margin: 16px; color: {ink}">'
        (file := tmp_path / "charts.html").write_text(head + body, encoding="utf-8")
        return open_page(file=file)

    return show_it


def alt_text(page):
    return page.get_by_role("img").get_attribute("aria-label")


@pytest.mark.parametrize("name", CHARTS)
def test_labels_are_readable_and_whole_at_any_width(show, name):
    page = show(CHARTS[name]())
    for width in (358, 599, 600, 720):
        page.set_viewport_size({"width": width + 32, "height": 800})
        assert page.locator(".swl-chart").evaluate(FAULTS) == [], width
        assert page.evaluate(SCROLLING) == []


@pytest.mark.parametrize("ink", [LIGHT, DARK])
def test_ink_follows_the_page_and_no_slab_lies_behind(show, ink):
    page = show(overlap(FOUR), by_hand(curves, style="default"), ink=ink)
    paints = "(parts, kind) => [...new Set(parts.map(part => getComputedStyle(part)[kind]))]"
    assert page.locator("text").evaluate_all(paints, "fill") == [ink]
    assert ink in page.locator("path").evaluate_all(paints, "stroke")
    assert "rgb(255, 255, 255)" not in page.locator("path").evaluate_all(paints, "fill")


def test_a_label_on_a_colour_keeps_its_own_ink(show):
    page = show(by_hand(stacked), ink=DARK)
    page.set_viewport_size({"width": 390, "height": 800})
    label = page.locator(".swl-narrow text", has_text="70%")
    assert label.evaluate("text => getComputedStyle(text).fill") == "rgb(0, 26, 46)"


def test_the_alt_text_is_the_title_and_the_figures_label(show):
    assert alt_text(show(by_hand(curves))) == "Costs. Korean dips, and Bengali rises"
    assert "each tokenizer: Tokens, Premium" in alt_text(show(CHARTS["metrics"]()))


def test_names_stay_text(show):
    def named(axes):
        name = MARKUP.replace("$", r"\$")
        axes.bar([name], [1], label=name)
        axes.set_title(name)
        axes.legend()

    for figure in (by_hand(named), scripts([MARKUP])):
        figure.set_label(MARKUP)
        page = show(figure)
        assert page.locator("img, script").count() == 0
        assert MARKUP in alt_text(page)
        assert MARKUP in page.locator("text").all_text_contents()


def test_caveats_come_along(show, four, no_unknown):
    texts = {"ko": swl.corpus.starter_sentences(split="heldout")["ko"]}
    table = swl.evaluate({"lossy": no_unknown, MARKUP: no_unknown, "ours": four["bpe_spm"]}, texts)
    *losses, illustration = (
        show(views.plot_metrics(table)).locator("small").inner_text().split("\n")
    )
    assert {loss.split(" loses text")[0] for loss in losses} == {"† lossy", f"† {MARKUP}"}
    assert "illustration" in illustration


def test_it_is_the_same_each_time_and_shares_no_id_with_another():
    first, second = (views.charts.chart_html(CHARTS[name]()) for name in ("mix", "panels"))
    assert first == views.charts.chart_html(CHARTS["mix"]())
    ids = re.findall(r' id="(.*?)"', first + second)
    assert len(ids) == len(set(ids))
