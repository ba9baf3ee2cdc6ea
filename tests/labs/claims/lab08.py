"""What lab 08 says about its outputs."""

import unicodedata
from dataclasses import replace


def _bengali_tokens_per_word(report):
    """Read the figures of the command's last table: the first numbers with a point in each row."""
    rows = report[report.index("tokens/word") :].splitlines()[1:3]
    cells = [[cell for cell in row.split() if "." in cell and "%" not in cell] for row in rows]
    return [float(numbers[0]) for numbers in cells]


def sentences_end_in_a_danda(train):
    """a stroke called the danda, `।`, at the end of a sentence"""
    assert sum(text.endswith("।") for text in train["bn"][:3]) >= 2


def a_third_are_marks(classes):
    """Nearly a third are marks."""
    assert 0.29 < classes["M"] / classes.total() < 0.334


def forms_of_to_do_collide(merged):
    """These are different words, among them করা ("to do") and করে ("does")."""
    assert merged >= {"করা", "করে"} and len(merged) > 2


def nfc_mends_most(nfc, pairs):
    """So NFC mends the first two and leaves the third."""
    assert all(one != other for one, other in pairs)
    assert [nfc(one) == nfc(other) for one, other in pairs] == [True, True, False]


def the_gist_has_what_matters(gist, first_run, second_run):
    """`gist` picks out its warnings, its verdict and its main score"""
    for report in first_run, second_run:
        *_, verdict, one, other = gist(report).splitlines()
        figures = [float(line.split()[1]) for line in (one, other)]
        assert "fewest" in verdict and figures == _bengali_tokens_per_word(report)
        assert all(1 < figure < 5 for figure in figures)
    assert gist("No such file.") == "No such file."


def the_run_folder_is_whole(folder):
    """holds each model, a readable list of its vocabulary, and a record of how it was made"""
    for ending in [".vocab.txt", ".record.json"]:
        assert len(list((folder / "kept").glob(f"*{ending}"))) == 2


def damage_improves_the_score(gist, first_run, second_run):
    """Again the score improves. But the command warns about the vowel signs, and names no
    winner."""
    assert max(_bengali_tokens_per_word(second_run)) < min(_bengali_tokens_per_word(first_run))
    assert "vowel signs" in gist(second_run) and "None wins" in gist(second_run)


def i_becomes_a_mango(rivals, sentence):
    """The vowel signs are gone, and আমি ("I") has become আম ("mango")."""
    stripped = rivals["marks stripped"]
    assert stripped.decode(stripped.encode(sentence)).split()[0] == "আম"


def the_damaged_one_wins(scores):
    """By tokens per word, the damaged tokenizer wins."""
    assert scores.set_index("tokenizer")["tokens_per_word"].idxmin() == "marks stripped"


def the_round_trip_tells(scores):
    """The round trip gives it away, for hardly a sentence comes back whole."""
    rates = scores.set_index("tokenizer")["round_trip_rate"]
    assert rates["marks stripped"] < 0.02 and rates["marks kept"] == 1


def english_spells_in_bytes(scores):
    """It loses nothing, but it has no Bengali pieces, so it spells nearly everything in bytes"""
    english = scores.set_index("tokenizer").loc["English only"]
    assert english["round_trip_rate"] == 1 and english["byte_fallback_rate"] > 0.9


def tokens_start_with_signs(unigram, cut_at_a_sign):
    """In each of these words, a token starts with a vowel sign."""
    starts = [unicodedata.name(piece[0]) for piece in unigram.tokenize(" ".join(cut_at_a_sign[:5]))]
    assert sum("VOWEL SIGN" in name for name in starts) >= 5


def byte_fallback_is_the_default(settings):
    """A setting that we leave out gets its default, so byte fallback is on."""
    assert settings.byte_fallback


def damage_improves_both(before, after):
    """The score has improved, for both algorithms!"""
    assert len(before) == len(after) == 2
    assert after["tokens_per_word"].max() < 0.9 * before["tokens_per_word"].min()


def a_third_is_thrown_away(rivals, heldout):
    """it threw away about a third of the characters"""
    stripped, text = rivals["marks stripped"], " ".join(heldout["bn"])
    assert 0.28 < 1 - len(stripped.decode(stripped.encode(text))) / len(text) < 0.38


def the_file_holds_the_same_recipe(config, settings):
    """It holds the same settings that we gave to `TrainConfig`."""
    assert config.model_dump(exclude={"name"}) == settings.model_dump(exclude={"name"})


def the_workbench_merges_and_saves(train):
    """Strip the accents, and watch them become one while the cost goes down."""
    from subwordlab.views.bench import Bench

    bench = Bench(train, None)
    _, _, (whole,) = bench.outcome(bench.opening)
    tok, _, (damaged,) = bench.outcome(replace(bench.opening, normalisation="accents stripped"))
    assert tok.encode("কাল") == tok.encode("কুল") == tok.encode("কোল")
    assert damaged["tokens"] < whole["tokens"]
