"""Turns the driver's pictures into those that people see: cropped, with what changed marked, or as a GIF."""

import json
import sys
import warnings
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from PIL import Image, ImageChops, ImageDraw, ImageFont

from .records import RESULT_FILE, Box, Compared, Drawn

MOST_PIXELS = 1280 * 8000
WINDOW = 1400
"""The most of a long page that a picture shows."""
SHORTEST = 320
NOISE = 12
"""Of 255. A smaller difference is anti-aliasing."""
CELL = 8
GAP_CELLS = 5
MARGIN = 9
MARK = "#e5007a"
FILM_WIDTH = 800
CAPTION_HEIGHT = 40
FRAME_MS, LAST_FRAME_MS = 1100, 2800


def load(path: str) -> Image.Image:
    with Image.open(path, formats=["PNG"]) as image:
        return image.convert("RGB")


def changed_regions(before: Image.Image, after: Image.Image) -> list[Box]:
    """In `after`. What has only been pushed up or down, by something new above it, is not a change."""
    difference = _difference(before, after)
    if not (whole := difference.getbbox()):
        return []
    top, bottom = whole[1], _start_of_shared_end(before, after, whole[1])
    cells = difference.crop((0, top, difference.width, max(bottom, top + 1))).reduce(CELL)
    rows = [row for row in range(cells.height) if cells.crop((0, row, cells.width, row + 1)).getbbox()]
    regions: list[list[int]] = []
    for row in rows:
        if regions and row - regions[-1][1] <= GAP_CELLS:
            regions[-1][1] = row + 1
        else:
            regions.append([row, row + 1])
    boxes: list[Box] = []
    for first, last in regions:
        upper = top + first * CELL
        band = difference.crop((0, upper, difference.width, min(top + last * CELL, max(bottom, top + 1))))
        if box := band.getbbox():
            boxes.append((box[0], upper + box[1], box[2], upper + box[3]))
    return boxes or [whole]


def _difference(before: Image.Image, after: Image.Image) -> Image.Image:
    size = (max(before.width, after.width), max(before.height, after.height))
    red, green, blue = ImageChops.difference(_padded(before, size), _padded(after, size)).split()
    largest = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return largest.point(lambda level: 255 * (level > NOISE))


def _padded(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    canvas = Image.new("RGB", size, image.getpixel((0, image.height - 1)))
    canvas.paste(image)
    return canvas


def _rows(image: Image.Image) -> list[int]:
    data, stride = image.tobytes(), image.width * 3
    return [hash(data[start : start + stride]) for start in range(0, len(data), stride)]


def _content_height(rows: list[int]) -> int:
    """Without the empty space at the end."""
    return len(rows) - len(list(next(groupby(reversed(rows)))[1]))


def _start_of_shared_end(before: Image.Image, after: Image.Image, top: int) -> int:
    old, new = _rows(before), _rows(after)
    old_end, new_end = _content_height(old), _content_height(new)
    if old_end == new_end or not (old_end and new_end) or old[old_end - 1] != new[new_end - 1]:
        return max(before.height, after.height)
    while min(old_end, new_end) > top and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    return max(old_end, new_end)


def _marked(image: Image.Image, regions: list[Box]) -> Image.Image:
    pen = ImageDraw.Draw(image)
    for left, top, right, bottom in regions:
        start = max(0, min(left, image.width) - MARGIN), max(0, min(top, image.height) - MARGIN)
        end = min(image.width - 1, max(0, right) + MARGIN), min(image.height - 1, max(0, bottom) + MARGIN)
        pen.rounded_rectangle([start, end], radius=6, outline=MARK, width=3)
    return image


class DrawnFile:
    def __init__(self, out: Path, most_bytes: int) -> None:
        self._out = out
        self._most_bytes = most_bytes
        self._count = 0

    def compare(self, before_file: str | None, after_file: str | None, mark: bool) -> Compared:
        before, after = (load(file) if file else None for file in (before_file, after_file))
        regions = changed_regions(before, after) if before and after else []
        changed = bool(regions) or not (before and after)
        images = [image for image in (before, after) if image]
        height = max(SHORTEST, *(_content_height(_rows(image)) + 8 * MARGIN for image in images))
        height = min(height, max(image.height for image in images))
        top = int(max(0, min(regions[0][1] - WINDOW // 4, height - WINDOW))) if regions and mark else 0

        def still(image: Image.Image | None, marks: list[Box]) -> Drawn | None:
            if image is None:
                return None
            shown = _marked(_padded(image, (image.width, height)), marks)
            return self._save([shown.crop((0, top, image.width, min(height, top + WINDOW)))], "png")

        return Compared(still(before if changed else None, []), still(after, regions * mark), changed)

    def film(self, frames: list[dict[str, Any]]) -> Drawn | None:
        font = ImageFont.load_default(18)
        images = [_marked(load(each["file"]), [each["target"]] if each["target"] else []) for each in frames]
        height = max(SHORTEST, *(_content_height(_rows(image)) + 8 * MARGIN for image in images))
        shown = []
        for image, frame in zip(images, frames, strict=True):
            view = image.crop((0, 0, image.width, min(height, image.height)))
            view.thumbnail((FILM_WIDTH, FILM_WIDTH), Image.Resampling.LANCZOS)
            canvas = Image.new("RGB", (view.width, view.height + CAPTION_HEIGHT), "#1f2328")
            canvas.paste(view, (0, CAPTION_HEIGHT))
            ImageDraw.Draw(canvas).text((14, CAPTION_HEIGHT / 2), frame["caption"], "white", font, "lm")
            shown.append(_reduced(canvas))
        pauses = [*[FRAME_MS] * (len(shown) - 1), LAST_FRAME_MS]
        return self._save(shown, "gif", save_all=True, append_images=shown[1:], duration=pauses, loop=0)

    def _save(self, images: list[Image.Image], kind: str, **options: Any) -> Drawn | None:
        self._count += 1
        file = self._out / f"{self._count}.{kind}"
        images[0].save(file, **options)
        if kind == "png" and file.stat().st_size > self._most_bytes // 3:
            _reduced(images[0]).save(file)
        return Drawn(file.name, images[0].width) if file.stat().st_size <= self._most_bytes else None


def _reduced(image: Image.Image) -> Image.Image:
    return image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def main() -> None:
    Image.MAX_IMAGE_PIXELS = MOST_PIXELS
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    job = json.load(sys.stdin)
    output = DrawnFile(Path(job["out"]), job["most_bytes"])
    drawn = []
    for page in job["pages"]:
        film = output.film(page["frames"]) if page["frames"] else None
        views = {device: asdict(output.compare(**view)) for device, view in page["views"].items()}
        drawn.append({"views": views, "film": film and asdict(film)})
    Path(job["out"], RESULT_FILE).write_text(json.dumps(drawn))
