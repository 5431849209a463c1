"""Usage: python3 layer.py FOLDER

Makes a writable virtual environment on top of the Python that runs this, whose own folders are read-only.
What is installed there stays usable, and `pip install` works. `python -m venv` takes seconds, and can't stack
on another virtual environment. With RALPH_PYTHON_PACKAGES=none, only pip stays.
"""

import os
import site
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

PIP = """#!/bin/sh
"{python}" -c 'import pip' 2>/dev/null || "{python}" -m ensurepip --altinstall >/dev/null
exec "{python}" -m pip "$@"
"""


def write_program(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    path.chmod(0o755)


def main(folder: Path) -> None:
    version = f"python{sys.version_info[0]}.{sys.version_info[1]}"
    programs, packages = folder / "bin", folder / "lib" / version / "site-packages"
    programs.mkdir(parents=True)
    packages.mkdir(parents=True)
    (folder / "lib64").symlink_to("lib")
    base = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    (folder / "pyvenv.cfg").write_text(f"home = {base.parent}\ninclude-system-site-packages = false\n")
    for name in ("python", "python3", version):
        (programs / name).symlink_to(base)
    python = programs / "python"
    for name in ("pip", "pip3"):
        write_program(programs / name, PIP.format(python=python).encode())
    if os.environ.get("RALPH_PYTHON_PACKAGES") != "none":
        inherit(packages, python)
    elif pip := find_spec("pip"):
        (packages / "pip").symlink_to(Path(str(pip.origin)).parent)


def inherit(packages: Path, python: Path) -> None:
    """Makes this Python's packages and scripts usable in the layer."""
    # Plain lines don't run those folders' .pth files, so an editable install of the checkout stays out.
    # Such files are read in the order of their names. This one is last, so the tree beats an installed copy.
    (packages / "~inherited.pth").write_text("".join(f"{path}\n" for path in site.getsitepackages()))
    if sys.prefix == "/usr":
        scripts = [*Path("/usr/local/bin").glob("*"), *Path("/usr/bin").glob("py*test*")]
    else:
        scripts = list(Path(sysconfig.get_path("scripts")).glob("*"))
    for script in scripts:
        if script.is_file() and not script.is_symlink() and os.access(script, os.R_OK):
            adopt(script, python.with_name(script.name), python)


def adopt(script: Path, copy: Path, python: Path) -> None:
    """Copies a script such as `pytest` so that it starts the layer's interpreter, and not its own."""
    with script.open("rb") as file:
        first = file.readline(512)
        if not first.startswith(b"#!") or copy.exists():
            return
        rest = file.read()
    if b"python" in first or rest.startswith(b"'''exec'"):
        # Through the shell, because the path may be too long for a #! line or have a space in it.
        body = rest.split(b"\n", 2)[2] if rest.startswith(b"'''exec'") else rest
        write_program(copy, f"#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''\n".encode() + body)


if __name__ == "__main__" and not Path(sys.argv[1]).exists():
    main(Path(sys.argv[1]))
