"""Softens the wait for Numba, which compiles each loop the first time that it is ever used."""

from contextlib import closing, suppress

from numba.core import event

from explorer.analysis.explain.profiles import profiles
from explorer.analysis.pipeline import analyse
from explorer.analysis.settings import Settings
from explorer.data.read.files import read_table
from explorer.gui.places import sample_path
from explorer.gui.plots.raster import compile_raster
from explorer.isolated import ChildLost, Isolated
from explorer.language import N_
from explorer.parallel import THREADS

_HELPER = Isolated("explorer.analysis.precompile", N_("Compiling"))


class _CompileWatch(event.Listener):
    depth = 0
    ever = False

    def on_start(self, _event: object) -> None:
        self.depth += 1
        self.ever = True

    def on_end(self, _event: object) -> None:
        self.depth -= 1


_watch = _CompileWatch()
event.register("numba:compile", _watch)


def compiling() -> bool:
    return _watch.depth > 0


def share_compiling() -> None:
    """If the cache is cold, put a second core to work: Numba compiles on one thread alone."""
    compile_raster()
    if _watch.ever and THREADS > 1:
        _watch.ever = False
        with closing(_HELPER), suppress(ChildLost):
            _HELPER.call("label_some_rows")


def warm_up() -> None:
    """Cluster samples unseen, while the user is still choosing a file."""
    compile_raster()
    for title in ("Five blobs", "Customers"):
        profiles(analyse(read_table(sample_path(title)), Settings()))
