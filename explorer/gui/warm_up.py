"""Clusters the samples unseen, so that the compiled code is ready before it is wanted."""

from explorer.analysis.pipeline import analyse
from explorer.analysis.profiles import profiles
from explorer.analysis.settings import Settings
from explorer.data.read import read_table
from explorer.gui.places import sample_path
from explorer.gui.plots.raster import compile_raster


def warm_up(samples: tuple[str, ...] = ("Five blobs", "Customers")) -> None:
    compile_raster()
    for title in samples:
        profiles(analyse(read_table(sample_path(title)), Settings()))
