"""A lab's own study through `cnskb.open()`, from real cohorts to a model that another lab uses."""

from collections.abc import Callable, Iterator
from functools import partial

import cnskb
from benchmarks.cohorts import data_folder
from benchmarks.speed import subjects
from benchmarks.speed.timing import processor_times, shown
from benchmarks.table import Table


def study() -> Iterator[Table]:
    def files(cohort: str) -> list[object]:
        return [data_folder() / "cohorts" / cohort / name for name in ("expression.tsv.gz", "samples.tsv")]

    with subjects.copy_of(subjects.installed()) as folder, cnskb.open(folder) as kb:
        model = folder.with_name("model.zip")
        steps: dict[str, Callable[[], object]] = {
            "Adding Northcott's 103 arrays": partial(kb.add_cohort, "first", *files("mb_northcott2011")),
            "Adding 20 RNA-seq samples": partial(kb.add_cohort, "second", *files("mb_openpbta_rnaseq_20")),
            "A task of the two": partial(kb.add_task, "groups", ["first", "second"], "label"),
            "Adding 19 more arrays": partial(kb.add_cohort, "third", *files("mb_gse109401")),
            "Validating on those": partial(kb.validate, "groups", "third"),
            "The task's report": partial(kb.report, "groups", folder.with_name("report.html")),
            "Exporting the model": partial(kb.export_model, "groups", model),
            "Importing it": partial(kb.import_model, model, "shared"),
            "Diagnosing the 19 with it": partial(kb.diagnose, files("mb_gse109401")[0], "shared"),
            "Adding Freije's 85 arrays": partial(kb.add_cohort, "gliomas", *files("glioma_freije2004")),
            "Cox regression on two of its genes": partial(kb.cox, "gliomas", genes=["CHI3L1", "EGFR"]),
        }
        times = {name: processor_times(step, laps=1)[0] for name, step in steps.items()}
    first = next(iter(times.values()))
    rows = [[name, shown(seconds), f"{seconds / first:.1f}"] for name, seconds in times.items()]
    yield Table("A study in Python", ["Work", "Time", "Over the first"], rows)
