"""Small programs that start each command or run beside it. They import nothing of Ralph's."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
