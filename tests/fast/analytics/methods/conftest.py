import numpy as np
import pytest


@pytest.fixture(scope="session")
def planted():
    """Makes log-normal cohorts in which class c is high in genes 5c to 5c + 4."""

    def make(per_class=12, classes="abc", genes=200, shift=3.0, seed=0):
        baseline = np.random.default_rng(genes).uniform(5, 11, genes)
        baseline[: 5 * len(classes)] = 7
        y = np.repeat(list(classes), per_class)
        logged = baseline + np.random.default_rng(seed).normal(0, 0.5, (len(y), genes))
        for code, label in enumerate(classes):
            logged[y == label, 5 * code : 5 * code + 5] += shift
        return 2**logged, y

    return make
