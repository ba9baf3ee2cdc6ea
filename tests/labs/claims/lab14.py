"""What lab 14 says about its outputs."""

import inspect
import re
from collections import Counter
from itertools import pairwise

from tokenizers import AddedToken


def _changed(before, after, sentences):
    return [s for s in sentences if before.encode(s).ids != after.encode(s).ids]


def _chunks_per_word(chunks, tokenizer, sentences):
    text = " ".join(sentences)
    return len(chunks(tokenizer, text)) / len(text.split())


def _picture(swl, name):
    return " ".join(swl.course.picture(name)._repr_html_().split())


def the_trap(per_word, old, trapped):
    """Bengali has gained nothing, and English needs more than twice as many tokens."""
    assert per_word(trapped, "bn") >= per_word(old, "bn")
    assert per_word(trapped, "en") > 2 * per_word(old, "en")


def added_tokens_move_no_id(old, trapped):
    """leaves the old ids alone, and numbers new tokens after them"""
    assert old.get_vocab().items() < trapped.get_vocab().items()


def letters_are_cut_out(old, trapped):
    """The letters are now cut out before any merge can join them."""
    assert len(trapped.encode("the river").ids) >= 2 * len(old.encode("the river").ids)


def er_survives(donor, trapped):
    """`er` survives because the donor has it too."""
    assert "er" in donor.get_vocab()
    assert "er" in trapped.encode("the river").tokens


def stand_ins_are_not_found(donor, old, trapped):
    """The raw text says ন, so the search never finds them."""
    assert any("à¦¨" in token for token in donor.encode("নদী").tokens)
    assert trapped.encode("নদী").ids == old.encode("নদী").ids


def the_pencil_counts(toy, toy_words):
    """so it wins with 4 + 2 = 6"""
    pairs = Counter()
    for word, count in toy_words.items():
        for pair in pairwise(toy.encode(word).tokens):
            pairs[pair] += count
    assert pairs.most_common(2) == [(("p", "a"), 6), (("p", "ay"), 5)]


def the_picture_of_merges(swl, toy, bigger_toy):
    """That is the cut in the picture of the new merges."""
    assert toy.encode("papaya").tokens == ["p", "a", "p", "ay", "a"]
    assert bigger_toy.encode("papaya").tokens == ["pa", "pay", "a"]
    assert bigger_toy.encode("papaya").ids == [7, 8, 0]
    assert bigger_toy.encode("play").ids == toy.encode("play").ids == [6]
    for token, token_id in bigger_toy.get_vocab().items():
        assert len(token) == 1 or f'"{token}", with id {token_id}' in _picture(swl, "new_merges")


def the_floors(chunks, old, heldout):
    """Korean's is low, but merges will never bring Bengali below four tokens a word"""
    assert _chunks_per_word(chunks, old, heldout["ko"]) < 1.5
    assert _chunks_per_word(chunks, old, heldout["bn"]) > 4


def the_helper_goes_below_the_floor(chunks, per_word, continued):
    """The Bengali word is one chunk, and Bengali needs about two and a half tokens a word"""
    assert chunks(continued, "강의 নদীর") == ["강의", " নদীর"]
    assert 2.3 < per_word(continued, "bn") < 2.7


def the_helper_keeps_english(swl, old, continued):
    """The report also shows that no English text has other ids than before."""
    for split in ["train", "heldout"]:
        english = swl.corpus.starter_sentences(split=split)["en"]
        # The report leaves out the sentences that quote Bengali.
        assert all(re.search("[\u0980-\u09ff]", s) for s in _changed(old, continued, english))


def a_new_merge_joins_old_tokens(toy, bigger_toy):
    """In the toy, `pay` was `p`, `ay`, and became one token, with an id that the model has never
    seen."""
    assert toy.encode("pay").tokens == ["p", "ay"]
    [new_id] = bigger_toy.encode("pay").ids
    assert new_id >= toy.get_vocab_size()


def good_strings_do_as_well(per_word, old, added, continued, heldout):
    """For Bengali, `add_tokens` does as well as the merges, or even a little better. It leaves
    English alone"""
    assert 0.95 < per_word(added, "bn") / per_word(continued, "bn") < 1
    assert not _changed(old, added, heldout["en"])


def shared_letters_break_words(with_added, old):
    """But the Swahili token is cut out of `was` and `water`, and breaks them up."""
    for word in [" was", " water"]:
        assert len(old.encode(word).ids) == 1
        assert with_added(old, [" wa"]).encode(word).tokens[0] == " wa"


