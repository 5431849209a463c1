"""tox gives its commands an environment of its own. This puts the probe back into it."""

from __future__ import annotations

import os
import subprocess
from typing import Any

from . import FOLDER


def attach(tox_module: Any) -> None:
    popen: Any = subprocess.Popen
    start = popen.__init__

    def start_with_probe(*arguments: Any, **options: Any) -> None:
        if (env := options.get("env")) is not None:
            others = [
                path for path in env.get("PYTHONPATH", "").split(os.pathsep) if path not in ("", str(FOLDER))
            ]
            options["env"] = {**env, "PYTHONPATH": os.pathsep.join([str(FOLDER), *others])}
        start(*arguments, **options)

    popen.__init__ = start_with_probe
