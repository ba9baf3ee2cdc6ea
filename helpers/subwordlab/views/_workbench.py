"""The workbench: change how a small tokenizer is trained, and see what each language then pays."""

from collections.abc import Mapping
from random import Random
from typing import TYPE_CHECKING, Any

from subwordlab._base import (
    LabError,
    in_book,
    in_notebook,
    require_text,
    suggest,
    warn,
)
from subwordlab.corpus import Sample, Sampler, starter_sentences
from subwordlab.corpus.reading import READING_OPTIONS, Corpus, Reading
from subwordlab.metrics import (
    Texts,
    reference_language,
    sentences_by_language,
)
from subwordlab.views._bench import Bench
from subwordlab.views._samples import telling_sentence
from subwordlab.views._view import View

if TYPE_CHECKING:
    from subwordlab.views._workbench_widget import Workbench

_SCORING_BYTES, _POOL_BYTES = 100_000, 2_000_000


def workbench(
    corpus: Corpus = "starter",
    *,
    parallel: Texts | None = None,
    text: str | None = None,
    **reading: Any,
) -> "View | Workbench":
    """Move the vocabulary size or the language mix, switch the algorithm or the normalisation, and
    see the retrained tokens and each language's cost.

    `corpus` is what `train` takes, with its reading options and `group_by`, or {language: texts}.
    Each model learns from about 90 KB of it. Costs are measured on a held-out tenth, or on
    `parallel`, which is {language: translations} and adds premiums. `text` is the text to open
    with. With no kernel, the view offers a few settings that were trained in advance.
    """
    bench = Bench(*_texts(corpus, parallel, reading))
    if text is None:
        text = telling_sentence(Sample(dict([*bench.scoring.items()][:1])))
    require_text(text)
    if in_notebook() and not in_book():
        from subwordlab.views._workbench_widget import Workbench

        return Workbench(bench, text)
    return bench.view(text, bench.tour())


def _texts(
    corpus: Corpus, parallel: Texts | None, options: dict[str, Any]
) -> tuple[dict[str, list[str]], dict[str, list[str]], str | None]:
    """Return the texts to train on and to score on, and the language that premiums divide by."""
    for name in options.keys() - (known := (*READING_OPTIONS, "group_by")):
        raise LabError(f"workbench has no option {name!r}. {suggest(name, known)}")
    if isinstance(corpus, str) and corpus == "starter" and not options:
        corpus = starter_sentences(split="train")
        parallel = starter_sentences(split="heldout") if parallel is None else parallel
    if isinstance(corpus, Mapping) and "text" not in corpus:
        given = sentences_by_language(corpus, "corpus")
        corpus = [{"language": name, "text": t} for name, texts in given.items() for t in texts]
    sampler = Sampler(42, distinct=True)
    for _ in sampler.read(corpus, Reading(**options)):
        pass
    if parallel is None:
        held = sampler.draw(0.1, _SCORING_BYTES)
        scoring, base = held.texts, None
        if not scoring:
            raise LabError("There is too little text to hold any out. Give more, or parallel=.")
        if held.missing:
            warn(
                f"No cost is shown for {', '.join(held.missing)}: there is too little to hold out."
            )
    else:
        scoring = sentences_by_language(parallel, "parallel")
        base = reference_language(scoring, None)
    unseen, training = set(Sample(scoring).documents), {}
    for name, texts in sampler.draw(1, _POOL_BYTES).texts.items():
        # Some of many documents teaches more than all of a few.
        lines = [line for text in texts if text not in unseen for line in text.split("\n") if line]
        if lines:
            training[name] = Random(name).sample(lines, len(lines))
    if not training:
        raise LabError(
            "The corpus holds nothing but the parallel text. Give other text to train on."
        )
    return training, scoring, base
