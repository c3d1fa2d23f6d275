"""Set up a private environment beside this file, then use it.

python start.py [ARGUMENTS]       the window, or `run FILE ...`
python start.py test [ARGUMENTS]  the tests
python start.py lint              Ruff, mypy and import-linter
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# What Qt's wheel leaves to the system, and fonts for Latin and Japanese text.
DEBIAN_PACKAGES = (
    *("libegl1", "libgl1", "libglib2.0-0", "libdbus-1-3", "libfontconfig1", "libxkbcommon-x11-0"),
    *("libxcb-cursor0", "libxcb-icccm4", "libxcb-keysyms1", "libxcb-shape0"),
    *("fonts-dejavu-core", "fonts-ipafont-gothic"),
)
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def missing_system_packages() -> list[str]:
    if not shutil.which("apt-get"):
        return []
    wanted = [*DEBIAN_PACKAGES, *["python3-venv"] * (sys.base_prefix == "/usr")]
    listing = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"]
    lines = subprocess.check_output(listing, text=True).splitlines()
    # Newer releases add t64 to some libraries' names.
    present = {line.removesuffix("t64") for line in lines}
    return [package for package in wanted if f"installed {package}" not in present]


def install_system_packages() -> None:
    if missing := missing_system_packages():
        print("Installing system packages:", *missing, flush=True)
        apt = [*["sudo"] * (os.geteuid() != 0), "apt-get", "-qq"]
        try:
            subprocess.call([*apt, "update"])
            subprocess.check_call([*apt, "install", "-y", "--no-install-recommends", *missing])
        except (OSError, subprocess.CalledProcessError):
            print("They could not be installed. Trying without them.", flush=True)


def set_up(extra: str) -> None:
    """Install the project with an extra, unless this pyproject.toml is installed already."""
    stamp, wanted = ENVIRONMENT / f"installed-{extra}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    install_system_packages()
    print(f"Setting up {ENVIRONMENT}. This takes a minute, once.", flush=True)
    subprocess.check_call([sys.executable, "-m", "venv", ENVIRONMENT])
    target = f".[{extra}]" if extra else "."
    subprocess.check_call([PROGRAMS / "python", "-m", "pip", "install", "-qe", target], cwd=ROOT)
    stamp.write_bytes(wanted)


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Cluster Explorer needs Python 3.11 or later.")
    if words[:1] == ["test"]:
        set_up("test")
        return subprocess.call([PROGRAMS / "python", "-m", "pytest", *words[1:]], cwd=ROOT)
    if words == ["lint"]:
        set_up("lint")
        return max(subprocess.call([PROGRAMS / tool, *rest], cwd=ROOT) for tool, *rest in LINTERS)
    set_up("")
    return subprocess.call([PROGRAMS / "python", "-m", "explorer", *words])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"Setting up failed: {error}")
