import re
import unicodedata
from itertools import accumulate

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import subwordlab as swl
from subwordlab.corpus import starter_sentences

RIGHT = [
    ["আমি বই পড়ি।", "সে স্কুলে যায়।", "তুমি কোথায়?"],
    ["ড. রহমান ঢাকায় থাকেন।", "তিনি শিক্ষক।"],
    ["এ. কে. ফজলুল হক ১০ কি.মি. হাঁটেন।", "দাম ৩.৫ টাকা।"],
    ["সে “কোথায়?” বলে ডাকল।", "কেউ এল না।"],
    ["Dr. Kim paid $3.50 in the U.S. office.", "She left."],
    ["He moved to the U.S.", "He liked it."],
    ["J. R. R. Tolkien wrote it (c. 1937).", "See No. 5, e.g. Fig. 2."],
    ['"Who is it?" she asked.', '"Me."', "Then silence..."],
    ["It is on example.com today.[1]", "Yahoo! is not."],
    ["1. Mix the flour.", "2. Bake it."],
    ["A | B is a choice, and I know it.", "It weighs 3 oz. when dry."],
    ["chat has no capitals at all.", "it still splits."],
    ["서울은 크다.", "인구는 9.4백만 명이다.", "정말?"],
    ['그는 "간다." 라고 했다.', "2020. 3. 5. 공포되었다."],
    ["DNA는 길다.", "It is long.", "এটি লম্বা।"],
]


@pytest.mark.parametrize("sentences", RIGHT, ids=range(len(RIGHT)))
def test_sentences_come_apart_where_they_were_joined(sentences):
    assert swl.split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize("danda", ["।", "॥", "\u09f7", "|", " |", "\u01c0", "l", "I", " ।"])
@pytest.mark.parametrize("gap", ["", " "])
@pytest.mark.parametrize("lang", [None, "bn"])
def test_the_danda_and_its_look_alikes_need_no_space(danda, gap, lang):
    sentences = [f"আমি বই পড়ি{danda}", f"সে স্কুলে যায়{danda}", "তুমি কোথায়?"]
    assert swl.split_sentences(gap.join(sentences), lang) == sentences


@pytest.mark.parametrize(
    "sentences",
    [["크다.", "정말 크다."], ["কে?", "আমি।"], ["「行く。」と言った。", "本当？", "はい。"]],
)
def test_other_stops_with_no_space(sentences):
    assert swl.split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [("de-AT", ["Am 3. Oktober kam z.B. Anna.", "Gut."]), ("el", ["Πού είσαι;", "Εδώ."])],
)
def test_a_language_adds_its_own_rules(lang, sentences):
    assert swl.split_sentences(" ".join(sentences), lang) == sentences
    assert swl.split_sentences(" ".join(sentences)) != sentences


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("lang", "joined"),
    [
        ("hi", "यह घर है. ¦वह बड़ा है. ¦मैं वहाँ था. ¦ठीक है."),
        ("hi", "डॉ. ए. पी. जे. कलाम आए थे. ¦एम. एस. धोनी ने मदद की.¦वे खुश हैं| ¦अच्छा."),
        ("ne", "यो घर हो. ¦त्यो ठूलो छ. ¦राम्रो."),
        ("mr", "पु. ल. देशपांडे लेखक होते. ¦ते आले."),
        ("bn", "আমি যাব না. ¦সে আসে নি. ¦এস. এম. সুলতান এলেন."),
        ("gu", "આ ઘર છે. ¦એમ. કે. ગાંધી આવ્યા."),
        ("pa", "ਇਹ ਘਰ ਹੈ. ¦ਉਹ ਵੱਡਾ ਸੀ| ¦ਠੀਕ ਹੈ।"),
        ("ta", "எம். ஜி. குமார் வந்தார். ¦அவர் ஆசிரியர்."),
        ("ta", 'திரு. மு. ராமன் "யார்?" என்று கேட்டார். ¦இங்கே வா. ¦சரி.'),
        ("te", "ఎన్. టి. రామారావు వచ్చారు. ¦ఆయన నటుడు."),
        ("kn", "ಎಸ್. ಎಂ. ಕೃಷ್ಣ ಬಂದರು. ¦ಅವರು ಹೋದರು."),
        ("ml", "എം. ടി. നായർ വന്നു. ¦അദ്ദേഹം പോയി."),
        ("hy", "Ես գիրք եմ կարդում: ¦Նա տանն է:"),
        ("hy", "Ժամը 10:30 է: ¦Նա եկավ. մենք գնացինք: ¦Գինը 25: ¦Լավ։"),
        ("am", "ዛሬ ዝናብ ነው፡፡ ¦ነገ እንሄዳለን፡፡"),
        ("am", "ዛሬ፡ዝናብ፡ነው::¦ነገ እንሄዳለን ፡ ፡ ¦ጥሩ ነው።"),
        ("am", 'ልጁ "ውሃ አለ?" ብሎ ጠየቀ።'),
        ("am", "እሷ «እመጣለሁ።» አለች። ¦«ደህና ነህ?» ¦አለም ሰፊ ነው።"),
        ("ar", "جاء د. محمد اليوم. ¦كيف حالك?¦أنا بخير؟ ¦نعم."),
        ("ur", "یہ گھر ہے. ¦وہ بڑا ہے۔¦ٹھیک ہے۔"),
        ("zh", "我很好.¦你呢?¦价格是3.5元。"),
        ("ja", "これは本です．¦それは何ですか?¦ペンです."),
        ("my", "မိုးရွာသည်၊၊ ¦သူလာသည်|| ¦ကောင်းသည်။"),
        ("km", "ខ្ញុំទៅផ្សារ។¦អ្នកទៅណា?¦ចប់៕ ¦បាទ។"),
        ("bo", "ང་འགྲོ་གི་ཡིན| ¦ཁོ་ཡོང་གི་རེད།"),
        ("tr", "Evde ekmek var. ¦Bunu al. ¦Süt yok."),
        ("fr", "Je sais où il est. ¦Nous partons."),
        ("en", "Kim et al. Showed it: Nobody knew. ¦It was est. 1990 at std::vector."),
    ],
)
def test_typed_stops_initials_and_quotations_in_every_script(lang, joined, named):
    """The sentences are model-written, and ¦ marks where each ends."""
    sentences = [sentence.strip() for sentence in joined.split("¦")]
    assert swl.split_sentences(joined.replace("¦", ""), lang if named else None) == sentences


