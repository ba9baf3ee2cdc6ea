"""The teacher's exam, sat from its printed papers and marked against its printed answers.

The second computation uses exact fractions, brute force and Hugging Face's trainer. It takes
nothing from labs/checks, and nothing from the notebook but the HTML.
"""

import hashlib
import json
import math
import re
import unicodedata
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

import subwordlab as swl
from lab_form import LABS, read, rebound, tagged, tags
from lab_runs import execute, faults, shown
from support import ROOT, printed

EXAM = ROOT / "labs" / "teacher" / "exam.ipynb"
SEED = "kettle marsh violin ochre"
NAMES = ["Student 1", "학생 2", "শিক্ষার্থী ৩", "<b>&", '</h2><script src="x">', 20270006]
SEEDS = 300


def notebook_for(seed, students):
    notebook = read(EXAM)
    (settings,) = [cell for cell in notebook.cells if cell.id == "settings"]
    settings.source = f"SEED = {seed!r}\nSTUDENTS = {students!r}"
    return notebook


def code_of(notebook):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return {cell.id: cell.source for cell in cells if "setup" not in tags(cell)}


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    """Run the notebook here, as committed. Then `write` sets another exam, and runs its end."""
    code, names = code_of(read(EXAM)), {"__name__": __name__}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUBWORDLAB_HOME", str(tmp_path_factory.mktemp("specimens")))
        said = printed(exec, "\n".join(code.values()), names)
    assert "set your own SEED" in said
    ending = compile(f"{code['paper']}\n{code['files']}", str(EXAM), "exec")

    def write_exam(seed, students):
        names.update(SEED=seed, STUDENTS=students)
        paths = printed(exec, ending, names).splitlines()[:2]
        return [Path(path).read_text(encoding="utf-8") for path in paths]

    return write_exam


def sheets(document):
    return ElementTree.fromstring(document).findall("body/article")


@pytest.fixture(scope="module")
def exams(write, tmp_path_factory):
    """A paper and its answers for each of many seeds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUBWORDLAB_HOME", str(tmp_path_factory.mktemp("exams")))
        written = [write(f"seed {n}", ["Student 1"]) for n in range(SEEDS)]
    return [(sheets(papers)[0], sheets(answers)[0]) for papers, answers in written]


def text(element):
    """Return what an element prints, with a token's box as brackets and a line break as `;`."""
    inside = element.text or ""
    for child in element:
        inside += text(child) + (child.tail or "")
    if element.tag == "kbd":
        return f"[{inside}]"
    return "; " if element.tag == "br" else inside


def prose(section):
    return " ".join(" ".join(map(text, section.iter("p"))).split())


@cache
def grid(table):
    return [[text(cell) for cell in row] for row in table]


def given(section):
    return [grid(table) for table in section.findall("table")]


def parts(section):
    return [grid(table)[1:] for table in section.findall("div/table")]


def by_column(table, kind):
    head, row = table
    return {name: kind(cell) for name, cell in zip(head[1:], row[1:], strict=True)}


def boxed(tokens):
    return "".join(f"[{token}]" for token in tokens)


def unboxed(cell):
    return re.findall(r"\[(.*?)\]", cell)


@cache
def number(cell):
    return Fraction(cell.replace("−", "-").replace(",", ""))


def numbers(cell):
    """Return the numbers of a line of working, whose arithmetic must also hold as it is printed."""
    working, result = cell.replace("−", "-").replace(",", "").split(" = ")
    assert re.fullmatch(r"[-+×/ \d.]+", working)
    value = eval(working.replace("×", "*"))
    assert math.isclose(round(value, len(result.partition(".")[2])), float(result)), cell
    return [number(word) for word in re.findall(r"−?\d[\d.,]*", cell)]


def rounded(value, places):
    """Round a value that is clear of a knife's edge."""
    assert abs(value * 10**places % 1 - Fraction(1, 2)) > 0.07
    return round(Fraction(value), places)


@cache
def slicings(word):
    """Cut at every subset of the places between the characters."""
    places = range(1, len(word))
    subsets = [chosen for n in range(len(word)) for chosen in combinations(places, n)]
    return [[word[a:b] for a, b in pairwise([0, *chosen, len(word)])] for chosen in subsets]


def every_cut(word, pieces):
    return list(filter(set(pieces).issuperset, slicings(word)))


def only_best(options, key):
    options = list(options)
    values = [key(option) for option in options]
    assert values.count(max(values)) == 1
    return options[values.index(max(values))]


