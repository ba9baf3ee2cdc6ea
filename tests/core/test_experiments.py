"""The size sweep and the language mix, with real trainers."""

import pytest

import subwordlab as swl
from subwordlab import metrics

BPE = ["bpe_huggingface"]


@pytest.fixture(scope="module")
def train():
    starter = swl.corpus.starter_sentences(split="train")
    return {language: starter[language][:200] for language in ("en", "bn")}


@pytest.fixture(scope="module")
def heldout():
    starter = swl.corpus.starter_sentences(split="heldout")
    return {language: starter[language][:30] for language in ("en", "bn")}


def files(folder):
    found = set(folder.rglob("*")) - {folder / ".scratch", folder / ".scratch" / "lock"}
    return {path: path.is_file() and path.read_bytes() for path in found}


def test_sweep_equals_training_by_hand_and_leaves_the_workspace_alone(train, heldout, workspace):
    mine = swl.train(train["en"], variants=BPE, vocab_size=600, lowercase=True)
    before = files(workspace)
    once = iter(train["en"])
    table = metrics.size_sweep(once, heldout, sizes=[600, 400], variants=BPE, lowercase=True)
    assert files(workspace) == before
    assert list(table.asked_size) == list(table.vocab_size) == [400, 400, 600, 600]
    assert list(table.tokens[2:]) == list(swl.evaluate(mine, heldout).tokens)
    assert table.tokens[0] > table.tokens[2]


def test_sweep_passes_on_the_news_and_no_chatter(train, heldout, capsys):
    table = metrics.size_sweep(train, heldout, sizes=[29_000], variants=BPE)
    said = capsys.readouterr().err.splitlines()
    assert len(said) == 1 and table.attrs["illustration"]
    assert f"has {table.vocab_size[0]:,} pieces, not 29,000" in said[0]


def test_a_size_too_small_names_the_least_and_leaves_nothing(train, heldout, workspace):
    with pytest.raises(swl.LabError, match="least vocab_size"):
        metrics.size_sweep(train, heldout, sizes=[50, 1000], variants=BPE)
    assert files(workspace) == {}


def test_mixes_have_one_size_and_follow_the_seed():
    pools = {name: [f"{name}{i:03}" for i in range(100)] for name in ("a", "b", "한")}

    def mix(seed):
        options = {"language": "a", "shares": [0, 0.25, 0.5], "vocab_size": 290, "seed": seed}
        return metrics.language_mix(pools, pools, **options)

    table = mix(1)
    # b has 400 bytes and must fill half of the first mix, so each has 800. A 한 sentence has 6.
    assert list(table.training_bytes) == [0, 400, 402, 200, 300, 300, 400, 200, 204]
    assert table.equals(mix(1)) and not table.equals(mix(2))


def test_a_language_pays_less_as_its_share_grows(train, heldout, workspace):
    table = metrics.language_mix(
        train, heldout, language="bn", shares=[1, 0, 0.3], vocab_size=700, parallel=True
    )
    bengali, english = (table[table.language == language] for language in ("bn", "en"))
    assert list(bengali.share) == [0, 0.3, 1]
    assert bengali.premium.iloc[0] > 2 * bengali.premium.iloc[1] > 2 * bengali.premium.iloc[2]
    assert english.tokens.is_monotonic_increasing
    assert bengali.byte_fallback_rate.iloc[0] > 0.9
    totals = table.groupby("share").training_bytes.sum()
    assert totals.max() < 1.05 * totals.min()
    assert files(workspace) == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sizes": [800.5]}, "vocab_size cannot be 800.5"),
        ({"sizes": [800], "lowercas": True}, "Did you mean 'lowercase'"),
    ],
)
def test_bad_sweep(train, heldout, options, message):
    with pytest.raises(swl.LabError, match=message):
        metrics.size_sweep(train, heldout, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "ko"}, "no language 'ko'"),
        ({"shares": [10, 50]}, "from 0 to 1"),
        ({"vocab_size": None}, "same vocab_size"),
        ({"corpus": {"bn": ["বই"]}}, "two languages"),
        ({"corpus": "starter"}, "corpus must name each language"),
    ],
)
def test_bad_mix(train, heldout, options, message):
    usual = {"corpus": train, "texts": heldout, "language": "bn", "vocab_size": 700}
    with pytest.raises(swl.LabError, match=message):
        metrics.language_mix(**usual | options)
