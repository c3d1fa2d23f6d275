"""The program on a real X server, where popups grab the pointer and the keyboard."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MISSING = [tool for tool in ("Xvfb", "openbox", "xdotool") if not shutil.which(tool)]


@contextmanager
def announced(command, **options):
    """Run a server for the while, and give the line that it prints when it is ready."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@pytest.mark.skipif(bool(MISSING) and "REQUIRE_X" not in os.environ, reason=f"needs {MISSING}")
def test_everything_that_opens_can_be_closed(tmp_path):
    screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with announced(screen) as number:
        env = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"}
        env |= {"DISPLAY": f":{int(number)}", "QT_QPA_PLATFORM": "xcb", "PYTHONPATH": str(ROOT)}
        env |= dict.fromkeys(("CLUSTER_EXPLORER_STATE", "XDG_CONFIG_HOME"), str(tmp_path))
        with announced(["openbox", "--sm-disable", "--startup", "echo ready"], env=env):
            user = [sys.executable, Path(__file__).with_name("curious_user.py")]
            walk = subprocess.run(user, env=env, capture_output=True, text=True, timeout=1800)
    print(walk.stdout, walk.stderr)
    assert walk.returncode == 0 and walk.stdout.endswith("quitting\n")
    assert not (tmp_path / "explorer.log").exists(), (tmp_path / "explorer.log").read_text()
