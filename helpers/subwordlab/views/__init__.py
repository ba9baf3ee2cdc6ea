"""See tokenizers work: tokens side by side, the algorithms step by step, figures and a report."""

from typing import TYPE_CHECKING

from subwordlab._base import lazy_names

if TYPE_CHECKING:
    from subwordlab.views._chart_html import chart_html
    from subwordlab.views._explorer import explore
    from subwordlab.views._lattice import lattice
    from subwordlab.views._live import display_widget
    from subwordlab.views._plot_lines import plot_mix, plot_sweep
    from subwordlab.views._plot_rows import plot_metrics, plot_overlap, plot_scripts
    from subwordlab.views._prices import price_list
    from subwordlab.views._report import write_comparison, write_report
    from subwordlab.views._samples import telling_sentence
    from subwordlab.views._stepper import merge_stepper, unigram_stepper
    from subwordlab.views._tokens import compare_tokens, show_tokens
    from subwordlab.views._unicode import inspect_unicode
    from subwordlab.views._view import View
    from subwordlab.views._workbench import workbench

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

__getattr__, __dir__ = lazy_names(__name__)
