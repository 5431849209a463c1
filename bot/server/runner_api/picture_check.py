"""What a runner sends as a picture goes into the repository and the dashboard, so it must be one."""

import struct
from typing import IO

from PIL import Image, ImageSequence

from bot.core.pictures import MAX_FRAMES, MAX_HEIGHT, MAX_WIDTH


def fault_in_picture(file: IO[bytes]) -> str | None:
    """Why the file is no acceptable picture, if so. A frame's size is checked before it is decoded."""
    file.seek(0)
    try:
        image = Image.open(file, formats=["PNG", "GIF"])
        for number, frame in enumerate(ImageSequence.Iterator(image), 1):
            if frame.width > MAX_WIDTH or frame.height > MAX_HEIGHT or number > MAX_FRAMES:
                return f"A picture may have {MAX_WIDTH} by {MAX_HEIGHT} pixels and {MAX_FRAMES} frames."
            frame.load()
    except (OSError, ValueError, SyntaxError, IndexError, struct.error, Image.DecompressionBombError):
        return "This is not a whole PNG or GIF of a fit size."
    return None
