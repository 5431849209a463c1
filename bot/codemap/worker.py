"""Reads outlines in a process of its own: a pickled list of (suffix, content) in, their outlines out."""

import pickle
import sys

from bot.codemap.languages import read_outline

if __name__ == "__main__":
    sources = pickle.load(sys.stdin.buffer)
    pickle.dump([read_outline(suffix, content) for suffix, content in sources], sys.stdout.buffer)
