"""Reading book.toml: the repository's address, the table of contents, Jupyter Book's settings."""

import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import StrPath


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Repository(_Table):
    """Where the course is published. An empty `url` means nowhere yet."""

    url: str = ""
    branch: str = "main"

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and urlsplit(url).scheme not in ("https", "http", "file"):
            raise ValueError("write the address that a browser shows, starting with https://")
        if urlsplit(url).username:
            raise ValueError("leave out the user name and password: every lab shows the address")
        return quote(url.rstrip("/"), safe=":/%")

    @property
    def pip_source(self) -> str:
        """What `pip install` takes to fetch the course."""
        return f"git+{self.url}@{quote(self.branch)}" if self.url else ""

    def file_url(self, path: str) -> str | None:
        """Return the web address of a file, if the repository is on GitHub."""
        if not self.url.startswith("https://github.com/"):
            return None
        return f"{self.url.removesuffix('.git')}/blob/{quote(self.branch)}/{quote(path)}"

    def colab_url(self, path: str) -> str | None:
        """Return the address that opens a notebook in Colab, which reads only from GitHub."""
        url = self.file_url(path)
        return url and url.replace("github.com", "colab.research.google.com/github", 1)


class Part(_Table):
    """A group of pages in the side bar."""

    caption: str
    pages: list[str]


class Book(_Table):
    """All of book.toml. Pages are paths from `root`, the folder that holds it."""

    root: Path
    front_page: str
    repository: Repository = Repository()
    parts: list[Part] = []
    jupyter_book: dict[str, Any] = {}

    @property
    def pages(self) -> list[str]:
        """Every page, in reading order."""
        return [self.front_page, *(page for part in self.parts for page in part.pages)]


def load_book(folder: StrPath | None = None) -> Book:
    """Read the book.toml in `folder`, or else the nearest one at or above the current folder."""
    places = [Path(folder).absolute()] if folder else [Path.cwd(), *Path.cwd().parents]
    root = next((place for place in places if (place / "book.toml").is_file()), None)
    if root is None:
        raise LabError(
            f"There is no book.toml in {places[0]}. "
            "Run this in a clone of the course, or name the clone's folder."
        )
    try:
        settings = tomllib.loads((root / "book.toml").read_text(encoding="utf-8-sig"))
        return Book.model_validate({**settings, "root": root})
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        reason = first["msg"].removeprefix("Value error, ")
        raise LabError(f"Mend the setting {where} in book.toml: {reason}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise LabError(f"book.toml is not valid TOML: {error}. Mend it there.") from None