def mark_merges(paper, answers):
    words = by_column(given(paper)[0], int)
    new_word = paper.find("div/p/i").text
    assert [len(word) for word in [*words, new_word]] == [4, 4, 4, 4, 4, 6]
    tok = Tokenizer(models.BPE())
    tok.pre_tokenizer = pre_tokenizers.Whitespace()
    trainer = trainers.BpeTrainer(vocab_size=len(set("".join(words))) + 3, show_progress=False)
    tok.train_from_iterator([" ".join(Counter(words).elements())], trainer)
    merges = [tuple(pair) for pair in json.loads(tok.to_str())["model"]["merges"]]
    assert any(len(left + right) > 2 for left, right in merges)
    pieces = sorted({*"".join(words), *new_word, *map("".join, merges)})
    vocab = {piece: i for i, piece in enumerate(pieces)}

    def cut(word, steps):
        return [token.value for token in models.BPE(vocab, merges[:steps]).tokenize(word)]

    training, encoding = parts(answers)
    assert len(merges) == len(training) == 3
    for step, (label, counts, pair, afterwards) in enumerate(training):
        corpus = [cut(word, step) for word in words]
        pairs = Counter()
        for tokens, count in zip(corpus, words.values(), strict=True):
            pairs.update([*map(boxed, pairwise(tokens))] * count)
        assert step > 0 or len(pairs) == 9
        assert label == str(step + 1)
        assert sorted(counts.split(", ")) == sorted(f"{seen} {n}" for seen, n in pairs.items())
        assert pair == boxed(merges[step]) == only_best(pairs, pairs.get)
        assert sum(pair in boxed(tokens) for tokens in corpus) > 1
        assert afterwards.split("; ") == [boxed(cut(word, step + 1)) for word in words]
    assert encoding == [[str(step), boxed(cut(new_word, step))] for step in (1, 2, 3)]
    assert len(cut(new_word, 3)) == 4


def mark_lattice(paper, answers):
    scores = by_column(given(paper)[0], number)
    word = paper.find("p/i").text
    assert sorted(map(len, scores)) == [1] * 7 + [2, 2, 2, 3, 3, 4]
    assert sum(map(math.exp, scores.values())) < 1
    assert text(paper.find("div")) == "".join(f"{i}{c}" for i, c in enumerate([*word, ""]))

    def total(cut):
        return sum(scores[piece] for piece in cut)

    cuts = [[], *(only_best(every_cut(word[:end], scores), total) for end in range(1, 8))]
    points, [[_, pieces, score]] = parts(answers)
    assert [row[0] for row in points] == list("1234567")
    for end, (_, offers, best, back) in enumerate(points, 1):
        expected = {}
        for arc in filter(word[:end].endswith, scores):
            before = total(cuts[end - len(arc)])
            expected[f"[{arc}]"] = [before, -scores[arc], before + scores[arc]]
        offered = [offer.split(" ", 1) for offer in offers.split("; ")]
        assert {arc: numbers(working) for arc, working in offered} == expected
        assert (number(best), int(back)) == (total(cuts[end]), end - len(cuts[end][-1]))
    assert (pieces, number(score)) == (boxed(cuts[7]), total(cuts[7]))

    greedy = max(every_cut(word, scores), key=lambda cut: [*map(len, cut)])
    assert greedy != cuts[7] and len(greedy) <= len(cuts[7]) == 3
    longest_arcs = [max(filter(word[:end].endswith, scores), key=len) for end in range(1, 8)]
    assert longest_arcs != [cut[-1] for cut in cuts[1:]]
    assert f"first gives {boxed(greedy)}," in prose(answers)


def mark_em(paper, answers):
    words, probs = by_column(given(paper)[0], int), by_column(given(paper)[1], number)
    assert sum(probs.values()) == 1 and len(probs) == 6
    start = number(re.search(r"count at ([\d.]+),", prose(paper))[1])
    shares, expected, [[_, *updated]] = parts(answers)
    rows, terms = {}, {piece: [start] for piece in probs}
    counts = dict.fromkeys(probs, start)
    for word, frequency in words.items():
        cuts = {tuple(cut): math.prod(map(probs.get, cut)) for cut in every_cut(word, probs)}
        whole = sum(cuts.values())
        assert len(set(cuts.values())) == len(cuts) == len(word)
        for cut, p in cuts.items():
            assert (100 * p / whole).denominator == 1
            rows[word, boxed(cut)] = [*map(probs.get, cut), p], [p, whole, p / whole]
        for piece in probs:
            if uses := sum(p * cut.count(piece) for cut, p in cuts.items()) / whole:
                terms[piece] += [frequency, uses]
                counts[piece] += frequency * uses

    assert len(shares) == 5
    assert {(word, cut): (numbers(p), numbers(share)) for word, cut, p, share in shares} == rows
    assert {piece: numbers(working) for piece, working in expected} == {
        piece: [*terms[piece], counts[piece]] for piece in probs
    }
    total = sum(counts.values())
    order = grid(answers.findall("div/table")[2])[0][1:]
    assert dict(zip(order, map(numbers, updated), strict=True)) == {
        piece: [count, total, rounded(count / total, 3)] for piece, count in counts.items()
    }


