"""The header and the text column: found by the rule, said aloud, or left to an option."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import subwordlab as swl
from subwordlab_tools.cli import main
from support import Read

MESSAGES = ["look at this photo", "see you soon", "on my way"]
CHAT = "ann,image,look at this photo\nbob,text,see you soon\nann,text,on my way\n"
REVIEWS = ["배송 빠르고 좋아요", "별로였어요 다시는 안 사요"]
LABELLED = "pos,배송 빠르고 좋아요\nneg,별로였어요 다시는 안 사요\n"
COMMAS = ["좋아요,배송이 정말 빠르고 포장도 꼼꼼했어요", "별로,생각보다 작아서 반품했습니다"]
PAIRS = "Go.\t가.\nHi.\t안녕.\nI know him.\t나는 그를 알아요.\n"
KOREAN = ["가.", "안녕.", "나는 그를 알아요."]
CREDITED = PAIRS.replace("\n", "\tShared by the people who wrote it, under a free licence\n")
TITLES = ["정부가 내년 예산안을 국회에 제출했다", "서울에 올해 첫눈이 내렸다"]
NEWS = f"title,press\n{TITLES[0]},연합뉴스\n{TITLES[1]},한겨레\n"
OPINIONS = ["The baker painted the window.", "It came late, but it works.", "Never again."]
FEEDBACK = pd.DataFrame({"Customer feedback": OPINIONS}).to_csv(index=False)
LEIPZIG = "".join(f"{number}\t{text}\n" for number, text in enumerate(OPINIONS, 1))
ALPACA = [
    {"instruction": "Name a colour.", "input": "", "output": "Blue is the colour of the sky."},
    {"instruction": "Translate this.", "input": "고양이", "output": "That word means a cat."},
]
TURNS = [{"role": "user", "content": "What is a token?"}, {"role": "bot", "content": "A piece."}]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def save(name, content):
        (folder / name).write_bytes(content.encode())
        return folder / name

    return save


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.csv", "sender,type,message\n" + CHAT, {}, MESSAGES),
        ("a.csv", "sender,type,said\n" + CHAT, {}, MESSAGES),
        ("a.csv", "sender,type,said\n" + CHAT.replace("\n", "\n\n"), {}, MESSAGES),
        ("a.csv", CHAT, {}, MESSAGES),
        (
            "a.csv",
            "text,ann,hi\nimage,bob,look at this\nimage,cy,and this\n",
            {},
            ["hi", "look at this", "and this"],
        ),
        ("a.csv", "bob,text,see you soon\nann,text,on my way\n", {}, MESSAGES[1:]),
        ("a.csv", "phrase\nhello there\ntext\nso long\n", {}, ["hello there", "text", "so long"]),
        ("a.csv", "Source,the web\nYear,2024\n\nid,text\n1,a\n2,b\n", {}, ["a", "b"]),
        ("a.csv", "# By me\n# In May\ntext\nIt rains.\n", {}, ["It rains."]),
        (
            "a.csv",
            "My reviews,\npos,Very good.\nneg,Quite bad.\n",
            {},
            ["Very good.", "Quite bad."],
        ),
        ("a.csv", "text,meaning\ncat,a small animal\ndog,a loud one\n", {}, ["cat", "dog"]),
        ("a.csv", NEWS, {"text_column": "title"}, TITLES),
        ("a.csv", NEWS, {"text_column": 1}, TITLES),
        ("a.tsv", PAIRS, {"text_column": "2"}, KOREAN),
        ("a.tsv", PAIRS.replace(".", ""), {"text_column": "2"}, [k[:-1] for k in KOREAN]),
        ("a.tsv", CREDITED, {"text_column": "2"}, KOREAN),
        ("a.txt", CREDITED, {"text_column": "2"}, KOREAN),
        ("a.csv", LABELLED, {"header": False}, REVIEWS),
        ("a.csv", LABELLED, {"header": True}, REVIEWS[1:]),
        ("a.csv", LABELLED, {"columns": ["label", "text"]}, REVIEWS),
        ("a.csv", LABELLED, {"columns": "label,text", "where": {"label": "neg"}}, REVIEWS[1:]),
        ("a.csv", "label,text\n" + LABELLED, {"columns": ["label", "text"]}, REVIEWS),
        ("a.csv", "a,b\n" + LABELLED, {"header": True, "columns": ["label", "text"]}, REVIEWS),
        ("a.csv", "\n".join(["review", *COMMAS]), {}, COMMAS),
        ("a.csv", "\n".join(["후기", *COMMAS]), {"header": True}, COMMAS),
        ("a.csv", "\n".join(["후기", *COMMAS]), {"text_column": "후기"}, COMMAS),
        ("a.csv", "\n".join(COMMAS), {"header": False, "columns": ["text"]}, COMMAS),
        ("a.csv", "text\nIt rains.\n", {"header": False}, ["text", "It rains."]),
        ("a.csv", FEEDBACK, {"header": True}, OPINIONS),
        ("a.csv", FEEDBACK, {"text_column": "customer feedback"}, OPINIONS),
        ("sentences.txt", LEIPZIG, {}, OPINIONS),
        ("sentences.txt", LEIPZIG, {"text_column": 2}, OPINIONS),
        ("sentences.txt", LEIPZIG, {"columns": "text"}, LEIPZIG.splitlines()),
        ("a.txt", "id,text\n1,It rains.\n", {}, ["It rains."]),
        ("a.txt", "id\t평\n17\t좋아요\n", {}, ["좋아요"]),
        ("a.txt", "\tIt rains.\n\tIt snows.\n", {}, ["\tIt rains.", "\tIt snows."]),
        ("a.txt", "id\tdocument\tlabel\n17\t정말 재미있어요\t1\n", {}, ["정말 재미있어요"]),
        ("a.txt", "id\t평\n17\t정말 재미있어요\n", {"text_column": "평"}, ["정말 재미있어요"]),
    ],
)
def test_what_is_read(save, name, content, options, expected):
    assert Read(save(name, content), **options) == expected


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", NEWS, {}, "'title', 'press'.*--text-column"),
        ("a.csv", NEWS.replace("연합뉴스", "The Daily Paper"), {}, "'title', 'press'"),
        ("a.tsv", PAIRS, {}, "'1', '2'.*--text-column"),
        ("a.tsv", CREDITED, {}, "'1', '2', '3'.*--text-column"),
        ("a.tsv", CREDITED.replace(".", ""), {"header": False}, "'1', '2', '3'"),
        ("a.csv", LABELLED, {}, "begins 'pos,배송.*--no-header"),
        ("a.csv", "\n".join(["후기", *COMMAS]), {}, "--header or --no-header"),
        ("a.csv", "No comma here.\nOne,two.\nThree,four.\n", {}, "--columns text"),
        ("a.csv", "When,What did you think?\n2024-01-02,It was fine.\n", {}, "--header"),
        ("a.csv", "sender,type,said\n" + CHAT, {"text_column": "text"}, "no column 'text'"),
        ("a.csv", "id,body\n1,It rains.\n", {"columns": ["n", "text"]}, "--header"),
        ("a.csv", CHAT, {"columns": ["who", "text"]}, "2 names.*3 columns"),
        ("a.csv", CHAT, {"text_column": "4"}, "no column '4'"),
        ("a.csv", CHAT, {"text_column": "0"}, "no column '0'"),
        ("a.csv", FEEDBACK, {}, "begins 'Customer feedback'.*--header"),
        ("a.txt", PAIRS, {}, "'1', '2'.*--text-column"),
        ("a.json", json.dumps(ALPACA), {}, "'instruction', 'input', 'output'.*several"),
    ],
)
def test_a_doubt_is_refused_with_the_option_that_settles_it(save, name, content, options, message):
    with pytest.raises(swl.LabError, match=message):
        Read(save(name, content), **options)


def test_a_choice_is_said_with_its_first_value_and_a_plain_name_is_not(save):
    said = Read(save("a.csv", "sender,type,said\n" + CHAT)).said
    assert "has a header. It begins 'sender,type,said'" in said and "--no-header" in said
    assert "column 'said': ['look at this photo']" in said
    assert (
        "has no header. It begins 'ann,image,look at this photo'" in Read(save("a.csv", CHAT)).said
    )
    assert Read(save("a.csv", "sender,type,text\n" + CHAT)).said == ""
    assert Read(save("a.csv", "sender,type,said\n" + CHAT), text_column="said").said == ""


@pytest.mark.parametrize("name", ["a.json", "a.csv", "a.parquet"])
def test_several_text_columns_are_joined(save, name):
    path, frame = save(name, json.dumps(ALPACA)), pd.DataFrame(ALPACA)
    if name != "a.json":
        (frame.to_csv if name == "a.csv" else frame.to_parquet)(path, index=False)
    read = Read(path, text_column=["instruction", "Input", "output"])
    assert read == [
        "Name a colour.\nBlue is the colour of the sky.",
        "Translate this.\n고양이\nThat word means a cat.",
    ]
    assert read.said == ""
    assert Read(path, text_column=["output"]) == list(frame["output"])


def test_prose_in_a_text_file_gets_no_note(save):
    for rows in swl.corpus.starter_sentences().values():
        for start in range(0, 300, 3):
            assert Read(save("a.txt", "\n".join(rows[start : start + 3]))).said == ""


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet"])
@pytest.mark.parametrize("options", [{}, {"text_column": "messages.content"}])
def test_a_field_inside_a_list(save, name, options):
    path = save(name, json.dumps([{"source": "chat", "messages": TURNS}]))
    if name == "a.parquet":
        pd.DataFrame({"source": ["chat"], "messages": [TURNS]}).to_parquet(path)
    assert "\n".join(Read(path, **options)) == "What is a token?\nA piece."


def test_a_field_whose_own_name_has_a_dot():
    assert Read([{"turns": [{"said.en": "It rains."}]}]) == ["It rains."]


def test_a_list_of_objects_beside_the_text_stays_as_it_is():
    row = {"summary": "The whole story, told at length.", "replies": [{"body": "Thank you."}]}
    read = swl.load_corpus([row], text_column="summary")[0]
    assert (read["text"], read["replies"]) == (row["summary"], row["replies"])


@pytest.mark.parametrize("words", [["--no-header"], ["--columns", "label,text"], ["columns=a,b"]])
def test_the_options_reach_training_and_its_record(save, tmp_path, words):
    path = save("a.csv", LABELLED)
    assert main(["train", str(path), "--variant=bpe_spm", "--out", str(tmp_path), *words]) == 0
    assert swl.training.load_records(tmp_path)["bpe_spm"]["corpus"]["read"] == 2
    (record,) = tmp_path.glob("*.record.json")
    assert "▁배송" in swl.train(config=record, out=tmp_path / "again")["bpe_spm"].vocab


@given(
    data=st.data(),
    language=st.sampled_from(["en", "ko", "bn"]),
    others=st.lists(st.sampled_from(["id", "kind", "who"]), unique=True),
    name=st.sampled_from([None, "text", "body", "opinion", "후기"]),
    delimiter=st.sampled_from(",;\t"),
)
def test_sentences_beside_labels_are_always_read_whole(
    save, data, language, others, name, delimiter
):
    pool = [s for s in swl.corpus.starter_sentences()[language][:60] if '"' not in s]
    texts = data.draw(st.lists(st.sampled_from(pool), min_size=3, max_size=8, unique=True))
    order = data.draw(st.permutations([*others, "prose"]))
    writer = csv.writer(out := io.StringIO(), delimiter=delimiter)
    if name:
        writer.writerow(name if column == "prose" else column for column in order)
    for n, text in enumerate(texts):
        cells = {"id": n + 1, "kind": ["text", "image"][n % 2], "who": f"user{n}", "prose": text}
        writer.writerow(cells[column] for column in order)
    suffix = "tsv" if delimiter == "\t" else "csv"
    assert Read(save(f"a.{suffix}", out.getvalue())) == texts
