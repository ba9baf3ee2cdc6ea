import random
import re

import pandas as pd
import pytest

import subwordlab as swl
from support import run_cli

BPE = ["bpe_huggingface", "bpe_spm"]
SIX = ["the cat sat", "the dog sat", "a cat ran", "서울은 크다", "আমি বই পড়ি", "cats and dogs"]


def contents(tokenizers):
    return {name: tok.path.read_bytes() for name, tok in tokenizers.items()}


def test_all_four_reach_one_size(four, run_dir):
    assert tuple(four) == swl.VARIANTS
    (size,) = {tok.vocab_size for tok in four.values()}
    assert 5000 < size < 30_000
    for variant, tok in four.items():
        assert tok.path.stem == f"starter_{variant}_vocab_{size}"
        listing = tok.path.with_suffix(".vocab.txt").read_text(encoding="utf-8").splitlines()
        assert [line.split("\t")[1] for line in listing] == tok.vocab
    record = swl.training.load_records(run_dir)["bpe_spm"]
    assert record["vocab_size"] == {"asked": None, "target": size, "real": size}
    assert record["method"] == "stock"


def test_too_large_a_size_gives_a_smaller_model_and_says_so(capsys):
    trained = swl.train(SIX + [None, " "], vocab_size=8000)
    said = capsys.readouterr().err
    for name, tok in trained.items():
        assert f"{name} has {tok.vocab_size} pieces, not 8,000" in said
        assert tok.decode(tok.encode("সে ran 🙂")) == "সে ran 🙂"
    account = swl.training.load_records(tok.path.parent)[name]["corpus"]
    assert account["read"] == 6 and sum(account["skipped"].values()) == 2


def test_too_small_a_size_names_the_least_that_works():
    with pytest.raises(swl.LabError, match="least vocab_size") as refusal:
        swl.train(SIX, vocab_size=30)
    least = int(re.search(r"works is (\d+)", str(refusal.value))[1])
    with pytest.raises(swl.LabError):
        swl.train(SIX, vocab_size=least - 1)
    for size in (least, least + 1):
        assert {tok.vocab_size for tok in swl.train(SIX, vocab_size=size).values()} == {size}


@pytest.mark.parametrize("method", ["stock", "fast"])
def test_no_text_is_dropped_for_its_length_or_content(method):
    draw = random.Random(0)
    corpus = [
        "똠방" * 699,
        "".join(draw.choices("abcdefgh", k=70_000)),
        "".join(draw.choices("กขคงจฉชซ中文字語言", k=50_000)),
        "\u2585 ЖЖЖ \x00 ЖЖЖ\tЖЖЖ",
    ]
    for tok in swl.train(corpus, vocab_size=400, method=method).values():
        assert set("똠방aก中Ж") <= set(tok.vocab)
        assert tok.decode(tok.encode(corpus[3])) == corpus[3]


def test_text_settings_act_alike_in_both_libraries(lines, capsys):
    trained = swl.train(
        lines,
        vocab_size=900,
        normalization="nfkc",
        lowercase=True,
        strip_accents=True,
        special_tokens=["<mask>"],
        user_defined_symbols=("<sep>", "c++"),
    )
    assert re.search(r"deletes this corpus's vowel signs: \S+ becomes", capsys.readouterr().err)
    for tok in trained.values():
        assert tok.vocab[4:7] == ["<mask>", "<sep>", "c++"]
        assert tok.decode(tok.encode("Café M² 한글 কুল ΟΣ")) == "cafe m2 한글 কল οσ"
        ids = tok.encode("a<sep>b (c++) <mask>")
        assert (ids.count(4), ids.count(5), ids.count(6)) == (0, 1, 1)
        assert tok.decode(ids) == "a<sep>b (c++) <mask>"


def test_both_libraries_get_one_alphabet_and_count_unknowns_by_id(lines):
    trained = swl.train(lines, vocab_size=500, character_coverage=0.9, byte_fallback=False)
    (alphabet,) = {frozenset(p for p in tok.vocab if len(p) == 1) for tok in trained.values()}
    assert len(alphabet) < len(set("".join(lines))) / 2
    assert all(tok.tokenize("🙂") == ["▁", "<unk>"] for tok in trained.values())


def test_a_change_of_script_is_no_cut_in_either_library():
    corpus = ["DNA는 DNA는데 DNA는가 1971년."] * 50
    for tok in swl.train(corpus, vocab_size=400).values():
        assert tok.tokenize("DNA는") == ["▁DNA는"]
        assert tok.tokenize("1971년.")[-2:] == ["년", "."]


