"""Names for the arrays and callbacks that the package passes around."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Samples in rows and features in columns, unless a docstring says otherwise. NaN is "not measured".
Matrix: TypeAlias = NDArray[np.floating[Any]]
Vector: TypeAlias = NDArray[np.floating[Any]]
# One class name, or one patient, for each sample.
Labels: TypeAlias = NDArray[Any]
# Row or column numbers; also classes coded as 0, 1, 2...
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
# Training rows, then test rows.
Fold: TypeAlias = tuple[Indices, Indices]
# Told the finished fraction of a long computation, from 0 to 1.
Progress: TypeAlias = Callable[[float], None]
