"""Generated tables with known clusters, for judging the choice of s.

The rule was tuned on `TUNING`. `HELD_OUT` has other shapes, and only judges it.
"""

import numpy as np


def scatter(rng, shapes, separation):
    """Turn each shape at random and set it down where it is `separation` from the nearest.

    Separation is the distance between two centres over the sum of the spreads along that line.
    """
    columns = shapes[0].shape[1]
    placed, centres = [], []
    for shape in shapes:
        shape = (shape - shape.mean(axis=0)) @ np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        centre, heading = np.zeros(columns), rng.normal(size=columns)
        if centres:
            centre = centres[rng.integers(len(centres))] + 1e-3 * heading
        while any(
            np.linalg.norm(line := centre - other) ** 2
            < separation * ((shape @ line).std() + (rows @ line).std())
            for other, rows in zip(centres, placed, strict=True)
        ):
            centre = centre + 0.2 * heading / np.linalg.norm(heading)
        placed.append(shape)
        centres.append(centre)
    table = np.vstack([rows + centre for rows, centre in zip(placed, centres, strict=True)])
    return table, np.repeat(np.arange(len(shapes)), [len(shape) for shape in shapes])


def _family(draw, separation, columns=(2, 2, 3), sizes=(40, 250), counts=(2, 9)):
    def generate(rng):
        width = rng.choice(columns)
        rows = np.exp(rng.uniform(*np.log(sizes), rng.integers(*counts))).astype(int)
        return scatter(rng, [draw(rng, (n, width)) for n in rows], rng.uniform(*separation))

    return generate


def _round(rng, size):
    return rng.normal(size=size)


def _any_spread(rng, size):
    return rng.normal(size=size) * np.exp(rng.uniform(-1, 1))


def _stretched(rng, size):
    return rng.normal(size=size) * np.r_[rng.uniform(2, 6), np.ones(size[1] - 1)]


def _ellipsoid(rng, size):
    return rng.normal(size=size) * np.exp(rng.uniform(-0.7, 0.7, size[1]))


def _box(rng, size):
    return rng.uniform(-1.7, 1.7, size) * np.exp(rng.uniform(-0.6, 0.6, size[1]))


def _skewed(rng, size):
    return rng.gamma(3, 0.6, size) * np.exp(rng.uniform(-0.4, 0.4, size[1]))


def _heavy(rng, size):
    return _ellipsoid(rng, size) / np.sqrt(rng.chisquare(4, (size[0], 1)) / 4)


def _disc(rng, size):
    rows = rng.normal(size=size)
    radii = rng.uniform(size=(size[0], 1)) ** (1 / size[1]) * rng.uniform(1, 3.5)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) * radii


def _bent(rng, size):
    rows = _stretched(rng, size)
    rows[:, 1] += 0.7 * (rows[:, 0] / rows[:, 0].std()) ** 2
    return rows


def _sheared(rng):
    table, labels = _family(_round, (2.5, 4))(rng)
    stretch = np.diag(np.r_[rng.uniform(2, 5), np.ones(table.shape[1] - 1)])
    return table @ stretch @ np.linalg.qr(rng.normal(size=stretch.shape))[0], labels


def _parallel(rng):
    count, length = rng.integers(2, 6), rng.uniform(4, 12)
    labels = np.repeat(np.arange(count), rng.integers(60, 300, count))
    centres = np.c_[rng.normal(0, length / 2, count), np.cumsum(rng.uniform(5, 9, count))]
    table = centres[labels] + rng.normal(size=(len(labels), 2)) * [length, 1]
    return table @ np.linalg.qr(rng.normal(size=(2, 2)))[0], labels


def _two_scales(rng):
    tight, labels = _family(_round, (2.3, 3.5), (2,), counts=(2, 5))(rng)
    wide = [rng.normal(size=(rng.integers(80, 400), 2)) * rng.uniform(5, 12) for _ in range(2)]
    table, groups = scatter(rng, [tight, *wide], 2.7)
    return table, np.r_[labels, groups[len(labels) :] + labels.max()]


def _littered(rng):
    table, labels = _family(_ellipsoid, (2.5, 4))(rng)
    size = (len(table) // 15, table.shape[1])
    litter = rng.uniform(table.min(axis=0) - 3, table.max(axis=0) + 3, size)
    return np.vstack([table, litter]), np.r_[labels, np.full(len(litter), -1)]


def _factors(rng):
    table, labels = _family(_ellipsoid, (2.2, 3.5), (3, 5, 7))(rng)
    wide = table @ rng.normal(size=(table.shape[1], rng.choice([12, 30, 100])))
    return wide + rng.normal(size=wide.shape) * 0.5 * wide.std(), labels


def _ratings(rng):
    table, labels = _family(_ellipsoid, (2.2, 3.5), (2, 4, 6), counts=(2, 6))(rng)
    return np.round(table / table.std(axis=0) * 2), labels


TUNING = {
    "touching": _family(_round, (1.7, 2.3)),
    "overlapping": _family(_round, (1.4, 1.8), sizes=(150, 600), counts=(2, 6)),
    "unequal sizes": _family(_round, (2.3, 4), sizes=(15, 700)),
    "unequal spreads": _family(_any_spread, (2.3, 4)),
    "stretched": _family(_stretched, (2.3, 4)),
    "more columns": _family(_ellipsoid, (2.3, 3.5), (5, 8, 12, 25)),
    "boxes": _family(_box, (2.1, 3)),
    "skewed": _family(_skewed, (2.3, 3.5), (2, 3, 5)),
    "few rows": _family(_ellipsoid, (2.5, 4), (2, 3, 5), sizes=(8, 30), counts=(2, 6)),
    "one cluster": _family(_ellipsoid, (0, 0), (1, 2, 3, 6, 20), (20, 1500), (1, 2)),
    "parallel": _parallel,
    "two scales": _two_scales,
}
HELD_OUT = {
    "heavy tails": _family(_heavy, (2, 3), (2, 3, 6)),
    "touching discs": _family(_disc, (2, 2.5), sizes=(50, 500)),
    "bent": _family(_bent, (2.5, 4)),
    "sheared": _sheared,
    "littered": _littered,
    "wide factors": _factors,
    "ratings": _ratings,
    "many": _family(_ellipsoid, (2.2, 3), sizes=(30, 120), counts=(15, 40)),
}
