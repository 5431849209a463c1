"""Small programs that start each command. They import nothing of Ralph's."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
