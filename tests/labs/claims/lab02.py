"""What lab 02 says about its outputs."""


def the_rule_cuts_at_abbreviations(simple_rule, english):
    """Four: it also cuts after `Dr.` and `U.S.`, though not inside `$3.50`."""
    assert simple_rule(english) == ["Dr.", "Kim paid $3.50 in the U.S.", "office.", "She left."]


def the_rule_is_wrong_for_bengali(simple_rule, korean, bengali):
    """Korean is right. Bengali has the right number of pieces, but look again"""
    assert len(simple_rule(korean)) == 3
    assert simple_rule(bengali) == ["ড.", bengali.removeprefix("ড. ")]


def the_worked_example(true, found):
    """Above, the rule made three cuts, and one was the only true boundary."""
    assert (true, found) == ({31}, {3, 24, 31})


def the_rule_cuts_too_often_or_never(report, simple_rule):
    """In English it finds nearly every boundary, and some that aren't there. In Bengali it finds
    almost none."""
    scores = report(simple_rule)
    assert scores.loc["en", "precision"] < 0.95 < scores.loc["en", "recall"]
    assert scores.loc["bn", "recall"] < 0.05


def untrained_punkt_beats_the_rule(report, untrained, simple_rule):
    """Even untrained, Punkt has some sense about initials and quotation marks."""
    assert report(untrained.tokenize).loc["en", "F1"] > report(simple_rule).loc["en", "F1"]


def the_danda_makes_the_difference(report, untrained, with_danda):
    """One character made all that difference."""
    assert report(untrained.tokenize).loc["bn", "F1"] < 0.1
    assert report(with_danda.tokenize).loc["bn", "F1"] > 0.9


def training_harms_korean(report, trained, with_danda):
    """Korean got worse!"""
    before = report(with_danda.tokenize).loc["ko", "F1"]
    assert report(trained["ko"].tokenize).loc["ko", "F1"] < before - 0.03


def the_abbreviations_are_verbs(suspects):
    """These are verbs, such as 되었다 ("became") and 했다 ("did")."""
    shown = {word for word, _ in suspects[:8]}
    assert {"되었다", "했다"} <= shown
    assert all(word.endswith("다") for word in shown)


def korean_is_mended(report, mended, with_danda):
    """Korean's score is back."""
    assert report(mended.tokenize).loc["ko", "F1"] >= report(with_danda.tokenize).loc["ko", "F1"]


def the_helper_misses_a_boundary(swl, army):
    """The helper finds two."""
    assert len(swl.split_sentences(army)) == 2


def the_helper_writes_what_the_loop_does(chunks, folder):
    """The helper runs that loop over the whole corpus."""
    by_hand = (folder / "by_hand.txt").read_text(encoding="utf-8")
    assert chunks[0].read_text(encoding="utf-8") == by_hand


def sorted_files_are_lopsided(is_lopsided, sorted_chunks):
    """Without the shuffle, nearly every file is lopsided"""
    assert sum(map(is_lopsided, sorted_chunks)) > 0.85 * len(sorted_chunks)


def shuffled_files_seldom_are(is_lopsided, chunks):
    """The shuffle makes that much rarer"""
    assert sum(map(is_lopsided, chunks)) < 0.3 * len(chunks)


def the_rest_is_abbreviations(with_danda, reference, boundaries, report):
    """What remains is mostly abbreviations"""
    scores = report(with_danda.tokenize)
    assert (scores["precision"] < scores["recall"]).all()
    before_false_cuts = []
    for sentences in reference.values():
        for start in range(0, len(sentences), 8):
            paragraph = sentences[start : start + 8]
            pieces = with_danda.tokenize(" ".join(paragraph))
            for piece, cut in zip(pieces[:-1], sorted(boundaries(pieces)), strict=True):
                if cut not in boundaries(paragraph):
                    before_false_cuts.append(piece.split()[-1])
    dotted = [word for word in before_false_cuts if word.endswith(".") and len(word) < 10]
    assert len(dotted) > 0.75 * len(before_false_cuts)


def the_helper_splits_the_examples(swl, english, korean, bengali):
    """It gets all three of our examples right"""
    sentences = swl.split_sentences(f"{english} {korean} {bengali}")
    ends = ["office.", "left.", "크다.", "605.2제곱킬로미터이다.", "정말?", "থাকেন।", "শিক্ষক।"]
    assert [sentence.split()[-1] for sentence in sentences] == ends
