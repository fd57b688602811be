import numpy as np
import pytest
from sklearn.decomposition import PCA

from analytics.statistics.pca import fit_projection


@pytest.fixture
def X():
    random = np.random.default_rng(0)
    return random.normal(0, [3, 2], (30, 2)) @ random.normal(size=(2, 400)) + random.normal(8, 0.3, (30, 400))


@pytest.mark.parametrize("genes", [400, 20])
def test_it_agrees_with_scikit_learn(X, genes):
    X = X[:, :genes]
    ours, theirs = fit_projection(X), PCA(2, svd_solver="full").fit(X)
    assert abs(ours.coordinates) == pytest.approx(abs(theirs.transform(X)))
    assert ours.explained == pytest.approx(theirs.explained_variance_ratio_)
    assert ours.place(X) == pytest.approx(ours.coordinates)


@pytest.mark.filterwarnings("error")
def test_gaps_in_the_reference(X):
    X[0, :5], X[:, 7] = np.nan, np.nan
    projection = fit_projection(X)
    assert np.isfinite(projection.coordinates).all()
    assert projection.place(X) == pytest.approx(projection.coordinates)
