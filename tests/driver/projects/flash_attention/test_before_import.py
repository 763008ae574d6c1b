"""Importing the installed wheel."""

import subprocess
import sys
from pathlib import Path

from driver.projects.flash_attention import before_import
from driver.stages import load_wheel


def test_an_images_flash_attention_cannot_stand_in_for_the_wheels(tmp_path):
    for name in ("image/torch.py", "image/flash_attn_3/__init__.py", "wheel/flash_attn_3/_C.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    script, code = (Path(one.__file__).read_text() for one in (load_wheel, before_import))
    command = [sys.executable, "-c", script, tmp_path / "wheel", code, "flash_attn_3._C"]
    output = subprocess.check_output(command, cwd=tmp_path / "image", text=True)
    assert output == f"loaded flash_attn_3._C from {tmp_path}/wheel/flash_attn_3/_C.py\n"
