"""The one object behind REST, the command line and the pages."""

from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Self

from app.diagnosis import algorithm
from app.knowledge import builtin, graph, upgrade
from app.knowledge.repository import Repository
from app.knowledge.services.class_means import ClassMeans
from app.knowledge.services.cohorts import Cohorts
from app.knowledge.services.diagnoses import Diagnoses
from app.knowledge.services.discovery import Discovery
from app.knowledge.services.genes import Genes
from app.knowledge.services.ontology import Ontology
from app.knowledge.services.platforms import Platforms
from app.knowledge.services.published import Published
from app.knowledge.services.samples import Samples
from app.knowledge.services.tasks import Tasks
from app.settings import Settings
from app.storage import cohorts, tasks
from app.storage.database import Database, open_database, setting_up

if TYPE_CHECKING:
    from app.knowledge.services.charts import Charts


class KnowledgeBase:
    """Opens the data folder, which gets the bundled cohorts and tasks on first use. Thread-safe."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.database = open_database(self.settings.data_dir)
        with setting_up(self.settings.data_dir):
            _prepare(self.database)
        self.repository = repository = Repository(self.settings, self.database)
        self.jobs, self.graph = repository.jobs, repository.graph
        self.tasks = Tasks(repository)
        self.discovery = Discovery(repository)
        self.class_means = ClassMeans(repository)
        self.genes = Genes(repository)
        self.cohorts = Cohorts(repository)
        self.published = Published(repository)
        self.platforms = Platforms(repository)
        self.samples = Samples(repository, self.genes)
        self.diagnoses = Diagnoses(repository)
        self.ontology = Ontology(repository)

    @cached_property
    def charts(self) -> Charts:
        from app.knowledge.services.charts import Charts  # loads the numerical libraries

        return Charts(self.repository)

    def close(self) -> None:
        """Waits for the jobs that were queued here."""
        self.jobs.close()
        self.ontology.queries.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: type[BaseException] | BaseException | TracebackType | None) -> None:
        if isinstance(failure[1], KeyboardInterrupt | SystemExit):
            self.jobs.interrupt()
        self.close()


def _prepare(database: Database) -> None:
    with database.reading() as db:
        rendered = graph.is_current(db)
        algorithms = tasks.algorithms(db)
        renewed = builtin.ATLAS in algorithms and set(algorithms.values()) == {algorithm()}
        installed = any(cohort.study == builtin.POMEROY for cohort in cohorts.every(db).values())
    if not (rendered and renewed):
        with database.changing() as db:
            if not rendered:
                graph.everything(db)
            upgrade.renew_models(db)
    if not installed:
        from app.knowledge.work.studies import install_bundled

        install_bundled(database)
