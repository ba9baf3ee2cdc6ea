"""What lab 10 says about its outputs."""

import math
import unicodedata
from collections import Counter


def the_toy_is_the_pipelines(plain, framed, toy):
    """Let us build the tokenizer of the picture"""
    assert plain.tokens == ["▁re", "play", "ed", "!"]
    assert framed.tokens == ["<s>", *plain.tokens, "</s>"]
    assert toy.decode(framed.ids) == "replayed!"


def row_eight_is_ed(toy):
    """row 8 holds what is useful to know about `ed`"""
    assert toy.token_to_id("ed") == 8


def another_vocabulary_reads_another_text(plain, other_vocabulary):
    """the model reads a different text and carries on"""
    assert [other_vocabulary[i] for i in plain.ids] != plain.tokens


def types_follow_the_template(pair):
    """it is 0 unless the template says `:1`"""
    assert pair.type_ids == [0] * 4 + [1] * 5


def the_start_is_doubled(doubled):
    """It gets two start tokens"""
    assert doubled.tokens == ["<s>", "<s>", "▁we", "▁play", "</s>"]


def the_picture_has_the_toys_offsets(framed):
    """`play` runs from gap 2 to gap 6"""
    assert framed.offsets == [(0, 0), (0, 2), (2, 6), (6, 8), (8, 9), (0, 0)]


def the_template_fits(real):
    """`swl.train` numbers its special tokens as our toy does"""
    assert [real.id_to_token(i) for i in range(4)] == ["<unk>", "<s>", "</s>", "<pad>"]


def three_bytes_share_a_span(real, korean):
    """All three get the same span, the whole syllable."""
    spans = Counter(korean[start:end] for start, end in real.encode(korean).offsets)
    assert spans["똠"] == 3


def a_span_takes_in_its_space(real, korean):
    """the span of a token with `▁` takes in the space before the word"""
    encoding = real.encode(korean)
    later = zip(encoding.tokens[2:], encoding.offsets[2:], strict=True)
    assert [korean[start] for token, (start, _) in later if token[0] == "▁"] == [" ", " "]


def a_span_starts_with_a_vowel_sign(real, bengali):
    """Here some spans start with a vowel sign"""
    firsts = [bengali[start] for start, _ in real.encode(bengali).offsets]
    assert sum("VOWEL SIGN" in unicodedata.name(first) for first in firsts) >= 2


def truncation_keeps_the_end(batch):
    """It keeps it: the library cuts the text first, and leaves room for the template."""
    assert batch[2].tokens == ["<s>", "▁we", "▁re", "play", "ed", "</s>"]


def the_mask_undoes_the_padding(alone, padded, masked):
    """With the mask, the padding changes nothing."""
    assert list(alone) == list(masked)
    assert abs(alone - padded).max() > 0.1


def one_width_wastes_most(waste):
    """With one width for all, most of the work goes on padding. Batches of their own width waste
    less, but still a good deal"""
    assert waste["max_length"] > max(0.5, waste["longest"] + 0.15)
    assert waste["longest"] > 0.25


def like_lengths_need_little_padding(tok, sentences):
    """put texts of like length together, which leaves hardly any padding"""
    lengths = sorted(map(len, tok.encode(sentences, bos=True, eos=True)))
    batches = [lengths[start : start + 16] for start in range(0, len(lengths), 16)]
    assert sum(lengths) > 0.95 * sum(len(batch) * max(batch) for batch in batches)


def fitting_by_row_confuses_ids(fitted_by_row):
    """`tea` has two ids, and two different texts have the very same ids"""
    tea_time, green_tea, _ = fitted_by_row["ids"]
    assert tea_time == green_tea and tea_time[0] != green_tea[1]


def rows_are_framed_and_lose_words(first_batch, words):
    """Every row starts with `<s>` (1) and has its `</s>` (2), even if it had to be cut."""
    assert all(row[0] == 1 and 2 in row for row in first_batch["input_ids"])
    assert words.unk_id == 0 and 0 in first_batch["input_ids"]


def the_words_pad_with_three(words):
    """In `words` the padding id is 3"""
    assert words.pad_id == 3


def labels_have_their_own_padding(labels, tok):
    """Labels are padded with **-100**, not with the padding id."""
    assert -100 in labels and tok.pad_id not in labels


def the_export_has_our_ids(hf_tok, tok, heldout):
    """in the form that the transformers library expects, with the same ids"""
    assert hf_tok(heldout["ko"])["input_ids"] == tok.encode(heldout["ko"])


def a_stream_needs_max_steps(refusal):
    """A stream has no `len()`, and so the Trainer refuses."""
    assert "max_steps" in refusal


def the_loss_falls(loss_before, loss_after, tok):
    """The loss starts at that of blind guessing, which gives every token the same chance, and
    falls."""
    assert abs(loss_before - math.log(tok.vocab_size)) < 0.1
    assert loss_after < loss_before - 1


def the_collator_makes_the_tensors(streamed, collated, torch):
    """The stream gives plain lists, and the collator makes tensors of them as it pads."""
    assert isinstance(streamed["labels"], list)
    assert isinstance(collated["labels"], torch.Tensor)
    assert collated["labels"].tolist() == [streamed["labels"]]
