"""Each view, driven in Chromium from file://, with no kernel."""

import io
import math
import unicodedata

import pytest
import sentencepiece

import subwordlab as swl
from subwordlab.views.explorer import matches
from support import data_of

TOY = {"play": 6, "plays": 3, "played": 4, "stay": 5, "stayed": 2, "replay": 2, "rest": 3}
MARKUP = "<img src=x onerror=alert(1)></script><!--<script> $x$ =1+1"


def ids_drawn(page, row=0):
    tokens = page.locator(f'.token[data-row="{row}"]')
    return tokens.evaluate_all("nodes => nodes.map((node) => +node.dataset.id)")


def texts_of(page, selector):
    return page.locator(selector).all_text_contents()


def test_typing_shows_every_tokenizers_ids_and_counts(open_page, four):
    page = open_page(swl.explore(four))
    for text in ("unbelievable 강가의 ন\u09df 🙂", "\u0301\n\t x", "", "שלום עולם"):
        page.locator("textarea").fill(text)
        expected = [tok.encode(text) for tok in four.values()]
        assert [ids_drawn(page, row) for row in range(4)] == expected
        assert texts_of(page, ".count") == [str(len(ids)) for ids in expected]


def test_the_sample_buttons(open_page, four):
    view = swl.explore(four)
    page, (english, korean, _) = open_page(view), data_of(view)["groups"]
    box = page.locator("textarea")
    page.get_by_role("button", name="English").click()
    index = english["texts"].index(box.input_value())
    page.get_by_role("button", name="한국어").click()
    assert box.input_value() == korean["texts"][index]
    page.get_by_role("button", name="Another sentence").click()
    assert box.input_value() in set(korean["texts"]) - {korean["texts"][index]}
    for index in korean["disputed"][:2]:
        page.get_by_role("button", name="Most disagreement").click()
        assert box.input_value() == korean["texts"][index]
    assert texts_of(page, "[aria-pressed=true]") == ["한국어"]
    box.fill("other text")
    assert texts_of(page, "[aria-pressed=true]") == []


def test_a_byte_level_model_answers_typing_and_search(open_page, byte_level):
    page = open_page(swl.explore(byte_level))
    page.locator("textarea").fill("the 강\n  x")
    assert ids_drawn(page) == byte_level.encode("the 강\n  x")
    page.locator(".search").fill(" the")
    assert texts_of(page, ".matches bdi")[0] == "▁the"


def test_the_pages_search_finds_what_the_notebooks_does(open_page, four):
    tok = four["unigram_spm"]
    page = open_page(swl.explore(tok, ["a"]))
    spellings = [tok.token_bytes(i) for i in range(tok.vocab_size)]
    for query in ("ing", " the", "▁한", "ের", "#300", "#99999999", "0x"):
        page.locator(".search").fill(query)
        found = [token["id"] for token in matches("", tok, spellings, query)["tokens"]]
        assert list(map(int, texts_of(page, ".matches small"))) == found
        assert bool(found) == (query not in ("#99999999", "0x"))


def test_only_disagreements_are_marked_and_rows_line_up(open_page, four, byte_level):
    tok = four["bpe_spm"]
    page = open_page(swl.views.show_tokens({"a": tok, "b": tok}, "of the 한국"))
    assert page.locator(".disputed").count() == 0
    page = open_page(swl.views.show_tokens([tok, byte_level], "한국 the 한국"))
    assert texts_of(page, ".flow .block:not(.disputed) .text") == ["▁the", "▁the"]
    upper, lower = (page.locator(".cell", has_text="the").nth(i).bounding_box() for i in (0, 1))
    assert (upper["x"], upper["width"]) == (lower["x"], lower["width"])
    assert upper["y"] < lower["y"]


def test_graphemes_stay_whole_and_cuts_inside_them_are_marked(open_page, byte_level):
    page = open_page(swl.views.show_tokens(byte_level, "강가의ক্ষো"))
    assert texts_of(page, ".text") == texts_of(page, ".text .cut") == ["강", "가", "의", "ক্ষো"]
    assert texts_of(page, ".part")[:3] == ["EA", "B0", "95"]


