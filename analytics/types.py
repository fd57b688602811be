"""Names for the arrays and callbacks that the package passes around."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Samples in rows and features in columns, unless a docstring says otherwise. NaN is "not measured".
type Matrix = NDArray[np.floating[Any]]
type Vector = NDArray[np.floating[Any]]
# One class name, or one patient, for each sample.
type Labels = NDArray[Any]
# Row or column numbers; also classes coded as 0, 1, 2...
type Indices = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
# Training rows, then test rows.
type Fold = tuple[Indices, Indices]
# Told the finished fraction of a long computation, from 0 to 1.
type Progress = Callable[[float], None]
