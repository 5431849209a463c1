"""Gets results by test out of a command that the user wrote, wherever in it the runner hides.

The files in `probe/` run in the repository's own interpreters. They read `request.json` and write to `out/`.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

from bot.proof.cases import WHOLE_SUITE, Selection

SOURCE = Path(__file__).with_name("probe")
PRELOAD = "node_modules/preload.cjs"
SHIMMED = ("python", "python3", "pytest", "uv", "poetry", "node", "go", "cargo", "mvn")
MOST_NAMES = 300
"""More would not fit on a command line, so then whole files or the whole suite run."""


def install(folder: Path, root: str, only: Selection | None) -> None:
    """Fills a folder that the sandbox will mount. `root` is the repository's path in there."""
    shutil.copytree(SOURCE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "shim.sh").chmod(0o755)
    (folder / "out").mkdir()
    # Node's coverage reports leave out only what is in such a folder.
    (folder / "node_modules").mkdir()
    (folder / "preload.cjs").rename(folder / PRELOAD)
    for name in SHIMMED:
        (folder / "bin" / name).mkdir(parents=True)
        (folder / "bin" / name / name).symlink_to("../../shim.sh")
    request = {"root": root, "only": _request(only) if only else None, "whole_suite": WHOLE_SUITE}
    (folder / "request.json").write_text(json.dumps(request))
    if only and len({case.family for case in only}) <= MOST_NAMES:
        for program, names in _filters(only).items():
            (folder / f"only.{program}").write_text(names + "\n")


def wrap(command: str, folder: str) -> str:
    """The command with the probes in `folder` switched on."""
    quoted = shlex.quote(folder)
    shims = f'command -v $name >/dev/null && PATH={quoted}/bin/$name:"$PATH"'
    require = shlex.quote(f'--require "{folder}/{PRELOAD}"')
    preamble = (
        f'export PYTHONPATH={quoted}"${{PYTHONPATH:+:$PYTHONPATH}}" NODE_OPTIONS="$NODE_OPTIONS "{require}; '
        f"for name in {' '.join(SHIMMED)}; do {shims}; done; "
    )
    # No shim stands before an interpreter that is called by its path.
    return preamble + re.sub(r"\bPYTHONPATH=", lambda found: f"{found[0]}{quoted}:", command)


def _request(only: Selection) -> dict[str, list[str]]:
    titles = {case.id.rsplit("::", 1)[-1] for case in only}
    return {
        "ids": [case.id for case in only],
        "files": sorted({case.path for case in only if case.path}),
        "titles": [] if len(titles) > MOST_NAMES else sorted(titles),
    }


def _filters(only: Selection) -> dict[str, str]:
    groups = [case.family.partition("::")[0] for case in only]
    names = [re.findall(r"\w+", case.title.partition("/")[0]) or [""] for case in only]
    methods = {f"{group.rpartition('.')[2]}#{name[0]}*" for group, name in zip(groups, names, strict=True)}
    return {
        "go": f"^({'|'.join(sorted({name[0] for name in names}))})$",
        "cargo": " ".join(sorted({name[0] for name in names})),
        "mvn": ",".join(sorted(methods)),
    }
