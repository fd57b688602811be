"""What a bioinformatician would otherwise use."""

import numpy as np
from scipy.stats import rankdata, zscore
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import linear_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from analytics import make_classifier
from analytics.types import Matrix

LOGISTIC = "Logistic regression"
_HIGHEST_LOG, _FLOOR = 100, 20


def logged(X: Matrix) -> Matrix:
    """log2 unless it has been taken, and then each sample's z-scores."""
    return np.asarray(zscore(np.log2(np.maximum(X, _FLOOR)) if X.max() > _HIGHEST_LOG else X, axis=1))


def within_cohort() -> dict[str, BaseEstimator]:
    """For `logged` values."""
    return {
        "`wwknn`": make_classifier("wwknn"),
        "kNN, 80 genes": make_pipeline(StandardScaler(), SelectKBest(k=80), KNeighborsClassifier()),
        "Linear SVM": SVC(kernel="linear", class_weight="balanced"),
        "Random forest": RandomForestClassifier(class_weight="balanced", random_state=0),
        "Logistic regression": LogisticRegression(class_weight="balanced", max_iter=1000),
    }


def on_the_atlas() -> dict[str, BaseEstimator]:
    """For each sample's ranks, on all the atlas's genes."""
    return {
        LOGISTIC: LogisticRegression(class_weight="balanced"),
        "Linear SVM": SVC(kernel=linear_kernel, class_weight="balanced"),
        "Random forest": RandomForestClassifier(class_weight="balanced", random_state=0),
        "OVA-WWKNN on the pooled samples": make_classifier("ova-wwknn"),
    }


def across_platforms() -> dict[str, BaseEstimator]:
    """For values as measured, on the genes that both platforms have."""
    ranks = FunctionTransformer(lambda X: rankdata(X, axis=1) / X.shape[1])
    return {
        "Linear SVM on ranks": make_pipeline(ranks, SVC(kernel="linear", class_weight="balanced")),
        "Logistic regression on ranks": make_pipeline(ranks, LogisticRegression(class_weight="balanced")),
    }
