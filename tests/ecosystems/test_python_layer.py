import subprocess
import sys

import pytest

from bot.ecosystems.python import layer


@pytest.mark.slow
def test_an_editable_install_beats_the_copy_that_the_machine_has(tmp_path):
    (tmp_path / "yaml.py").write_text("print('from the tree')")
    subprocess.run([sys.executable, layer.__file__, tmp_path / "layer"], check=True)
    packages = next((tmp_path / "layer").glob("lib/*/site-packages"))
    (packages / "yaml.pth").write_text(f"{tmp_path}\n")

    printed = subprocess.check_output([tmp_path / "layer/bin/python", "-Ic", "import yaml"], text=True)

    assert printed == "from the tree\n"
