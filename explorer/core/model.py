"""What a fitted method keeps, to put new rows in its clusters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from explorer.arrays import Floats, Ints, Matrix, Shape, checked

Arrays = Mapping[str, np.ndarray]
FINITE = -np.finfo(float).max, np.finfo(float).max
POSITIVE = 5e-324, FINITE[1]


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """It checks its arrays when it is made, and raises ValueError if they do not fit together."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of clusters and of columns."""

    @abstractmethod
    def assign(self, points: Matrix) -> tuple[Ints, Floats]:
        """The label and the membership of each row, in the columns and units that were fitted."""

    def arrays(self) -> Arrays:
        """The saved form. Projects hold these names, so they stay as they are."""
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The reverse of `arrays`. One that is missing raises KeyError."""
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def _check(
        self, name: str, dtype: type, shape: Shape, within: tuple[float, float] = FINITE
    ) -> tuple[int, ...]:
        """Put a field in the form that kernels read, and give its shape. It may not be empty."""
        values = checked(getattr(self, name), dtype, shape, within)
        if not values.size:
            raise ValueError(f"a model with no {name}")
        object.__setattr__(self, name, values if shape else values.item())
        return values.shape
