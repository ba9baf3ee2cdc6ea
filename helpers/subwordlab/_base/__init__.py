"""What every part needs: errors, notes, files, the workspace and checks of arguments."""

from subwordlab._base._bars import progress
from subwordlab._base._checks import import_extra, require_count, require_text
from subwordlab._base._errors import LabError, printable, shorten_stops, suggest
from subwordlab._base._files import (
    StrPath,
    atomic_path,
    numbered,
    read_file,
    refuse_pointer,
    shipped,
    short_names,
    unreadable,
    write_text,
    writing_to,
)
from subwordlab._base._folders import check_folder, kind_of, write_folder
from subwordlab._base._languages import (
    CORPUS_NAMES,
    LANGUAGES,
    WIKIPEDIAS,
    language_name,
    languages_named,
)
from subwordlab._base._lazy import lazy_names
from subwordlab._base._notes import in_book, in_notebook, logger, note, only_notes, warn
from subwordlab._base._workspace import (
    FIRST_LAB,
    LABS_COPY,
    MANUAL,
    PROGRESS_FILE,
    course_folder,
    data_folder,
    display_path,
    is_clone,
    is_workspace,
    scratch_folder,
    scratch_for,
    set_workspace,
    workspace,
)

__version__ = "0.1.0"
