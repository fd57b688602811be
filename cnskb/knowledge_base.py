"""The knowledge base, with calls that wait and give DataFrames."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from types import TracebackType
from typing import Literal, Self, cast, get_args

import pandas as pd
import pyoxigraph as ox

from analytics.evaluation.performance import Evaluation
from analytics.findings import DiscriminantGene, Enrichment, Grouping, Scale, SurvivalTest
from analytics.registry import DEFAULT_SELECTOR
from app.data.atlas import ATLAS
from app.errors import BadInput, NotFound, UserError, explain
from app.knowledge import base, views
from app.knowledge.names import chosen, one_or_many
from app.knowledge.services.published import PublishedName
from app.knowledge.services.samples import SampleFilter
from app.knowledge.sharing import LEFT_OUT, read_shared
from app.settings import load_settings
from app.storage.files import check_new, new_file
from app.storage.jobs import Job
from cnskb import frames
from cnskb.diagnosis import diagnosis_table
from cnskb.inputs import Data, File, Names, Table, cohort_files, path, samples_in
from ontology.errors import OntologyError
from ontology.queries import examples
from ontology.store.graph import rows

_TASK_COLUMNS = ("samples", "classes", "reliable", "makes_calls", "cohorts", "outdated", "notes")


def _explained[**Given, Answer](call: Callable[Given, Answer]) -> Callable[Given, Answer]:
    """Failures of a query or of the disk become an `Error` too."""

    @wraps(call)
    def explained(*arguments: Given.args, **options: Given.kwargs) -> Answer:
        try:
            return call(*arguments, **options)
        except (OntologyError, OSError) as error:
            raise explain(error) from error

    return explained


@_explained
def open(data_dir: File | None = None) -> KnowledgeBase:
    """The folder is by default that of the command line. A new one first gets the built-in tasks."""
    return KnowledgeBase(base.KnowledgeBase(load_settings(data_dir=data_dir and path(data_dir))))


class KnowledgeBase:
    """What `cnskb.open()` gives. `services` has every operation of REST, with its full answers."""

    def __init__(self, services: base.KnowledgeBase) -> None:
        self.services = services

    def close(self) -> None:
        self.services.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.services.__exit__(*failure)

    # Diagnoses

    def diagnose(
        self, data: Data, task: str = ATLAS, *, second_opinions: Names = (), gene_map: Table | None = None
    ) -> pd.DataFrame:
        """As `cnskb.diagnose`, with any task."""
        expression, asked = samples_in(data, self.services.settings, gene_map), one_or_many(second_opinions)
        return diagnosis_table(
            expression, self.services.diagnoses.diagnose(expression, task, second_opinions=asked)
        )

    def store(
        self, data: Data, task: str = ATLAS, *, second_opinions: Names = (), gene_map: Table | None = None
    ) -> pd.DataFrame:
        """Diagnoses the samples and keeps them, all or none. The table gains their `id`."""
        expression, asked = samples_in(data, self.services.settings, gene_map), one_or_many(second_opinions)
        return diagnosis_table(
            expression, self.services.diagnoses.store(expression, task, second_opinions=asked)
        )

    def confirm(self, sample: str, task: str, label: str | None) -> str:
        """Records a stored sample's observed class, or takes it off with None. Says what that did."""
        effect, refits = self.services.samples.confirm(sample, task, label)
        self._finish(refits)
        return effect

    def samples(
        self, *, task: str | None = None, cohort: str | None = None, gene: str | None = None
    ) -> pd.DataFrame:
        """The stored samples, with their labels and attributes. `gene` is one that is important for them."""
        found = frames.of_items(self.services.samples.find(SampleFilter(task=task, cohort=cohort, gene=gene)))
        return found if len(found) else pd.DataFrame(columns=["id", "name", "study", "cohorts"])

    # Cohorts and tasks

    def cohorts(self) -> pd.DataFrame:
        return frames.of_items(self.services.cohorts.every()).set_index("id")

    def tasks(self) -> pd.DataFrame:
        return self._tasks(self.services.tasks.defined())

    @_explained
    def add_cohort(
        self,
        name: str,
        expression: Data,
        samples: Table | None = None,
        *,
        label: Names = (),
        patient: str | None = None,
        scale: Scale | None = None,
        selector: str = DEFAULT_SELECTOR,
    ) -> pd.DataFrame:
        """Each `label` column of `samples` becomes the task NAME-COLUMN. Gives those tasks."""
        files, table = cohort_files(expression, samples)
        job = self.services.cohorts.add(
            name, files, table, label, patient=patient, selector=selector, scale=scale
        )
        (job,) = self._finish([job])
        return self._made(job.tasks, [*job.notes, *self.services.cohorts.get(job.subject).notes])

    def add_task(
        self,
        name: str,
        cohorts: Names,
        label: Names,
        *,
        study: str | None = None,
        selector: str = DEFAULT_SELECTOR,
    ) -> pd.DataFrame:
        """A task of stored cohorts. Several `label` columns make a tree, from widest to finest."""
        (job,) = self._finish([self.services.tasks.add(name, cohorts, label, study=study, selector=selector)])
        return self._made(job.tasks, job.notes)

    def fetch(self, study: PublishedName, folder: File | None = None) -> pd.DataFrame:
        """Downloads a study or the maps of probes, or reads them from `folder`. Gives the tasks fitted."""
        services, source = self.services, None if folder is None else path(folder).absolute()
        study = _one_of(study, PublishedName)
        job = (
            services.platforms.fetch(source)
            if study == "platforms"
            else services.cohorts.fetch(study, source)
        )
        done = self._finish([job]) + self._finish(services.tasks.refit_outdated())
        return self._made(dict.fromkeys(task for job in done for task in job.tasks), done[0].notes)

    def delete(self, kind: Literal["sample", "cohort", "task"], name: str) -> None:
        """Erases it for good, and refits the tasks that it was part of."""
        erase: dict[str, Callable[[str], list[Job] | None]] = {
            "sample": self.services.samples.delete,
            "cohort": self.services.cohorts.delete,
            "task": self.services.tasks.delete,
        }
        self._finish(erase[chosen(kind, erase, "kind")](name) or ())

    @_explained
    def export_model(self, task: str, file: File, *, force: bool = False) -> Path:
        """Writes the task's shareable model, which holds no sample, as a zip."""
        written = _write(file, lambda: self.services.tasks.export_model(task), force)
        if left_out := read_shared(written.read_bytes(), task)[0].left_out:
            frames.log_note(f"{LEFT_OUT}: {', '.join(left_out)}.")
        return written

    @_explained
    def import_model(self, file: File, name: str) -> pd.DataFrame:
        return self._made([self.services.tasks.import_model(path(file), name).id], ())

    # Performance

    def evaluate(self, task: str) -> pd.DataFrame:
        """The task's out-of-fold measures, each with its 95% interval as `low` and `high`."""
        return frames.of_evaluation(self._evaluation(task, None))

    def validate(self, task: str, cohort: str, *, label: str | None = None) -> pd.DataFrame:
        """The same measures on a stored cohort that the task was not fitted to. The task keeps them."""
        self._finish([self.services.tasks.validate(task, cohort, label)])
        found = self.services.tasks.validations(task)[-1]
        notes = []
        if found.left_out:
            notes.append(f"Samples left out, as the task has them or their patients: {found.left_out}.")
        if found.unknown_classes:
            notes.append(f"Classes that the task does not know: {', '.join(found.unknown_classes)}.")
        return frames.with_notes(frames.of_evaluation(found.evaluation), notes)

    def classes(self, task: str, *, on: str | None = None) -> pd.DataFrame:
        """Each class's measures: out of fold, or `on` a cohort that the task was validated on."""
        return frames.of_classes(self._evaluation(task, on))

    def confusion(self, task: str, *, on: str | None = None) -> pd.DataFrame:
        """Counts of samples at the top level, with a row for each observed class."""
        counts = pd.DataFrame.from_dict(self._evaluation(task, on).confusion, orient="index")
        return counts.fillna(0).astype(int).rename_axis(index="observed", columns="best")

    @_explained
    def report(
        self, task: str, file: File, *, genes: Names = (), columns: Names = (), force: bool = False
    ) -> Path:
        """Writes the task's figures, tables and methods as one HTML file.

        `genes` and `columns` are the terms of its Cox model: by default the class, age and sex.
        """
        from app.server.web.task_report import task_report_file  # loads the plots and the templates

        terms = list(one_or_many(genes)), list(one_or_many(columns))
        return _write(file, lambda: task_report_file(self.services, task, *terms).encode(), force)

    # Discovery

    def genes(self, task: str, label: str | None = None) -> pd.DataFrame:
        """The discriminant genes of each class, or of the class `label`, best first."""
        genes = self.services.discovery.discriminant_genes(task, label)
        return frames.of_items(sorted(genes, key=lambda gene: gene.label), DiscriminantGene)

    def enrichment(self, task: str, label: str | None = None) -> pd.DataFrame:
        return frames.of_items(self.services.discovery.enrichment(task, label), Enrichment)

    def survival(
        self,
        subject: str,
        by: Grouping | None = None,
        name: str | None = None,
        *,
        endpoint: str | None = None,
        time: str | None = None,
        event: str | None = None,
    ) -> pd.DataFrame:
        """Log-rank tests of a task's or a cohort's patients. `groups` holds their Kaplan-Meier curves."""
        repository, discovery = self.services.repository, self.services.discovery
        is_cohort = subject in repository.cohorts() and subject not in repository.tasks()
        ask = discovery.cohort_survival if is_cohort else discovery.survival
        tests = ask(subject, by and _one_of(by, Grouping), name, endpoint=endpoint, time=time, event=event)
        return frames.of_items(tests, SurvivalTest).assign(groups=[test.groups for test in tests])

    def cox(
        self,
        cohorts: Names,
        *,
        genes: Names = (),
        columns: Names = (),
        strata: Names = (),
        endpoint: str | None = None,
        time: str | None = None,
        event: str | None = None,
    ) -> pd.DataFrame:
        """One Cox model of these genes and columns, with a row for each term. Each cohort is a stratum."""
        terms = self.services.discovery.cox(
            cohorts, genes, columns, strata=strata, endpoint=endpoint, time=time, event=event
        )
        return frames.of_items(terms).set_index("term")

    @_explained
    def query(self, sparql: str) -> pd.DataFrame:
        """A SELECT or ASK query, or the name of an example."""
        text = {example.name: example.text for example in examples()}.get(sparql, sparql)
        answer = self.services.ontology.queries.run(text, "application/sparql-results+json, */*;q=0.1")
        if not answer.media_type.startswith("application/sparql-results+json"):
            raise BadInput("This query gives a graph, which is no table. Use SELECT, or `cnskb query`.")
        found = ox.parse_query_results(answer.body, ox.QueryResultsFormat.JSON)
        if isinstance(found, ox.QueryBoolean):
            return pd.DataFrame({"answer": [bool(found)]})
        return pd.DataFrame(rows(found), columns=[variable.value for variable in found.variables])

    def _evaluation(self, task: str, cohort: str | None) -> Evaluation:
        found = self.services.tasks.get(task)
        if cohort is None:
            return found.performance
        if not (validations := [one for one in found.validations if one.cohort == cohort]):
            raise NotFound(f"The task {task!r} has not been validated on {cohort!r}. Call `validate` first.")
        return validations[-1].evaluation

    def _finish(self, jobs: Iterable[Job]) -> list[Job]:
        """An interrupt in a notebook leaves the knowledge base open, so it cancels just these jobs."""
        queue, jobs = self.services.jobs, list(jobs)
        try:
            jobs = [queue.wait(job.id) for job in jobs]
        except KeyboardInterrupt:
            for job in jobs:
                queue.delete(job.id)
            raise
        if failed := next((job for job in jobs if job.error), None):
            raise UserError(failed.error)
        return jobs

    def _made(self, task_ids: Iterable[str], notes: Iterable[str]) -> pd.DataFrame:
        tasks = list(map(self.services.tasks.describe, task_ids))
        return frames.with_notes(
            self._tasks(tasks), [*notes, *(note for task in tasks for note in task.notes)]
        )

    @staticmethod
    def _tasks(tasks: list[views.DefinedTask]) -> pd.DataFrame:
        table = pd.DataFrame(
            map(vars, tasks), pd.Index([task.id for task in tasks], name="id"), _TASK_COLUMNS
        )
        accuracies = [
            task.performance.balanced_accuracy if isinstance(task, views.Task) else None for task in tasks
        ]
        table.insert(1, "balanced_accuracy", pd.Series(accuracies, table.index, float))
        return table


def _one_of[Option: str](text: Option, options: object) -> Option:
    """A notebook has no type checker to catch a misspelt literal."""
    return cast(Option, chosen(text, get_args(options), "option"))


def _write(file: File, content: Callable[[], bytes], force: bool) -> Path:
    if not force:
        check_new(path(file), "Name a new file, or give force=True to replace it.")
    with new_file(path(file), replace=force) as output:
        output.write(content())
    return path(file)