def a_merge_only_joins(with_merges, old, ko_merges, heldout):
    """A new merge cannot do that, for it only joins what the old merges leave."""
    merged = with_merges(old, [("Ġw", "a"), *ko_merges])
    assert not _changed(old, merged, ["it was water"])
    for sentence in heldout["en"]:
        before, after = ({end for _, end in t.encode(sentence).offsets} for t in (old, merged))
        assert after <= before


def whole_words_only(with_added, old):
    """That protects `water`, but then the token cannot be a piece of a longer Swahili word
    either."""
    careful = with_added(old, [AddedToken("wa", single_word=True)])
    assert "wa" in careful.encode("mji wa kale").tokens
    assert not _changed(old, careful, ["it was water", "na watu"])


def korean_improves(as_it_grows, old, ko_merges):
    """Korean keeps improving."""
    figures = as_it_grows(old, ko_merges, "ko").values()
    assert all(after < before - 0.3 for before, after in pairwise(figures))


def bengali_sticks(as_it_grows, old, bn_merges):
    """Bengali sticks at more than four tokens a word, and its second thousand merges buy almost
    nothing."""
    figures = as_it_grows(old, bn_merges, "bn")
    assert len(bn_merges) == 2000
    assert 4 < figures[2000] <= figures[1000] < figures[2000] + 0.1


def the_chunks(chunks, old, wide):
    """So the Korean word stays whole."""
    assert chunks(old, "강의 নদীর") == ["강의", " নদ", "ী", "র"]
    assert chunks(wide, "강의 নদীর") == ["강의", " নদীর"]


def the_floor(chunks, per_word, with_merges, old, heldout, bn_merges, ko_merges):
    """Bengali has nearly reached its floor, and Korean is still far from its own."""
    bn, ko = (_chunks_per_word(chunks, old, heldout[language]) for language in ["bn", "ko"])
    assert bn <= per_word(with_merges(old, bn_merges), "bn") < 1.05 * bn
    assert per_word(with_merges(old, ko_merges), "ko") > 1.8 * ko


def the_floor_is_lowered(per_word, with_merges, old, bn_merges, wide, wide_merges):
    """the same number of merges leaves Bengali with about half as many tokens."""
    lifted = per_word(with_merges(wide, wide_merges), "bn")
    assert 0.42 < lifted / per_word(with_merges(old, bn_merges), "bn") < 0.58


def no_id_moved(old, extended, continued):
    """Every old token has kept its id."""
    for tokenizer in [*extended.values(), continued]:
        assert old.get_vocab().items() < tokenizer.get_vocab().items()


def some_english_changed(old, extended, heldout):
    """Learning from all the text changed some English sentences, and each of those now holds an
    id that the model has never seen."""
    korean = extended["Korean, all the text"]
    changed = _changed(old, korean, heldout["en"])
    assert changed
    assert all(max(korean.encode(s).ids) >= old.get_vocab_size() for s in changed)


def no_english_changed(old, extended, heldout):
    """Learning from the script alone changed none."""
    for name in ["Korean, its script only", "Bengali, its script only"]:
        tokenizer = extended[name]
        assert not _changed(old, tokenizer, heldout["en"])
        new_ids = range(old.get_vocab_size(), tokenizer.get_vocab_size())
        assert not any(tokenizer.decode([i]).isascii() for i in new_ids)


def safety_has_a_price(per_word, extended, bengali, with_merges, wide, wide_merges):
    """Korean needs almost the same number of tokens as in the last section, and Bengali a few per
    cent more."""
    korean = per_word(extended["Korean, its script only"], "ko")
    assert 1 <= korean / per_word(extended["Korean, all the text"], "ko") < 1.02
    freely = with_merges(wide, wide_merges)
    assert 1.02 < per_word(bengali, "bn") / per_word(freely, "bn") < 1.08
    assert len(freely.encode("।").ids) < len(bengali.encode("।").ids)


def the_picture_of_rows(swl, toy, bigger_toy):
    """The row of `pay` comes from those of `p` and `ay` in the same way."""
    found = re.findall(r"(\w+) \((\d), (\d)\)", _picture(swl, "grown_table"))
    rows = {token: (int(first), int(second)) for token, first, second in found}
    assert {token: i for i, token in enumerate(rows)} == bigger_toy.get_vocab()
    for token in ["pa", "pay"]:
        left, right = (rows[piece] for piece in toy.encode(token).tokens)
        assert rows[token] == ((left[0] + right[0]) / 2, (left[1] + right[1]) / 2)


