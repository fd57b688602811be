"""Generated studies of a tree of classes, each on one of three simulated platforms."""

import numpy as np

from tests.made_up import tsv

_MARKERS = 12


class Studies:
    """A sample is given as its path, such as ("warm", "red"). Every class on it has markers of its own."""

    def __init__(self, folder, genes=600):
        self.folder, self._random, self._places = folder, np.random.default_rng(0), {}
        self.features = [f"spot_{index}" for index in range(genes)]
        self._baseline = self._random.normal(8, 2, genes)
        self._biases = self._random.normal(0, 0.5, (3, genes))

    def values(self, paths, platform=0, strength=3):
        """The second platform is not logged, and the third lacks a tenth of the genes."""
        shape = len(paths), len(self.features)
        X = self._baseline + self._biases[platform] + self._random.normal(0, 0.4, shape)
        for row, path in zip(X, paths, strict=True):
            for label in path:
                start = self._places.setdefault(label, len(self._places)) * _MARKERS
                row[start : start + _MARKERS] += strength
        if platform == 2:
            X[:, ::10] = np.nan
        return (np.exp2(X) if platform == 1 else X).round(3)

    def matrix(self, name, X):
        """Its samples are NAME-0, NAME-1..."""
        rows = [(gene, *values) for gene, values in zip(self.features, X.T, strict=True) if values[0] >= 0]
        (path := self.folder / f"{name}.tsv").write_bytes(tsv([("gene", *_names(name, X)), *rows]))
        return path

    def add(self, kb, name, paths, platform=0, X=None, **columns):
        """With the columns `family` and `kind` from the paths, unless they are given."""
        X = self.values(paths, platform) if X is None else X
        columns = {"family": [path[0] for path in paths], "kind": [path[-1] for path in paths]} | columns
        table = [("sample", *columns), *zip(_names(name, X), *columns.values(), strict=True)]
        (self.folder / "table.tsv").write_bytes(tsv(table))
        done(kb, kb.cohorts.add(name, self.matrix(name, X), self.folder / "table.tsv"))
        return X

    def diagnose(self, kb, task, X):
        return kb.diagnoses.diagnose(kb.diagnoses.read(self.matrix("new", X)), task)


def each(count, *classes):
    """So many samples of each class, which is written as "warm/red"."""
    return [tuple(label.split("/")) for label in classes for _ in range(count)]


def done(kb, *jobs):
    assert [kb.jobs.wait(job.id).error for job in jobs] == [None] * len(jobs)


def _names(name, X):
    return [f"{name}-{row}" for row in range(len(X))]
