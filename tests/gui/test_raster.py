"""The scatter's kernels take any layout, and refuse what would make them read out of bounds."""

import numpy as np
import pytest

from explorer.gui.plots.raster import bin_points, stamp_points

AFFINE, XY = np.array([1, 0, 1, 0]), np.array([[0, 1], [2, 0], [1, 1]], np.float32)


def test_points_fall_on_their_pixels_in_any_layout():
    for xy in XY, np.asfortranarray(XY, float), np.repeat(XY, 2, axis=0)[::2]:
        assert bin_points(xy, AFFINE, (2, 3), None, True).tolist() == [[-1, -1, 1], [0, 2, -1]]


def test_a_selection_of_other_points_is_refused():
    with pytest.raises(ValueError, match="shape"):
        bin_points(XY, AFFINE, (2, 3), np.ones(2, bool), True)


@pytest.mark.parametrize(("codes", "width"), [([0, 0], 5), ([0, 0, 2], 5), ([0, 0, 0], 4)])
def test_colours_or_an_image_that_do_not_fit_are_refused(codes, width):
    owners, image = bin_points(XY, AFFINE, (2, 3), None, True), np.zeros((4, width), np.uint32)
    with pytest.raises(ValueError):
        stamp_points(image, owners, np.array(codes), np.ones(2, np.uint32), 1, 1)
    assert not image.any()
