import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.groups import by_falling_size, central_rows, cluster_sizes


@given(st.lists(st.tuples(st.integers(-1, 5), st.integers(-3, 3)), min_size=1))
def test_clusters_are_numbered_by_size_and_stood_for_by_their_first_closest_row(rows):
    old, closeness = map(list, zip(*rows, strict=True))
    expected = sorted(set(old) - {-1}, key=lambda label: (-old.count(label), label))
    order, numbers = by_falling_size(cluster_sizes(np.array(old), 6))
    assert order.tolist() == expected
    labels = numbers[old]
    assert labels.tolist() == [-1 if label < 0 else expected.index(label) for label in old]
    members = [[row for row, label in enumerate(old) if label == own] for own in expected]
    found = central_rows(labels, np.array(closeness, float), len(order))
    assert found.tolist() == [max(rows, key=closeness.__getitem__) for rows in members]
