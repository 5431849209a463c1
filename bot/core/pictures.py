"""What Ralph's browser did and saw. A picture travels as a git blob, and is named by its id."""

from typing import Annotated, Literal

from pydantic import Field

from bot.core.browser import BrowserCheck
from bot.core.model import Model, Sha

MAX_PICTURE_BYTES = 3 * 2**20
MAX_PICTURES = 40
"""The most pictures in one proof."""
MAX_RUN_PICTURES = 120
"""The most in a run that has a proof for each task. Each costs a write to GitHub."""
MAX_WIDTH = 1280
MAX_HEIGHT = 2000
MAX_FRAMES = 64

Source = Literal["config", "task", "worker"]
Sight = Literal["passed", "failed", "not_captured"]


class Asked(Model):
    """A browser check, and who asked for it."""

    check: BrowserCheck
    source: Source
    pictured: bool = True
    inherited: bool = False
    """Whether it is from an earlier run of the pull request, so that this request may outdate it."""


class Picture(Model):
    name: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,100}\.(png|gif)$")]
    """The name of its file in a run's folder."""
    sha: Sha
    width: Annotated[int, Field(ge=1, le=MAX_WIDTH)]


class PageView(Model):
    """A page at one width. If nothing changed, there is only `after`."""

    device: Literal["desktop", "phone"]
    before: Picture | None = None
    after: Picture | None = None
    changed: bool = True


class Page(Model):
    """The result of one browser check, on the base and on the new code."""

    asked: Asked
    before: Sight
    after: Sight
    before_note: str = ""
    after_note: str = ""
    """Why it failed or was not captured, in plain text."""
    is_evidence: bool = False
    """Whether it fails on the base and passes on the new code, in a way that counts."""
    views: list[PageView] = []
    film: Picture | None = None
    """An animation of the check's steps on the new code."""

    @property
    def pictures(self) -> list[Picture]:
        stills = [picture for view in self.views for picture in (view.before, view.after)]
        return [picture for picture in (*stills, self.film) if picture]

    @property
    def is_unchanged(self) -> bool:
        same_looks = not any(view.changed for view in self.views)
        return self.before == self.after == "passed" and same_looks


class Album(Model):
    """A run's pictures on GitHub: a commit with no parent, under refs/ralph/."""

    ref: str
    commit: Sha
    paths: dict[Sha, str]
    """Each picture's path in that commit, by the picture's id."""