def the_table_has_grown(table, grown, bengali):
    """The old rows are untouched, and every id has a row"""
    assert (grown[: len(table)] == table).all()
    assert len(grown) == bengali.get_vocab_size() == len(table) + 2000


def anagrams_share_a_row(old):
    """They are the same, since the words have the same letters and a mean ignores their order."""
    assert sorted(old.encode("তার").ids) == sorted(old.encode("রাত").ids)


def the_donors_merges(learn_more, toy, toy_text, models):
    """first merges `p` with `a`, and then `pa` with `y`"""
    bare = type(toy)(models.BPE({"a": 0, "l": 1, "p": 2, "y": 3}, []))
    bare.pre_tokenizer = toy.pre_tokenizer
    assert learn_more(bare, toy_text, 2) == [("p", "a"), ("pa", "y")]


def the_borrowed_token_is_unreachable(borrowed, bigger_toy):
    """They never do, because the old merge of `a` with `y` always comes first."""
    assert borrowed.encode("pay").tokens == ["p", "ay"]
    assert bigger_toy.encode("pay").tokens == ["pay"]


def both_extensions_shorten_bengali(old, bengali, by_helper):
    """Both extensions leave the English words alone, and need far fewer tokens for the Bengali"""
    for tokenizer in [bengali, by_helper.native]:
        assert not _changed(old, tokenizer, ["the river"])
        assert len(tokenizer.encode(" নদীর ধারে").ids) < len(old.encode(" নদীর ধারে").ids) / 3


def the_helper_widens_less(chunks, old, wide, by_helper):
    """so it changes the chunks of Hindi and Thai too. The helper widens the pattern for the new
    script's marks alone."""
    for word in ["नदी", "แม่น้ำ"]:
        assert chunks(wide, word) != chunks(old, word) == chunks(by_helper.native, word)
    assert chunks(by_helper.native, "নদীর") == ["নদীর"]


def gpt2_falls_into_the_trap(per_word, gpt2, versions):
    """Adding the donor's whole vocabulary makes English several times as long, and does nothing for
    Bengali."""
    assert per_word(versions["first try"], "en") > 3 * per_word(gpt2, "en")
    assert per_word(versions["first try"], "bn") >= per_word(gpt2, "bn")


def gpt2_is_extended_either_way(per_word, gpt2, versions, heldout):
    """Adding good strings and continuing the training do about equally well: both leave English as
    it was, and cut Bengali to less than a quarter of its tokens."""
    added, continued = versions["second try"], versions["continued"]
    assert 0.95 < per_word(added, "bn") / per_word(continued, "bn") < 1.05
    for tokenizer in [added, continued]:
        assert not _changed(gpt2, tokenizer, heldout["en"])
        assert per_word(tokenizer, "bn") < per_word(gpt2, "bn") / 4


def one_table_for_both_jobs(original):
    """GPT-2 uses the very same table for both jobs."""
    assert original.get_input_embeddings().weight is original.get_output_embeddings().weight


def random_rows_drown_english(go_on, noisy, gpt2_bn):
    """With random rows the model writes nothing but new tokens"""
    prompt = "The river flows into the"
    written = go_on(noisy, gpt2_bn, prompt).removeprefix(prompt)
    assert written.strip()
    assert not any(character.isascii() for character in written.replace(" ", ""))


def the_default_is_the_mean(original):
    """the library's default is now to start new rows near the mean of the whole table"""
    assert inspect.signature(original.resize_token_embeddings).parameters["mean_resizing"].default


def english_is_back(go_on, original, gpt2, careful, gpt2_bn):
    """English is back, word for word."""
    prompt = "The river flows into the"
    written = go_on(careful, gpt2_bn, prompt)
    assert written.isascii()
    assert written == go_on(original, gpt2, prompt)


def bengali_is_not_learnt(go_on, careful, gpt2_bn):
    """In Bengali the model does not answer ঢাকা (Dhaka), and only repeats itself."""
    prompt = "বাংলাদেশের রাজধানী"
    written = go_on(careful, gpt2_bn, prompt).removeprefix(prompt)
    assert "ঢাকা" not in written
    assert len(set(written)) <= len(written) / 2


def the_surprise(surprise):
    """English has hardly moved. Bengali has improved, with no training at all!"""
    assert abs(surprise["en"][1] / surprise["en"][0] - 1) < 0.005
    assert surprise["bn"][1] < 0.9 * surprise["bn"][0]


def counting_wins(surprise, by_counting):
    """Mere counting beats the grown model."""
    assert by_counting < 0.97 * surprise["bn"][1]
