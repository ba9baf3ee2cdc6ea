"""nbconvert's settings for the slides: jupyter nbconvert --config labs/teacher/slides.py"""

import os
from pathlib import Path

from pygments.styles.default import DefaultStyle

here = Path(__file__).parent
os.environ["SUBWORDLAB_STATIC"] = "1"  # the views then need no kernel

c = get_config()  # noqa: F821
labs = ["00_tour", "04_bpe", "07_compare", "00b_whole_path"]
c.NbConvertApp.notebooks = [str(here.parent / f"{lab}.ipynb") for lab in labs]
c.NbConvertApp.export_format = "slides"
c.FilesWriter.build_directory = "_build/slides"
c.ExecutePreprocessor.enabled = True
c.TemplateExporter.template_file = str(here / "slides.html.j2")
c.CSSHTMLHeaderPreprocessor.style = DefaultStyle
# The helper's notes would crowd a slide, and they name folders of this machine.
quiet = "import logging; logging.getLogger('subwordlab').setLevel('ERROR')"
c.ExecutePreprocessor.extra_arguments = [f"--IPKernelApp.exec_lines={quiet}"]