def test_the_other_variants(lines):
    others = ["word_huggingface", "wordpiece_huggingface", "word_spm", "char_spm"]
    trained = swl.train(lines, variants=others, vocab_size=1500, lowercase=True)
    assert [tok.algorithm for tok in trained.values()] == ["word", "wordpiece", "word", "char"]
    assert trained["word_huggingface"].tokenize("The zzz") == ["▁the", "<unk>"]
    assert trained["word_spm"].tokenize("The zzz") == ["▁the", "<unk>"]
    assert trained["char_spm"].tokenize("The") == ["▁", "t", "h", "e"]
    wordpiece = trained["wordpiece_huggingface"]
    assert any(piece.startswith("##") for piece in wordpiece.tokenize("thethe"))
    assert wordpiece.decode(wordpiece.encode("thethe and")) == "thethe and"


@pytest.mark.parametrize("variant", ["word_huggingface", "word_spm"])
def test_word_models_take_the_top_words_and_a_minimum_frequency(variant):
    corpus = ["a a a b b c"]
    assert swl.train(corpus, variants=[variant], vocab_size=5)[variant].vocab[4:] == ["▁a"]
    frequent = swl.train(corpus, variants=[variant], min_frequency=2)[variant]
    assert frequent.vocab[4:] == ["▁a", "▁b"]


def test_any_kind_of_corpus_and_line_end_gives_the_same_model(lines, tmp_path):
    crlf = tmp_path / "한글 বই, a.txt"
    crlf.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    sources = [iter(lines), pd.DataFrame({"text": lines}), crlf]
    first, *others = (
        contents(swl.train(source, variants=BPE, vocab_size=900, out=tmp_path / f"a,b 책{n}"))
        for n, source in enumerate(sources)
    )
    assert all(other == first for other in others)


@pytest.mark.parametrize("method", ["stock", "fast"])
def test_a_new_process_with_other_workers_writes_the_same_bytes(corpus_file, tmp_path, method):
    variants = [*BPE, "unigram_spm"]
    settings = {"sample": 0.7, "vocab_size": 700, "method": method, "word_budget": 600}
    settings["holdout"] = 0
    first = swl.train(corpus_file, variants=variants, out=tmp_path / "a", **settings)
    words = [f"{key}={value}" for key, value in settings.items()]
    words += [f"--variant={variant}" for variant in variants]
    done = run_cli("train", corpus_file, "--out", tmp_path / "b", "--workers", 1, *words)
    assert done.returncode == 0, done.stderr
    assert contents(swl.load_tokenizers(tmp_path / "b")) == contents(first)


def test_unigram_pieces_are_in_a_canonical_order(four):
    tok = four["unigram_huggingface"]
    learnt = list(zip([-score for score in tok.scores], tok.vocab, strict=True))[260:]
    assert learnt == sorted(learnt)


def test_a_record_repeats_its_model(corpus_file, tmp_path, capsys):
    first = swl.train(corpus_file, variants=["bpe_spm"], vocab_size=800, lowercase=True)
    record = first["bpe_spm"].path.with_suffix(".record.json")
    assert contents(swl.train(config=record, out=tmp_path / "again")) == contents(first)
    assert "Warning" not in capsys.readouterr().err
    corpus_file.write_text("other text", encoding="utf-8")
    swl.train(config=record)
    assert "not the text that the record's model" in capsys.readouterr().err


def test_with_no_corpus_it_is_the_starter_corpus(capsys):
    (tok,) = swl.train(variants=["char_spm"]).values()
    assert tok.path.parent.name == "starter" and "starter corpus" in capsys.readouterr().err


def test_a_record_of_a_corpus_in_memory_asks_for_it():
    (tok,) = swl.train(SIX, variants=["bpe_huggingface"]).values()
    with pytest.raises(swl.LabError, match="Give the corpus again"):
        swl.train(config=tok.path.with_suffix(".record.json"))


@pytest.mark.parametrize("corpus", [[], iter(()), ["\x00\x01"], None])
def test_a_corpus_without_text_is_refused(corpus):
    with pytest.raises(swl.LabError, match="corpus"):
        swl.train(corpus)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Dün İzmir güzeldi", "İzmir becomes i\u0307zmir"),
        ("bu IŞIK güzel", "IŞIK becomes işik"),
        ("I saw Diyarbakır In May", None),
    ],
)
def test_lower_case_warns_of_the_turkish_i(text, warning, capsys):
    swl.train([text], variants=["bpe_huggingface"], lowercase=True)
    said = capsys.readouterr().err
    assert warning in said if warning else "Turkish" not in said
