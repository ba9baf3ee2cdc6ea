"""What lab 00b says about its outputs."""

import contextlib
import io


def the_size_is_real_where_the_corpus_is(swl, articles, tokenizers, bengali):
    """from a file of articles to four tokenizers of 30,000 pieces."""
    is_starter = len(articles) == 2 * len(swl.load_corpus("starter").unique("id"))
    assert [tok.vocab_size for tok in tokenizers.values()] == [4000 if is_starter else 30_000] * 4
    assert is_starter or [tok.vocab_size for tok in bengali.values()] == [30_000] * 4


def all_of_the_corpus_is_read(swl, run, articles):
    """train them on the whole corpus"""
    for record in swl.training.load_records(run).values():
        assert record["corpus"]["read"] == len(articles)


def english_comes_first(articles, shuffled):
    """Our file has all its English first"""
    assert list(articles["corpus"]) == sorted(articles["corpus"])
    assert set(shuffled[:100]["corpus"]) == {"enwiki_sampled", "kowiki"}


def punkt_misses_the_danda(swl, PunktSentenceTokenizer, mixed):
    """Punkt does not know that `।` ends a Bengali sentence"""
    assert len(PunktSentenceTokenizer().tokenize(mixed)) == 3
    assert len(swl.split_sentences(mixed)) == 4


def the_helper_runs_our_loop(folder, chunks):
    """The helper runs that loop over the whole corpus."""
    ours = (folder / "first_chunk.txt").read_text(encoding="utf-8")
    assert chunks[0].read_text(encoding="utf-8") == ours


def the_sample_is_small(sample, megabytes):
    """We take about 2 MB, or half of a corpus that is too small for that."""
    assert 0.75 < sample.stat().st_size / 1e6 / min(2, megabytes / 2) < 1.25


def the_plain_four_have_no_token_for_an_emoji(plain, lines, small_size):
    """All four give it the id of `<unk>`"""
    assert not any("🐯" in line for line in lines)
    for name, tok in plain.items():
        if name.endswith("_spm"):
            assert tok.encode("🐯")[-1] == tok.piece_to_id("<unk>")
            assert tok.vocab_size() == small_size
        else:
            assert tok.encode("🐯").ids[-1] == tok.token_to_id("<unk>")


def the_helpers_four_fall_back_on_bytes(tokenizers):
    """It gives all four the same rules for the text, and byte fallback."""
    assert all(tok.decode(tok.encode("🐯")) == "🐯" for tok in tokenizers.values())


def the_excerpt_shows_the_calls(In):
    """These lines come from the helper's file `trainers.py`"""
    [cell] = [cell for cell in In[:-1] if "trainers.py" in cell]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(f"import subwordlab as swl\n{cell}", {})
    excerpt = printed.getvalue()
    for call in "BpeTrainer(", "UnigramTrainer(", "SentencePieceTrainer.train(", "model_type=":
        assert call in excerpt
    assert excerpt.count("(") == excerpt.count(")")
    assert len(excerpt.splitlines()) <= 20


def the_four_are_close(swl, tokenizers, heldout, bengali, bengali_heldout):
    """Under a fifth more."""
    for rivals, texts in (tokenizers, heldout), (bengali, bengali_heldout):
        table = swl.metrics.rank(rivals, texts)
        assert set(table["verdict"]) <= {"best", "tie", "behind"}
        assert 0.01 < table["gap"].max() < 0.2


def the_corpus_matters_more(swl, rivals, bengali_heldout):
    """It needs over five times as many tokens, since it has to spell Bengali in bytes."""
    ours, theirs = swl.metrics.rank(rivals, bengali_heldout).itertuples()
    assert ours.tokenizer == "Bengali" and theirs.tokens > 5 * ours.tokens
    text = next(iter(bengali_heldout.values()))[0]
    tokens = rivals["English and Korean"].tokenize(text)
    assert sum(token.startswith("<0x") for token in tokens) > 0.7 * len(tokens)


def the_plain_library_opens_the_file(ours, theirs, mixed):
    """The helper saved ordinary files, which the plain libraries open"""
    assert theirs.encode(mixed).ids == ours.encode(mixed)
