"""A small generated cohort whose classes are easy to tell apart."""

import csv
import io
from dataclasses import dataclass

import numpy as np

MARKERS = 15


def tsv(rows):
    text = io.StringIO()
    csv.writer(text, dialect="excel-tab").writerows(rows)
    return text.getvalue().encode()


@dataclass
class MadeUp:
    classes: tuple = ("red", "green", "blue")
    each: int = 8
    genes: int = 400

    def __post_init__(self):
        self._random = np.random.default_rng(0)
        self._baseline = self._random.normal(8, 2, self.genes)
        self.features = [f"spot_{index}" for index in range(self.genes)]
        self.labels = {
            f"patient{index:03}x": self.classes[index // self.each]
            for index in range(self.each * len(self.classes))
        }
        self.values = {name: self.draw(label) for name, label in self.labels.items()}

    def draw(self, label):
        """A new sample of this class."""
        values = self._baseline + self._random.normal(0, 0.4, self.genes)
        start = self.classes.index(label) * MARKERS
        values[start : start + MARKERS] += 3
        return values.round(3)

    def posted(self, name, label):
        return {"name": name, "expression": dict(zip(self.features, self.draw(label).tolist(), strict=True))}

    def files(self):
        matrix = [("gene", *self.values), *zip(self.features, *self.values.values(), strict=True)]
        table = [("sample", "kind", "ward"), *((name, label, "north") for name, label in self.labels.items())]
        return {"expression": ("matrix.tsv", tsv(matrix)), "samples": ("table.tsv", tsv(table))}

    def written(self, folder):
        paths = [folder / name for name, _ in self.files().values()]
        for path, (_, content) in zip(paths, self.files().values(), strict=True):
            path.write_bytes(content)
        return paths

    def post(self, server, name="lab", **fields):
        return server.http.post(
            "/api/cohorts", data={"name": name, "label": "kind", **fields}, files=self.files()
        )