def test_tokens_tell_their_facts_to_the_mouse_and_the_keyboard(open_page, four):
    pair = [four["bpe_spm"], four["unigram_spm"]]
    page = open_page(swl.views.show_tokens(pair, "of the"))
    page.locator(".token").first.hover()
    assert "20 6F 66" in page.locator(".tip").inner_text()
    page.mouse.move(0, 0)
    for key in ("Tab", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    the = pair[1].encode("of the")[1]
    *facts, score = texts_of(page, ".tip bdi")
    assert facts == ["▁the", str(the), "20 74 68 65"]
    assert float(score.replace("−", "-")) == pytest.approx(pair[1].scores[the], abs=0.006)
    page.keyboard.press("Escape")
    assert page.locator(".tip").is_hidden()


def test_a_bpe_rank_is_not_called_a_score(open_page, four):
    page = open_page(swl.views.show_tokens([four["bpe_spm"], four["unigram_spm"]], "the"))
    bpe, unigram = (token.get_attribute("aria-label") for token in page.locator(".token").all())
    rank = -four["bpe_spm"].scores[four["bpe_spm"].encode("the")[0]]
    assert bpe.endswith(f"merge rank {rank:.0f}") and "log probability" in unigram


def test_a_tokenizer_beyond_the_page_is_left_out_aloud(open_page, four, no_unknown):
    page = open_page(swl.explore([no_unknown, four["bpe_spm"]], ["a river"]))
    assert ids_drawn(page) == no_unknown.encode("a river")
    assert "no_unknown is shown for the opening text" in page.locator(".notice").inner_text()
    page.locator("textarea").fill("two rivers")
    assert "left out for any other" in page.locator(".notice").inner_text()
    assert (ids_drawn(page), ids_drawn(page, 1)) == (four["bpe_spm"].encode("two rivers"), [])


@pytest.mark.parametrize("variant", ["bpe_huggingface", "unigram_spm"])
def test_pieces_are_drawn_as_the_model_has_them(open_page, variant):
    bengali = swl.corpus.starter_sentences()["bn"][:200]
    tok = swl.train(bengali, variants=[variant], vocab_size=600, strip_accents=True)[variant]
    page = open_page(swl.explore(tok, ["আমি বই পড়ি"]))
    for text, drawn in [("আমি বই পড়ি", "▁আম▁বই▁পড"), ("কাল কুল", "▁কল▁কল")]:  # Python's, the page's
        page.locator("textarea").fill(text)
        assert "".join(texts_of(page, ".text")) == drawn
        assert "".join(texts_of(page, ".typed")) == text.replace(" ", "▁")
        assert texts_of(page, ".loss") == ["changes the text"]
        assert texts_of(page, ".changed") and "বই" not in "".join(texts_of(page, ".changed"))


def test_dropped_and_respelt_text_is_marked_and_whole_text_is_not(open_page, four, no_unknown):
    page = open_page(swl.views.show_tokens(no_unknown, "the 서울 house강7"))
    assert texts_of(page, ".dropped .text") == ["서울", "강"]
    assert texts_of(page, ".loss") == ["drops text"]
    page = open_page(swl.views.show_tokens(four, "  ন\u09df\t🙂\n"))
    assert page.locator(".cell.respelt").count() == 4
    assert page.locator(".loss, .typed, .changed, .dropped").count() == 0


def test_a_long_text_is_counted_whole_and_drawn_in_part(open_page, four, byte_level):
    tokenizers, text = [*four.values(), byte_level], "The rivers of 똠 서울, নদী. " * 1_500
    counts = [f"{len(tok.encode(text)):,}" for tok in tokenizers]
    view = swl.views.show_tokens(tokenizers, text)
    assert len(view._repr_html_()) < 1_000_000
    page = open_page(view)
    assert texts_of(page, ".count") == counts and page.locator(".prose").count() == 5
    assert f"first 1,999 of {len(text):,}" in page.locator(".notice").inner_text()
    drawn = ids_drawn(page)
    assert len(drawn) > 500 and drawn == tokenizers[0].encode(text)[: len(drawn)]
    page = open_page(swl.explore(tokenizers, ["a"], text=text))
    assert texts_of(page, ".count") == counts
    assert len(page.locator("textarea").input_value()) == 1999
    page.locator("textarea").fill(text := text[:6000])
    counts = [f"{len(tok.encode(text)):,}" for tok in tokenizers]
    assert (texts_of(page, ".count"), ids_drawn(page)) == (counts, drawn)


def test_the_workbench_with_no_kernel_offers_settings_trained_in_advance(open_page):
    page = open_page(swl.views.workbench(text="কাল"))

    def tokens(setting):
        page.get_by_role("button", name=setting).click()
        return [int(cell.replace(",", "")) for cell in texts_of(page, ".cost .number")[::3]]

    start, small, english = map(tokens, ["To start with", "500 pieces", "English only"])
    assert all(map(int.__gt__, small, start))
    assert english[0] < start[0] and english[2] > 3 * start[2]
    assert texts_of(page, ".cost b")[2] == f"{english[2] / english[0]:.2f}"
    assert page.locator(".loss").count() == 0
    assert tokens("Accents stripped")[2] < start[2]
    assert "characters lost" in page.locator(".costs .loss").last.inner_text()
    assert "".join(texts_of(page, ".text")) == "▁কল"


def test_the_stepper_steps(open_page):
    page = open_page(swl.views.merge_stepper(TOY, merges=50))
    assert texts_of(page, ".pair.first") == ["a+y22"]
    page.get_by_role("button", name="Make the next merge").click()
    assert "2 pairs tie at 15" in page.get_by_role("status").inner_text()
    assert texts_of(page, ".learnt .chip") == ["1ay"]
    page.get_by_role("slider").press("End")
    assert texts_of(page, ".word .chip") == list(TOY)
    assert "no pair is left" in page.get_by_role("status").inner_text()


def test_the_lattice_gives_each_path_its_share(open_page):
    chances = {"a": 0.3, "b": 0.2, "ab": 0.4, "ba": 0.1}
    page = open_page(swl.views.lattice({p: math.log(c) for p, c in chances.items()}, "aba"))
    paths = [0.4 * 0.3, 0.3 * 0.1, 0.3 * 0.2 * 0.3]
    assert texts_of(page, ".share") == [f"{p / sum(paths):.1%}" for p in paths]
    assert texts_of(page, ".label.on .piece") == ["ab", "a"]
    page.locator(".path").nth(1).click()
    assert texts_of(page, ".label.on .piece") == ["a", "ba"]
    page.locator("textarea").fill("abz")
    assert "No piece for “z”" in page.locator(".notice").inner_text()


@pytest.mark.parametrize("variant", ["unigram_huggingface", "unigram_spm"])
def test_the_lattices_best_path_is_the_tokenizers(open_page, four, variant):
    page = open_page(swl.views.lattice(four[variant], ""))
    for text in ("unbelievable rivers", "한국의 강에서", "1000 000"):
        page.locator("textarea").fill(text)
        assert texts_of(page, ".label.on .piece") == four[variant].tokenize(text)


def test_the_lattice_of_a_plain_librarys_model_is_fixed(open_page):
    model = io.BytesIO()
    sentences = iter(swl.corpus.starter_sentences()["en"][:200])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=sentences, model_writer=model, vocab_size=400, minloglevel=2
    )
    native = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    page = open_page(swl.views.lattice(native, "the  ﬁrst rivers"))
    assert texts_of(page, ".label.on .piece") == swl.Tokenizer(native).tokenize("the first rivers")
    assert page.locator("textarea").count() == 0


