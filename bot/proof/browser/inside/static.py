"""Usage: static.py FOLDER

Serves a site that has no dev server on $PORT, as GitHub Pages would.
"""

import os
import sys
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class StaticHandler(SimpleHTTPRequestHandler):
    def translate_path(self, path: str) -> str:
        file = super().translate_path(path)
        return f"{file}.html" if Path(f"{file}.html").is_file() else file

    def list_directory(self, path: str | os.PathLike[str]) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)


class StaticServer(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    StaticServer(
        ("127.0.0.1", int(os.environ["PORT"])), partial(StaticHandler, directory=sys.argv[1])
    ).serve_forever()
