"""The feedback page, and the predictions and quiz answers that a real lab hands in."""

from string import ascii_lowercase

import nbformat
import pytest

from grading import IMPORT, grade, right_places, solved, submit
from subwordlab.course.content import questions_of
from support import ROOT

MARKUP = "<script>document.title = 'ran'</script><img src=x>"
QUESTIONS = questions_of("04")
RIGHT = right_places("04")
CHOSEN = [RIGHT[0], RIGHT[1], int(not RIGHT[2])]  # two right, one wrong, and the rest left


def thinking():
    """Return lab 04's prompts and quiz, with two guesses made and three questions answered."""
    cells = nbformat.read(ROOT / "labs" / "04_bpe.ipynb", 4).cells
    places = [n for n, cell in enumerate(cells) if "prediction" in cell.metadata.get("tags", [])]
    cells[places[0]].source += " a and y, 아마도"
    cells[places[1]].source += f"\n# {MARKUP}"
    letters = "".join(ascii_lowercase[n] for n in CHOSEN).ljust(len(QUESTIONS), "-")
    receipt = {"text/plain": f"First answers to quiz 04: {letters}"}
    outputs = [nbformat.v4.new_output("display_data", receipt)]
    quiz = nbformat.v4.new_code_cell('swl.quiz("04")', outputs=outputs)
    return [*(cell for place in places for cell in cells[place - 1 : place + 1]), quiz]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    wrong = f"def merge_pair(*_): print('\\ud800'); return {MARKUP!r}"
    error = f"raise ValueError({MARKUP!r})"
    submit(folder / "Ada &amp; সুমি.ipynb", IMPORT, solved("count_pairs"), wrong, error, *thinking())
    submit(folder / "bob.ipynb", IMPORT, solved("count_pairs"), solved("glue"))
    return grade(folder, folder / "grades.csv"), folder / "grades-feedback"


def test_thinking_has_columns_only_where_there_is_some_and_earns_no_points(graded):
    ada, bob = graded[0].values()
    assert list(ada)[-5:] == ["total", "out_of", "04_quiz", "04_predictions", "notes"]
    assert list(ada.values())[-5:-1] == ["1", "6", "2", "2"]
    assert list(bob.values())[-5:-1] == ["2", "9", "", ""]


@pytest.mark.parametrize("width", [360, 1000])
def test_the_page_reads_whole_and_runs_nothing(graded, browser, width):
    page, requests = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", requests.append)
    page.goto((graded[1] / "Ada_amp_সুমি.html").as_uri())
    text = page.inner_text("body")

    assert page.title() == "Feedback for Ada &amp; সুমি"
    assert (len(requests), page.locator("script, img, link").count()) == (1, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert text.count(MARKUP) == 3  # as an answer's result, an error's message and a guess
    why = QUESTIONS[2]["choices"][CHOSEN[2]]["why"].replace("`", "")
    verdicts = ["✓ 1 of 1 count_pairs", "✗ 0 of 1 merge_pair", "○ 0 of 1 train_bpe"]
    for phrase in [
        "1 of 6",
        "cell 4 raised ValueError",
        *verdicts,
        "2 of 5",
        why,
        "a and y, 아마도",
    ]:
        assert phrase in text


def test_backticks_in_a_students_result_stay_as_they_are(tmp_path):
    wrong = "def merge_pair(*_): return ['`mine`', 'x' * 60]"
    submit(tmp_path / "ada.ipynb", IMPORT, wrong, "swl.check('merge_pair', merge_pair)")
    grade(tmp_path, tmp_path / "grades.csv")
    page = (tmp_path / "grades-feedback" / "ada.html").read_text(encoding="utf-8")
    assert "At index 0 you have &#x27;`mine`&#x27;" in page