def test_the_inspector_follows_typing(open_page):
    page = open_page(swl.views.inspect_unicode("a"))
    text = "똠ক্ষো\u09df"
    page.locator("textarea").fill(text)
    assert texts_of(page, ".figure b") == ["3", "6", "18"]
    assert texts_of(page, ".whole") == ["똠", "ক্ষো", "\u09df"]
    assert texts_of(page, ".name") == [unicodedata.name(c).lower() for c in text]
    assert bytes.fromhex("".join(texts_of(page, ".bytes"))) == text.encode()
    forms = ("NFC", "NFD", "NFKC", "NFKD")
    assert texts_of(page, ".result") == [unicodedata.normalize(form, text) for form in forms]


def every_view(tokenizers, text):
    return [
        swl.explore(tokenizers, {text: [text], "other": ["a"]}, text=text),
        swl.views.show_tokens(tokenizers, text),
        swl.views.merge_stepper({text: 2}),
        swl.views.lattice({text: -1.0}, text),
        swl.views.inspect_unicode(text),
        swl.views.workbench({text: [text, "a cat"], "other": ["b", "c"]}, text=text),
    ]


def test_markup_stays_text_in_every_view(open_page, four):
    page = open_page(*every_view({MARKUP: four["bpe_spm"]}, MARKUP))
    assert (page.locator(".view").count(), page.locator("img").count()) == (6, 0)
    typed = [box.input_value() for box in page.locator("textarea").all()]
    assert typed == [MARKUP, f"{MARKUP}: 2", MARKUP, MARKUP]
    assert "".join(texts_of(page, ".swl-tokens .text")) == f" {MARKUP}".replace(" ", "▁")


def test_in_a_lone_row_equal_tokens_have_one_colour(open_page, four):
    page = open_page(swl.views.show_tokens(four["bpe_spm"], "the river the"))
    first, *between, last = page.locator(".cell").evaluate_all(
        "cells => cells.map(cell => getComputedStyle(cell).backgroundColor)"
    )
    assert first == last and first not in between


def test_every_view_fits_a_phone(open_page, four):
    page = open_page(*every_view(four, "অগ্ন্যুৎপাতের 천문학자들은 incomprehensibilities"))
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_the_inspector_names_every_character_or_says_why_not(open_page):
    page = open_page(swl.views.inspect_unicode("a"))
    named, unnamed = "ễЖ李🦖똠ᚠ\U0002a6d6\U000e01ef", "\t\ue000\U000efffd"
    page.locator("textarea").fill(named + unnamed)
    page.get_by_text("t-rex").wait_for()
    assert page.locator(".point .name").all_inner_texts() == [
        *(unicodedata.name(character).lower() for character in named),
        "no name: controls have none",
        "no name: it is for private use",
        "no name: it is not assigned",
    ]
