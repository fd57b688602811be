"""Control of the false discovery rate."""

import numpy as np
from scipy.stats import false_discovery_control

from analytics.types import Vector


def fdr(p_values: Vector) -> Vector:
    """Benjamini and Hochberg's adjusted p-values. NaN is a test that could not be made, and stays NaN."""
    adjusted = np.array(p_values, dtype=float)
    tested = ~np.isnan(adjusted)
    adjusted[tested] = false_discovery_control(adjusted[tested])
    return adjusted
