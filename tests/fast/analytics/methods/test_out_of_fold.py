import numpy as np
from sklearn.dummy import DummyClassifier

from analytics import leave_one_out, make_classifier


class NeedsGroups(DummyClassifier):
    def fit(self, X, y, groups):
        assert (groups == X[:, 0]).all()
        return super().fit(X, y)


def test_a_model_is_fitted_with_its_training_rows_groups():
    patients = np.repeat(np.arange(6), 2)
    assert len(leave_one_out(NeedsGroups(), patients[:, None], patients % 2, patients).predictions) == 12


def test_tuning_keeps_a_patients_samples_together(planted):
    X, y = planted(per_class=5, classes="ab", genes=200, shift=0)
    X, y = np.vstack([X, X * np.random.default_rng(1).normal(1, 0.02, X.shape)]), np.tile(y, 2)
    patients = np.tile(np.arange(10), 2)
    found, rest = leave_one_out(make_classifier(), X, y, groups=patients), patients != 0
    alone = make_classifier().fit(X[rest], y[rest], patients[rest])
    assert np.allclose(found.probabilities[~rest], alone.predict_proba(X[~rest]))