def mark_premium(paper, answers):
    tokens = {language: unboxed(cell) for language, cell in given(paper)[0][1:]}
    cost = {language: len(row) for language, row in tokens.items()}
    words = {language: sum(token[0] == "▁" for token in row) for language, row in tokens.items()}
    assert words == {"English": 15, "Korean": 9, "Bengali": 12}
    for row in tokens.values():
        assert all(unicodedata.category(token.lstrip("▁")[0])[0] != "M" for token in row)
    per_word = {language: Fraction(cost[language], words[language]) for language in cost}
    premium = {language: Fraction(cost[language], cost["English"]) for language in cost}

    measures, [[_, *premiums]], [[_, dearest, bill]] = parts(answers)
    assert {language: [*map(number, row)] for language, *row in measures} == {
        name: [cost[name], words[name], rounded(per_word[name], 2)] for name in cost
    }
    order = grid(answers.findall("div/table")[1])[0][1:]
    assert dict(zip(order, map(numbers, premiums), strict=True)) == {
        name: [cost[name], cost["English"], rounded(premium[name], 2)]
        for name in ("Korean", "Bengali")
    }
    assert dearest == only_best(premium, premium.get) != only_best(per_word, per_word.get)
    english = number(parts(paper)[2][0][0])
    assert numbers(bill) == [english, cost[dearest], cost["English"], english * premium[dearest]]


def mark_bits(paper, answers):
    pattern = r"into (\d+) tokens.* loss of ([\d.]+),.* bit is ([\d.]+) nats"
    tokens, loss, bit = map(number, re.search(pattern, prose(paper)).groups())
    expected, size, a_bits = {}, 0, 0
    for language, word, characters, cut, chances in given(paper)[0][1:]:
        assert "".join(unboxed(cut)) == word and len(word) == int(characters)
        word_size = int(characters) * (1 if language == "English" else 3)
        assert word_size == len(word.encode())
        probabilities = [Fraction(chance) for chance in chances.split(", ")]
        bits = [p.denominator.bit_length() - 1 for p in probabilities]
        assert [Fraction(1, 2**n) for n in bits] == probabilities and len(bits) == 2
        expected[language] = word_size, [*bits, sum(bits)]
        size, a_bits = size + word_size, a_bits + sum(bits)
    b_bits = loss * tokens / bit
    a, b = Fraction(a_bits, size), b_bits / size
    assert loss < a_bits * bit / 6 and abs(a - b) > 0.09
    assert round(Fraction(loss * tokens / math.log(2) / size), 2) == rounded(b, 2)

    costs, (row_a, row_b), [[_, better]] = parts(answers)
    assert {language: (int(n), numbers(bits)) for language, n, bits in costs} == expected
    assert row_a[:2] == ["A", str(a_bits)]
    assert numbers(row_a[2]) == [a_bits, size, rounded(a, 2)]
    assert numbers(row_b[1]) == [loss, tokens, bit, rounded(b_bits, 2)]
    assert numbers(row_b[2]) == [rounded(b_bits, 2), size, rounded(b, 2)]
    assert better == ("A" if a < b else "B")


MARKERS = [mark_merges, mark_lattice, mark_em, mark_premium, mark_bits]


