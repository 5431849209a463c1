"""Browser checks: as people and agents write them, their section of the config, and their results."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from bot.core.model import Model, Sha
from bot.core.section import Section, as_list

MAX_STEPS = 20
MAX_CONFIG_CHECKS = 20
LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
ACTIONS = ("goto", "click", "fill", "expect_visible", "expect_text")
MAX_PICTURE_BYTES = 3 * 2**20
MAX_PICTURES = 40
"""The most pictures in one proof."""
MAX_RUN_PICTURES = 120
"""The most in a run that has a proof for each task. Each costs a write to GitHub."""
MAX_WIDTH = 1280
MAX_HEIGHT = 2000
MAX_FRAMES = 64

Source = Literal["config", "task", "worker"]
PageStatus = Literal["passed", "failed", "not_captured"]


def local_address(value: str) -> str:
    value = value.strip()
    url = urlsplit(value if "://" in value else f"http://{value}")
    if url.scheme not in ("http", "https") or url.hostname not in LOOPBACK or url.port == 0:
        raise ValueError("Ralph starts the app itself, so the address must be like http://localhost:3000")
    return url.geturl()


def path_of(address: str) -> str:
    """The path of an address, with its query and fragment."""
    url = urlsplit(address)
    return url._replace(scheme="", netloc="", path=url.path or "/").geturl()


def _path_in_app(value: str) -> str:
    value = value.strip()
    if not value.startswith("/") and ":" in value.partition("/")[0].partition("?")[0]:
        value = path_of(local_address(value))
    if value.startswith("//") or "\\" in value or not value.isprintable():
        raise ValueError("a page must be a path in the app, such as /orders")
    return "/" + value.removeprefix("./").removeprefix("/")


Words = Annotated[str, Field(max_length=500, pattern=r"\S")]
PagePath = Annotated[str, Field(max_length=500), AfterValidator(_path_in_app)]
Selectors = Annotated[list[Words], Field(max_length=MAX_STEPS), BeforeValidator(as_list)]


class FlowStep(Section):
    """One of goto, click, fill, expect_visible and expect_text. Selectors are Playwright's."""

    goto: PagePath | None = None
    click: Words | None = None
    fill: Words | None = None
    value: str = Field("", max_length=2000, description="What `fill` types.")
    expect_visible: Words | None = None
    expect_text: Words | None = None
    within: Words | None = Field(None, description="Where `expect_text` looks, if not in the whole page.")

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(getattr(self, action) is not None for action in ACTIONS) != 1:
            raise ValueError(f"each step needs exactly one of {', '.join(ACTIONS)}")
        if (self.value and not self.fill) or (self.within and not self.expect_text):
            raise ValueError("'value' goes with 'fill', and 'within' with 'expect_text'")
        return self

    @property
    def words(self) -> str:
        """The step as a plain sentence, with code between backticks."""
        if self.goto:
            return f"Go to `{self.goto}`"
        if self.click:
            return f"Click `{self.click}`"
        if self.fill:
            return f"Fill `{self.fill}` with “{self.value}”"
        if self.expect_visible:
            return f"Expect `{self.expect_visible}` to be visible"
        return f"Expect the text “{self.expect_text}”" + (f" in `{self.within}`" if self.within else "")


Steps = Annotated[list[FlowStep], Field(max_length=MAX_STEPS), BeforeValidator(as_list)]


class BrowserCheck(Section):
    """Open `url`, take the `steps`, then see the `elements`."""

    name: str = Field("", max_length=100)
    url: PagePath = "/"
    lands_on: PagePath | None = Field(None, description="Where `url` is meant to redirect.")
    steps: Steps = []
    elements: Selectors = []

    @classmethod
    def from_shorthand(cls, value: object) -> object:
        if isinstance(value, list):
            return {"steps": value}
        return {"url": value} if isinstance(value, str) else value

    @property
    def script(self) -> list[FlowStep]:
        opening = [] if self.steps and self.steps[0].goto else [FlowStep(goto=self.url)]
        return [*opening, *self.steps, *(FlowStep(expect_visible=each) for each in self.elements)]

    @property
    def title(self) -> str:
        return self.name or self.script[0].goto or self.url

    @property
    def is_flow(self) -> bool:
        """Whether it does more than look at one page."""
        return any(step.goto or step.click or step.fill for step in self.script[1:])

    @property
    def expects_something(self) -> bool:
        return any(step.expect_visible or step.expect_text for step in self.script)


class BrowserSetup(Section):
    command: str | None = Field(None, description="Seeds data, before the dev server starts.")
    steps: Steps = Field(
        [], description="Log in, before the checks. `$NAME` stands for a variable of `env` or `secrets`."
    )

    @classmethod
    def from_shorthand(cls, value: object) -> object:
        if isinstance(value, list):
            return {"steps": value}
        return {"command": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _starts_on_a_page(self) -> Self:
        if self.steps and not self.steps[0].goto:
            raise ValueError("the first step must be a goto, such as 'goto: /login'")
        return self


class Browser(Section):
    enabled: bool | None = Field(
        None, description="Unset: check where one is asked for. True: always. False: never."
    )
    url: Annotated[str, AfterValidator(local_address)] | None = Field(
        None, description="Where the dev server listens. By default, detected."
    )
    dev_command: str | None = Field(None, description="In place of `commands.dev`.")
    headed: bool = False
    setup: BrowserSetup = BrowserSetup()
    checks: Annotated[list[BrowserCheck], Field(max_length=MAX_CONFIG_CHECKS), BeforeValidator(as_list)] = []
    start_timeout: PositiveFloat = Field(120, description="Seconds that the dev server may take to answer.")
    element_timeout: PositiveFloat = Field(5, description="Seconds that an element may take to appear.")

    @property
    def home(self) -> str:
        return path_of(self.url or "/")


class RequestedCheck(Model):
    """A browser check, and who asked for it."""

    check: BrowserCheck
    source: Source
    pictured: bool = True
    inherited: bool = False
    """Whether it is from an earlier run of the pull request, so that this request may outdate it."""


class Picture(Model):
    """A screenshot or an animation. It travels as a git blob, whose id is `sha`."""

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

    asked: RequestedCheck
    before: PageStatus
    after: PageStatus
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


class PublishedPictures(Model):
    """A run's pictures on GitHub: a commit with no parent, under refs/ralph/."""

    ref: str
    commit: Sha
    paths: dict[Sha, str]
    """Each picture's path in that commit, by the picture's id."""
