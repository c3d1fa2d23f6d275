import numpy as np
import pytest

from explorer.analysis.naming import renamed, with_names
from explorer.analysis.settings import Subset
from tests.made import labelled, table_of


@pytest.fixture
def table(tmp_path):
    return table_of(tmp_path / "rows.csv", {"x": np.arange(30) ** 1.5})


def titles(result, names):
    named = with_names(result, names)
    return [named.given_name(cluster) for cluster in range(named.cluster_count)]


def test_naming_a_part_keeps_the_name_of_the_whole(table):
    outer = labelled(table, [0] * 20 + [1] * 10)
    inner = labelled(table, [0] * 13 + [1] * 7, within=Subset("Cluster 1", np.arange(20)))
    names = renamed(renamed((), outer, 0, "Regulars"), inner, 0, "Young regulars")
    assert titles(outer, names) == ["Regulars", ""]
    assert titles(inner, names) == ["Young regulars", ""]


def test_a_new_name_replaces_that_of_nearly_the_same_rows(table):
    before, after = (labelled(table, [0] * size + [1] * (30 - size)) for size in (20, 21))
    names = renamed(renamed((), before, 0, "Old"), after, 0, "New")
    assert titles(before, names) == titles(after, names) == ["New", ""]


def test_clearing_a_name_leaves_none_on_the_cluster(table):
    whole, part = (labelled(table, [0] * size + [1] * (30 - size)) for size in (24, 16))
    names = renamed(renamed((), whole, 0, "Whole"), part, 0, "Part")
    assert titles(part, renamed(names, part, 0, "")) == ["", ""]
