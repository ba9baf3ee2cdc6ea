"""See tokenizers work: tokens side by side, the algorithms step by step, figures and a report."""

from pathlib import Path
from typing import Any

from subwordlab.views.bench import workbench
from subwordlab.views.charts import plot_metrics, plot_mix, plot_overlap, plot_scripts, plot_sweep
from subwordlab.views.explorer import explore
from subwordlab.views.steppers import lattice, merge_stepper, unigram_stepper
from subwordlab.views.tokens import compare_tokens, inspect_unicode, show_tokens

__all__ = [
    "compare_tokens",
    "explore",
    "inspect_unicode",
    "lattice",
    "merge_stepper",
    "plot_metrics",
    "plot_mix",
    "plot_overlap",
    "plot_scripts",
    "plot_sweep",
    "show_tokens",
    "unigram_stepper",
    "workbench",
    "write_report",
]


def write_report(*arguments: Any, **options: Any) -> Path:
    """Write the report that `subwordlab train` writes."""
    from subwordlab_tools import report

    return report.write_report(*arguments, **options)
