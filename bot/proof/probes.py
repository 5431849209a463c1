"""Gets results by test out of a command that the user wrote, wherever in it the runner hides.

Each ecosystem's probe runs in the repository's own interpreter. It reads `request.json` and writes to `out/`.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

from bot.ecosystems import ECOSYSTEMS, PROBE
from bot.ecosystems.cases import WHOLE_SUITE, Selection

MOST_NAMES = 300
"""The most tests to pick by name. More would not fit on a command line, so whole files or all tests run."""
_MARKS = 'export RALPH_MARKS="$ralph_probe/marks"\n'
_COMMAND_START = r"""(?:^|[;&|(\n])[ \t]*(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"';&|])*[ \t]+)*"""


def install(folder: Path, root: str, only: Selection | None, *, has_marks: bool = False) -> None:
    """Fills a folder that the sandbox will mount. `root` is the repository's path in there."""
    (folder / "out").mkdir()
    (folder / "marks").mkdir()
    for name, source in PROBE.files.items():
        if source.is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source, folder / name, dirs_exist_ok=True, ignore=ignore)
        else:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(source, folder / name)
    shutil.copy(Path(__file__).with_name("shim.sh"), folder)
    (folder / "shim.sh").chmod(0o755)
    (folder / "exports.sh").write_text("".join(PROBE.exports) + (_MARKS if has_marks else ""))
    request = {
        "root": root,
        "only": _request(only) if only else None,
        "whole_suite": WHOLE_SUITE,
        "has_marks": has_marks,
    }
    (folder / "request.json").write_text(json.dumps(request))
    for ecosystem in ECOSYSTEMS:
        picked = only and _can_be_named(only) and ecosystem.test_filter(only)
        for name, code in ecosystem.probe.shims.items():
            (folder / "bin" / name).mkdir(parents=True)
            (folder / "bin" / name / name).symlink_to("../../shim.sh")
            (folder / f"{name}.sh").write_text(code)
            if picked:
                (folder / f"only.{name}").write_text(f"{picked}\n")


def wrap(command: str, folder: str) -> str:
    """The command with the probes in `folder` switched on."""
    for ecosystem in ECOSYSTEMS:
        command = ecosystem.with_probe(command, folder)
    for script, name in PROBE.wrappers.items():
        through_shim = shlex.quote(f"{folder}/bin/{name}/{name}").replace("\\", "\\\\")
        called = rf"({_COMMAND_START})([\w./-]*/{script})(?![^\s;&|)])"
        command = re.sub(called, rf"\1RALPH_WRAPPER=\2 {through_shim}", command)
    shim = "command -v $ralph_name >/dev/null && PATH=$ralph_probe/bin/$ralph_name:$PATH"
    return (
        f'ralph_probe={shlex.quote(folder)}; . "$ralph_probe/exports.sh"; '
        f"for ralph_name in {' '.join(PROBE.shims)}; do {shim}; done; {command}"
    )


def _can_be_named(only: Selection) -> bool:
    """False if there are too many tests for that, or whole files whose tests are not known."""
    has_files = any(case.status == "unlisted" for case in only)
    return not has_files and len({case.family for case in only}) <= MOST_NAMES


def _request(only: Selection) -> dict[str, list[str]]:
    titles = {case.id.rsplit("::", 1)[-1] for case in only}
    return {
        "ids": [case.id for case in only],
        "files": sorted({case.path for case in only if case.path}),
        "titles": sorted(titles) if len(titles) <= MOST_NAMES and _can_be_named(only) else [],
    }
