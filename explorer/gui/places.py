"""Where the window finds its resources and keeps its own files."""

import os
from pathlib import Path

from platformdirs import user_state_path

from explorer.language import N_

_PACKAGE = Path(__file__).resolve().parent.parent
# Inside the package once installed, and beside it in a checkout.
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"

SAMPLES = {
    N_("Five blobs"): ("blobs.csv", N_("Plain points: a first look at the width s")),
    N_("Customers"): ("customers.csv", N_("Mixed columns, units and missing cells")),
    N_("店舗の売上"): ("shops.csv", N_("Japanese names, as Excel saves them")),
    N_("Short reviews"): ("reviews.csv", N_("A text column, clustered by its words")),
}


def sample_path(title: str) -> Path:
    return RESOURCES / "samples" / SAMPLES[title][0]


def state_folder() -> Path:
    """Holds the log, the list of recent files and unsaved work."""
    chosen = os.environ.get("CLUSTER_EXPLORER_STATE")
    return Path(chosen) if chosen else user_state_path("cluster-explorer", appauthor=False)


def log_path() -> Path:
    return state_folder() / "explorer.log"
