"""Makes the pictures of a proof, and keeps them in the repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from bot.core.browser import MAX_PICTURE_BYTES, MAX_PICTURES, Page, PageView, Picture
from bot.core.changes import Entry
from bot.core.masking import Mask
from bot.core.plan import slug
from bot.proof.browser.capture import Capture, Capturer, key_of
from bot.proof.browser.inside.records import DEVICES, Drawn, Sheet, Visit
from bot.proof.browser.runtime import BrowserRuntime
from bot.workspace import Folder, Repository

LONGEST_CAPTION = 85


@dataclass(frozen=True)
class CapturedPage:
    """A check, with the captures that hold its two visits."""

    page: Page
    before: Capture | None
    after: Capture

    def visit(self, capture: Capture | None) -> Visit | None:
        return capture.visits.get(key_of(self.page.asked)) if capture else None

    def still(self, capture: Capture | None, device: str) -> str | None:
        visit = self.visit(capture)
        return str(capture.folder / visit.stills[device]) if capture and visit and visit.stills else None


async def illustrate(
    capturer: Capturer,
    kit: BrowserRuntime,
    repository: Repository,
    mask: Mask,
    captured: Sequence[CapturedPage],
) -> list[Page]:
    """Past the limit, pages that changed keep their pictures first."""
    jobs = [{"views": _views(each), "frames": _frames(each, mask)} for each in captured]
    if not any(job["views"] for job in jobs):
        return [each.page for each in captured]
    folders = {capture.folder for each in captured for capture in (each.before, each.after) if capture}
    out = capturer.new_folder()
    result = await capturer.run(
        kit, "drawing", {"pages": jobs, "most_bytes": MAX_PICTURE_BYTES}, out, [*folders]
    )

    async def kept(drawn: Drawn | None, name: str) -> Picture | None:
        if drawn is None or (content := Folder(out).read(drawn.file, MAX_PICTURE_BYTES)) is None:
            return None
        return Picture(name=name, sha=(await repository.store(name, content)).sha, width=drawn.width)

    pages = []
    sheets = TypeAdapter(list[Sheet]).validate_json(result)
    for number, (captured_page, sheet) in enumerate(zip(captured, sheets, strict=True), 1):
        title = mask(captured_page.page.asked.check.title)
        stem = f"{number}-{slug(title) if title.strip('/') else 'home'}"
        views = [
            PageView(
                device=device,
                before=await kept(view.before, f"{stem}-{device}-before.png"),
                after=await kept(view.after, f"{stem}-{device}-after.png"),
                changed=view.changed,
            )
            for device, view in sheet.views.items()
        ]
        pages.append(captured_page.page.but(views=views, film=await kept(sheet.film, f"{stem}.gif")))
    return _within_limit(pages)


def _views(captured_page: CapturedPage) -> dict[str, dict[str, Any]]:
    before = captured_page.visit(captured_page.before)
    views = {
        device: {
            "before_file": captured_page.still(captured_page.before, device),
            "after_file": captured_page.still(captured_page.after, device),
            # Beside an error page, everything is new.
            "mark": before is not None and before.trouble != "http",
        }
        for device in DEVICES
    }
    return {device: view for device, view in views.items() if view["before_file"] or view["after_file"]}


def _frames(captured_page: CapturedPage, mask: Mask) -> list[dict[str, Any]]:
    visit, script = captured_page.visit(captured_page.after), captured_page.page.asked.check.script
    if visit is None or captured_page.page.after != "passed":
        return []
    captions = [
        f"{number}/{len(script)}   {' '.join(mask(step.words).replace('`', '').split())}"
        for number, step in enumerate(script, 1)
    ]
    return [
        {
            "file": str(captured_page.after.folder / frame.file),
            "caption": captions[frame.step][:LONGEST_CAPTION],
            "target": frame.target,
        }
        for frame in visit.frames
    ]


def _within_limit(pages: list[Page]) -> list[Page]:
    room = MAX_PICTURES
    for index, page in sorted(
        enumerate(pages), key=lambda pair: (not pair[1].is_evidence, pair[1].is_unchanged)
    ):
        room -= len(page.pictures)
        if room < 0:
            pages[index] = page.but(
                film=None, views=[view.but(before=None, after=None) for view in page.views]
            )
    return pages


async def commit_of(repository: Repository, base: str, pages: Sequence[Page]) -> str | None:
    pictures = [picture for page in pages for picture in page.pictures]
    entries = [Entry(path=f"ralph-pictures-{each.sha}", sha=each.sha) for each in pictures]
    return await repository.overlay(base, entries, "Pictures") if entries else None


async def export(repository: Repository, pictures: Sequence[Picture], folder: Path) -> list[Path]:
    """Two tasks' pictures can have one name. The later gets its id in front."""
    contents = {sha: content async for sha, content in repository.blobs({each.sha for each in pictures})}
    files: dict[Path, bytes] = {}
    for picture in pictures:
        file = folder / picture.name
        files[folder / f"{picture.sha[:8]}-{picture.name}" if file in files else file] = contents[picture.sha]
    for file, content in files.items():
        folder.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return list(files)
