"""Where a report's map puts samples of other studies: `python -m benchmarks.placement`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from analytics.models.tree import TOP_LEVEL
from app.knowledge.base import KnowledgeBase
from app.readers.expression import Expression
from app.settings import Settings
from benchmarks.accuracy.across import cns_cohorts
from benchmarks.table import Table, count, share


def nearest_classes(kb: KnowledgeBase, expression: Expression, task: str = "tumour-type") -> list[str]:
    """For each sample that gets a star, the class whose centre is nearest on the flat map."""
    found, classes = kb.charts.sample_map(task), kb.tasks.get(task).classes
    centres = np.array([found.coordinates[found.samples.rows_of(one), :2].mean(axis=0) for one in classes])
    diagnoses = dict(enumerate(kb.diagnoses.diagnose(expression, task)))
    newcomers = kb.charts.newcomers(task, expression.features, expression.values)
    return [
        classes[np.linalg.norm(centres - place.own[:2], axis=1).argmin()]
        for place in newcomers.places(TOP_LEVEL, diagnoses)
        if place.own is not None
    ]


if __name__ == "__main__":
    cohorts = cns_cohorts()
    with TemporaryDirectory() as folder, KnowledgeBase(Settings(data_dir=Path(folder))) as kb:
        right = {
            name: np.array(nearest_classes(kb, Expression(one.samples, one.features, one.X))) == one.y[0]
            for name, one in cohorts.items()
        }
    rows = [[name, str(len(cohorts[name].y)), count(stars)] for name, stars in right.items()]
    total = sum(len(one.y) for one in cohorts.values())
    rows.append(["All", str(total), share(np.concatenate(list(right.values())))])
    print(Table("On the bundled map", ["Cohort", "Samples", "Stars nearest their own class"], rows))
