"""What lab 01 says about its outputs."""


def the_starter_has_no_holes(starter):
    """The starter corpus never had templates, so it has none."""
    assert not any(" ()" in text for text in starter["text"])


def korean_is_larger_in_bytes(shares):
    """Korean's share is larger by bytes."""
    assert shares.loc["bytes", "kowiki"] > shares.loc["characters", "kowiki"] + 10


def the_filter_falls_on_korean(lost):
    """The rule names no language, and yet it falls mostly on Korean."""
    assert lost["kowiki"] > 5 * lost["enwiki_sampled"]


def the_start_is_all_english(dataset, shuffled):
    """None. The file was put together one language after the other."""
    assert set(dataset[:40]["corpus"]) == {"enwiki_sampled"}
    assert set(shuffled[:40]["corpus"]) == {"enwiki_sampled", "kowiki"}


def there_are_enough_articles(openings, endings):
    """We compare two training texts, of 70 openings each."""
    assert len(openings[30:]) == len(openings[:70]) == 70
    assert not set(endings[:30]) & set(openings)


def paragraphs_leak(new_words, openings):
    """With some on each side, the test is easier than truly new text would be."""
    assert new_words(openings[:70]) < new_words(openings[30:]) - 0.01


def ids_leave_together(leaked, starter, by_id):
    """so an article leaves in all its languages together."""
    assert leaked(by_id) == 0 < leaked(starter.train_test_split(test_size=0.1, seed=42))


def there_are_few_copies(paragraphs):
    """Finding few or none is good news"""
    assert paragraphs.duplicated().mean() < 0.02


def the_leak_is_not_more_text(openings):
    """Paragraphs of one article share its names and terms."""
    by_article, by_paragraph = (len(" ".join(o).split()) for o in (openings[30:], openings[:70]))
    assert by_paragraph < 1.05 * by_article  # or else its size could explain the gap


def a_seed_fixes_the_order(dataset):
    """The same one puts the same article first, and another one gives another order."""
    first, again, other = (dataset.shuffle(seed=seed)[0]["title"] for seed in [42, 42, 7])
    assert first == again != other
