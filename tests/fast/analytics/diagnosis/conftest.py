from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest

from analytics.diagnosis.diagnoser import Diagnoser
from analytics.diagnosis.fitting import fit_task

CLASSES = np.array(["a", "b", "c", "unseen"])


@dataclass
class Generated:
    """Class number c raises the genes from 15c to 15c + 14."""

    each: int = 8
    genes: int = 400
    shift: float = 3.0
    spread: float = 2.0

    def __post_init__(self):
        self.random = np.random.default_rng(0)
        self.baseline = self.random.normal(8, self.spread, self.genes)
        codes = np.arange(3 * self.each) % 3
        self.X, self.y = self.draw(codes), CLASSES[codes]

    def draw(self, codes, seed=0):
        raised = np.arange(self.genes) // 15 == np.array(codes)[:, None]
        noise = np.random.default_rng([seed, len(codes)]).normal(0, 0.7, raised.shape)
        return (self.baseline + noise + self.shift * raised).astype(np.float32)

    @cached_property
    def fit(self):
        return fit_task(self.X, self.y)

    @cached_property
    def diagnoser(self):
        return Diagnoser(self.X, self.y, self.fit.parameters)


@pytest.fixture(scope="session")
def generate():
    return Generated


@pytest.fixture(scope="session")
def easy():
    return Generated()
