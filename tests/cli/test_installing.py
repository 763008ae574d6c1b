"""What is installed beside the binary, tried in the real shells and in man."""

import os
import shutil
import subprocess

import pytest
from support.engines import wait_until

pytestmark = pytest.mark.slow

LINES = {
    "fawheel doc": "doctor",
    "fawheel cache aud": "audit",
    "fawheel cache prune --cache-l": "--cache-limit",
    "fawheel plan --format git": "github",
    "fawheel plan --matrix lone": "lonely.json",
    "fawheel completion zs": "zsh",
}


@pytest.fixture
def home(fawheel):
    (fawheel.cwd / "lonely.json").touch()
    for shell, name in (("bash", "fawheel.bash"), ("zsh", "_fawheel"), ("fish", "fawheel.fish")):
        (fawheel.home / name).write_text(fawheel("completion", shell, code=0).stdout)
    return fawheel.home


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        ("bash --norc", "source ~/fawheel.bash"),
        ("zsh -f", "fpath=(~ $fpath); autoload compinit; compinit -u"),
        ("fish --no-config", "set fish_autosuggestion_enabled 0; source ~/fawheel.fish"),
    ],
)
def test_tab_completes(fawheel, home, shell, setup):
    if not shutil.which(shell.split()[0]):
        pytest.skip(f"needs {shell}")
    env = {"PATH": f"{fawheel.path.parent}:{os.environ['PATH']}", "HOME": home, "LC_ALL": "C.UTF-8"}

    def tmux(*arguments):
        command = ["tmux", "-S", home / "tmux", *arguments]
        return subprocess.check_output(command, env=env, cwd=fawheel.cwd, text=True)

    tmux("new-session", "-d", "-x", "250", shell)
    try:
        tmux("send-keys", f"{setup}; echo RE''ADY", "Enter")
        wait_until(lambda: "READY" in tmux("capture-pane", "-p"), "the shell is ready")
        for line, word in LINES.items():
            tmux("send-keys", "C-u", line, "Tab")
            whole = f"{line.rpartition(' ')[0]} {word}"
            wait_until(
                lambda whole=whole: whole in tmux("capture-pane", "-p"), f"it shows {whole}", 20
            )
    finally:
        tmux("kill-server")


def test_the_man_page_is_sound_and_has_every_option(fawheel):
    if not shutil.which("groff"):
        pytest.skip("needs groff")
    page = fawheel("man", code=0).stdout
    shown = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=page, capture_output=True, text=True
    )
    assert shown.stderr == ""
    options = {
        word
        for word in fawheel("completion", "bash").stdout.replace("'", " ").split()
        if word.startswith("--") and word[-1].isalpha()
    }
    assert len(options) > 50
    assert options <= set(shown.stdout.split())
