"""Points to pixels, quickly enough to draw a million on every frame."""

import numpy as np

from explorer.arrays import Bools, Floats, Ints, checked
from explorer.compiling import kernel


@kernel
def _bin(xy: Floats, affine: Floats, chosen: Bools, wanted: bool, owners: Ints) -> None:
    height, width = owners.shape
    x_scale, x_shift, y_scale, y_shift = affine[0], affine[1], affine[2], affine[3]
    everything = len(chosen) == 0
    for point in range(len(xy)):
        x, y = xy[point, 0] * x_scale + x_shift, xy[point, 1] * y_scale + y_shift
        if 0 <= x < width and 0 <= y < height and (everything or chosen[point] == wanted):
            owners[np.uint32(y), np.uint32(x)] = point


@kernel
def _stamp(owners: Ints, codes: Ints, colours: Ints, disc: Ints, image: Ints) -> None:
    """Blend a disc over each owned pixel. `image` has a border of the disc's radius."""
    for y in range(owners.shape[0]):
        for x in range(owners.shape[1]):
            if owners[y, x] < 0:
                continue
            colour = colours[codes[owners[y, x]]]
            red_blue, green = colour & 0xFF00FF, colour & 0xFF00
            for spot in range(len(disc)):
                down, across = np.uint32(y + disc[spot, 0]), np.uint32(x + disc[spot, 1])
                cover, old = disc[spot, 2], image[down, across]
                # Red and blue share one multiplication, eight bits apart.
                mixed = (red_blue * cover + (old & 0xFF00FF) * (256 - cover)) & 0xFF00FF00
                mixed |= (green * cover + (old & 0xFF00) * (256 - cover)) & 0xFF0000
                image[down, across] = 0xFF000000 | mixed >> 8


def bin_points(
    xy: Floats, affine: Floats, shape: tuple[int, int], chosen: Bools | None, wanted: bool
) -> Ints:
    """The last point on each pixel, or -1; with `chosen`, of the points where it is `wanted`."""
    owners = np.full(shape, -1, np.int32)
    chosen = np.zeros(0, bool) if chosen is None else checked(chosen, bool, (len(xy),))
    _bin(checked(xy, np.float32, (None, 2)), checked(affine, float, (4,)), chosen, wanted, owners)
    return owners


def stamp_points(
    image: Ints, owners: Ints, codes: Ints, colours: Ints, radius: float, opacity: float
) -> None:
    """Draw the owners on a 0xAARRGGBB image that has an even border of at least `radius`."""
    border = (image.shape[0] - owners.shape[0]) // 2
    inner = image.shape[0] - 2 * border, image.shape[1] - 2 * border
    owners = checked(owners, np.int32, inner, (-1, len(codes) - 1))
    codes = checked(codes, np.int32, (None,), (-1, len(colours) - 1))
    down, across = np.mgrid[: 2 * border + 1, : 2 * border + 1].reshape(2, -1)
    cover = np.clip(radius + 0.5 - np.hypot(down - border, across - border), 0, 1) * opacity * 256
    disc = np.column_stack([down, across, cover]).astype(np.int64)[cover > 12]
    _stamp(owners, codes, colours, disc, image)


def compile_raster() -> None:
    """Draw one point, so that the GUI thread never waits for the compiler."""
    owners = bin_points(np.zeros((1, 2), np.float32), np.zeros(4), (1, 1), None, True)
    image, colours = np.zeros((3, 3), np.uint32), np.zeros(1, np.uint32)
    stamp_points(image, owners, np.zeros(1, np.int32), colours, 1, 1)