def test_only_cr_and_lf_break_a_line():
    assert swl.split_sentences("A\r\n\nb\u2028c\x85d\n") == ["A", "b\u2028c\x85d"]
    assert swl.split_sentences(" \n") == []


def test_decomposed_korean_splits_like_composed():
    assert len(swl.split_sentences(unicodedata.normalize("NFD", "서울은 크다. 정말 크다."))) == 2


@pytest.mark.parametrize("arguments", [(["a list"],), (None,)])
def test_wrong_types_are_refused(arguments):
    with pytest.raises(swl.LabError):
        swl.split_sentences(*arguments)


PIECES = [
    *".?!।৷|l:፡ነԱ…\"'()”» \n\r\t\u2028\u200c\u09be다কA3",
    "Dr",
    "U.S",
    "[1]",
    "라고",
    " ",
    "\ud800",
]


@given(
    st.text() | st.lists(st.sampled_from(PIECES), max_size=80).map("".join),
    st.sampled_from([None, "bn", "de", "el"]),
)
def test_nothing_is_lost_but_white_space_between_sentences(text, lang):
    rest = text
    for sentence in swl.split_sentences(text, lang):
        assert sentence and sentence == sentence.strip() and "\n" not in sentence
        assert rest.lstrip().startswith(sentence)
        rest = rest.lstrip()[len(sentence) :]
    assert not rest.strip()


@pytest.mark.parametrize("unit", ["a.", "가।", "(a.", "ক|", ".)", "A. ", "?", " .", "ա:", "፡፡"])
def test_the_text_examined_grows_in_step_with_the_input(unit, monkeypatch):
    examined = []

    class Watched(str):
        def replace(self, *_):
            return self

        def split(self, *_):
            return [self]

        def strip(self):
            return self

        def __getitem__(self, span):
            examined.append(len(part := super().__getitem__(span)))
            return part

    text = Watched(unit * 3000 + "x")
    swl.split_sentences(text)
    assert 0 < sum(examined) <= 130 * len(text)


@pytest.mark.parametrize("unit", ["a", ".", "।", "|", "”", " ", "ক", ". "])
def test_a_run_of_a_million_characters_is_no_trouble(unit):
    """Quadratic work would take hours here."""
    text = "a." + unit * 1_000_000 + "a. B"
    assert "".join("".join(swl.split_sentences(text)).split()) == "".join(text.split())


def boundary_f1(sentences, lang):
    """Score the boundaries inside paragraphs of eight sentences."""

    def boundaries(parts):
        return set(accumulate(len("".join(part.split())) for part in parts[:-1]))

    agreed = total = 0
    for start in range(0, len(sentences), 8):
        paragraph = sentences[start : start + 8]
        true, found = map(boundaries, (paragraph, swl.split_sentences(" ".join(paragraph), lang)))
        agreed += len(true & found)
        total += len(true) + len(found)
    print(f"{lang}: F1 {2 * agreed / total:.4f} on {len(sentences)} sentences")
    return 2 * agreed / total


@pytest.mark.parametrize("lang", ["en", "ko", "bn"])
def test_f1_on_the_starter_corpus(lang):
    assert boundary_f1(starter_sentences()[lang], lang) >= 0.99


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_f1_on_human_labelled_sentences(corpora, lang):
    lines = (corpora / f"sentences_{lang}.txt").read_text(encoding="utf-8").strip().split("\n")
    assert boundary_f1(lines, lang) >= 0.99


def test_f1_on_bengali_flores(corpora):
    rows = pq.read_table(corpora / "flores200.parquet")["bn"].to_pylist()
    single = [row.strip() for row in rows if re.fullmatch(r"[^।?!]*[।?!]", row.strip())]
    assert len(single) > 1500
    assert boundary_f1(single, "bn") >= 0.97
