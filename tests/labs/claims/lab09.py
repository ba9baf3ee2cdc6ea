"""What lab 09 says about its outputs."""

from collections import Counter

from tokenizers import Tokenizer, models, trainers


def reading_grows_and_streaming_does_not(peak_megabytes, read_it_all, stream_it, files):
    """That cost doubles when the file doubles, so a file of a few gigabytes would fill a laptop's
    memory. The cost of streaming stays tiny at any size."""
    small, large = (peak_megabytes(read_it_all, files[size]) for size in (3, 6))
    assert small > 3 * 3 and 1.9 < large / small < 2.1
    assert peak_megabytes(stream_it, files[6]) < 0.2
    assert read_it_all(files[3]) == stream_it(files[3])


def a_generator_is_read_once(stream):
    """it learns from nothing, and raises no error"""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.train_from_iterator(stream, trainers.BpeTrainer(show_progress=False))
    assert tokenizer.get_vocab_size() == 0


def the_buffer_gives_only_english(shuffled, language_of):
    """They are all English. A row can't leave the buffer before it has entered, so the first 500
    come from the first few thousand lines at most."""
    rows = list(shuffled.take(500))
    assert {language_of(row["text"]) for row in rows} == {"en"}
    assert max(row["number"] for row in rows) < 3000


def the_full_pass_is_fair(sample, language_of):
    """Now all three are there. Their numbers are not equal"""
    found = Counter(map(language_of, sample))
    assert len(found) == 3 and len(sample) / 10 < min(found.values()) < len(sample) / 4


def the_table_grows_slowly(count_words, sentences):
    """The table grows more slowly than the text"""
    quarter, half, whole = (len(count_words(sentences[::step])) for step in (4, 2, 1))
    assert 1.2 < half / quarter < 1.85 and 1.2 < whole / half < 1.85


def the_table_is_enough(from_table, from_text, ids):
    """They share all 5,000."""
    assert set(from_table.id_to_piece(ids)) == set(from_text.id_to_piece(ids))


def most_rows_are_rare(table):
    """most of its rows are rare words"""
    assert (table["count"] == 1).mean() > 0.5


def thinning_keeps_the_total(thinned, counts):
    """The rows fall away while the total count hardly moves"""
    rows = [len(kept) for kept in thinned.values()]
    assert rows == sorted(set(rows), reverse=True)
    assert all(abs(kept["count"].sum() / counts.total() - 1) < 0.02 for kept in thinned.values())


def few_rows_are_left(thinned):
    """far fewer than a quarter of the rows are left"""
    assert len(thinned[16]) < len(thinned[1]) / 6


def thinning_costs_tokens(extra):
    """A small $k$ costs next to nothing, and can even gain a little by chance. A large $k$ costs
    more"""
    assert extra.loc[2].max() < 1.5 and extra.loc[16].mean() > extra.loc[2].mean()


def a_small_corpus_pays_more(extra, counts):
    """it is very small on Wikipedia, and much higher on the little starter corpus"""
    worst = extra.loc[16].max()
    assert worst < 2 if counts.total() > 200_000 else worst > 6


def the_budget_is_met(record, budget):
    """takes the least $k$ that fits"""
    assert record["k"] > 1 and record["words_kept"] <= budget < record["words"]


def bytes_are_not_characters(first, offset):
    """For the file above that is `[0, 13]`."""
    assert (len(first), offset) == (5, 13)


def the_buffer_keeps_to_the_diagonal(orders):
    """a line can come somewhat late, but never much early"""
    early = {name: max(n - at for at, n in enumerate(order)) for name, order in orders.items()}
    assert early["buffer of 1,000"] < 2500 and early["index"] > 0.9 * len(orders["index"])


def the_helper_skips_the_notes(swl, packed):
    """The helper leaves such files out"""
    assert len(swl.load_corpus(packed)) == 200