@pytest.mark.parametrize("mark", MARKERS)
def test_a_second_computation_finds_the_one_right_answer_and_its_steps(exams, mark, monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")  # threads only slow five words down
    question = MARKERS.index(mark)
    for seed, (paper, answers) in enumerate(exams):
        try:
            mark(paper.findall("section")[question], answers.findall("section")[question])
        except AssertionError as error:
            error.add_note(f"The seed is 'seed {seed}'.")
            raise


def test_papers_have_one_shape_and_differ_from_their_answers_only_by_the_answers(exams):
    shapes = set()
    for paper, answers in exams:
        sections = paper.findall("section")
        shapes.add(repr([[[*map(len, part)] for part in parts(section)] for section in sections]))
        for asked, answered in zip(sections, answers.findall("section"), strict=True):
            assert text(asked.find("small")) == text(answered.find("small"))
            assert given(asked) == given(answered)
            empty = [[[row[0]] + [""] * len(row[1:]) for row in part] for part in parts(answered)]
            assert parts(asked) == empty
            assert [[child.tag for child in part] for part in asked.findall("div[table]")] == [
                ["p", "table"]
            ] * len(empty)
            assert sum(map(int, re.findall(r"\[(\d+) points?\]", prose(asked)))) == 10
    assert len(shapes) == 1


def test_students_hardly_ever_share_a_question_or_its_answer(write, exams):
    papers, answers = map(sheets, write(SEED, [f"Student {n}" for n in range(1, 101)]))
    for question in range(5):
        for pile, read_out in (papers, given), (answers, parts):
            found = [read_out(sheet.findall("section")[question]) for sheet in pile]
            assert len(set(map(repr, found))) == 100
        assert len({repr(given(p.findall("section")[question])) for p, _ in exams}) >= SEEDS - 1
    winners = Counter(parts(sheet.findall("section")[4])[2][0][1] for sheet in answers)
    assert min(winners["A"], winners["B"]) > 30


def test_a_paper_depends_on_the_seed_and_the_name_alone(write):
    def own(seed, students, place):
        return [text(sheets(document)[place]) for document in write(seed, students)]

    alone = own(SEED, ["학생 2"], 0)
    assert own(SEED, NAMES, 1) == own(SEED, NAMES[::-1], -2) == alone
    assert own(f" {SEED}", [unicodedata.normalize("NFD", " 학생  2 ")], 0) == alone
    assert own(7, [8], 0) == own("7", ["8"], 0)


def test_papers_are_the_same_on_every_machine(exams):
    """A change here means that a teacher who updates the notebook cannot make a paper again."""
    tables = [given(section) for paper, _ in exams for section in paper.findall("section")]
    assert hashlib.sha256(json.dumps(tables).encode()).hexdigest()[:12] == "0e6d1209961a"


@pytest.mark.parametrize(
    ("students", "message"),
    [
        ([], "STUDENTS is empty"),
        ("Student 1", "must be a list"),
        (["Student 1", " "], "Name 2 in STUDENTS is blank"),
        (["Student 1", "Student 2", "Student 1 "], "'Student 1' is in STUDENTS 2 times"),
        (["학생", unicodedata.normalize("NFD", "학생")], "2 times"),
        ([7, "7"], "2 times"),
    ],
)
def test_a_bad_class_list_is_refused(write, workspace, students, message):
    with pytest.raises(swl.LabError, match=message):
        write(SEED, students)
    assert list(workspace.iterdir()) == []


def test_another_seed_or_class_overwrites_nothing(write, workspace):
    settings = [(SEED, NAMES[:1]), (SEED, NAMES[:2]), ("another", NAMES[:1]), (SEED, NAMES[:1])]
    written = {document for setting in settings for document in write(*setting)}
    kept = [path.read_text(encoding="utf-8") for path in workspace.glob("exams/*/*")]
    assert len(kept) == 6 and set(kept) == written


def test_papers_without_a_seed_say_that_they_are_specimens(write):
    for seed in "", " ", None, SEED:
        for document in write(seed, NAMES[:1]):
            assert ("Specimen" in document) == (seed != SEED)


def test_the_notebook_has_the_form_of_a_lab():
    notebook = read(EXAM)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert rebound(notebook) == []
    ours, theirs = (tagged(book, "setup")[0].source for book in (notebook, read(LABS[0])))
    assert ours == re.sub(r'(?m)^SOURCE = ".*"$', 'SOURCE = ""', theirs)


def test_run_all_shows_one_paper_and_writes_two_plain_files(write, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "1")  # so the kernel's sets have another order than ours
    (tmp_path / "workspace").mkdir()
    notebook = notebook_for(SEED, NAMES)
    execute(notebook, tmp_path)
    assert faults(notebook, tmp_path) == []
    outputs = {cell.id: shown(cell) for cell in notebook.cells}
    paths = [tmp_path / line for line in outputs["files"].strip().splitlines()]
    assert sorted(paths) == sorted(tmp_path.glob("workspace/exams/*/*"))
    documents = [path.read_text(encoding="utf-8") for path in paths]
    assert documents == write(SEED, NAMES)

    plain = "html head meta title style body article section h1 h2 h3 small bdi p i b br div span"
    for document, cell in zip(documents, ["paper", "answers"], strict=True):
        assert re.search("<article.*?</article>", document, re.DOTALL)[0] in outputs[cell]
        assert [sheet.find("h2").text for sheet in sheets(document)] == [*map(str, NAMES)]
        for element in ElementTree.fromstring(document).iter():
            assert element.tag in [*plain.split(), "table", "tr", "th", "td", "kbd"]
            assert element.attrib.keys() <= {"class", "style", "lang", "charset"}
        assert not re.search(rf"url\(|@import|{SEED}", document)
        assert ".exam + .exam { break-before: page }" in document
