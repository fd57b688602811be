"""The one object behind REST, the command line and the pages."""

from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Self

from app.knowledge import rendering
from app.knowledge.context import Context
from app.knowledge.services.cohorts import Cohorts
from app.knowledge.services.diagnoses import Diagnoses
from app.knowledge.services.discovery import Discovery
from app.knowledge.services.genes import Genes
from app.knowledge.services.ontology import Ontology
from app.knowledge.services.samples import Samples
from app.knowledge.services.tasks import Tasks
from app.settings import Settings
from app.storage import cohorts
from app.storage.database import Record, open_record, setting_up

if TYPE_CHECKING:
    from app.knowledge.services.charts import Charts


class KnowledgeBase:
    """Opens the data folder, which gets the bundled cohorts and tasks on first use. Thread-safe."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.record = open_record(self.settings.data_dir)
        with setting_up(self.settings.data_dir):
            _prepare(self.record)
        self.context = context = Context(self.settings, self.record)
        self.jobs = context.jobs
        self.tasks = Tasks(context)
        self.discovery = Discovery(context)
        self.genes = Genes(context)
        self.cohorts = Cohorts(context)
        self.samples = Samples(context, self.genes, self.cohorts)
        self.diagnoses = Diagnoses(context)
        self.ontology = Ontology(context)

    @cached_property
    def charts(self) -> Charts:
        from app.knowledge.services.charts import Charts  # loads the numerical libraries

        return Charts(self.context)

    def close(self) -> None:
        self.jobs.close()
        self.ontology.queries.close()
        self.record.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: type[BaseException] | BaseException | TracebackType | None) -> None:
        self.close()


def _prepare(record: Record) -> None:
    with record.reading() as db:
        rendered, installed = rendering.is_current(db), "pomeroy-a" in cohorts.every(db)
    if not rendered:
        with record.changing() as db:
            rendering.everything(db)
    if not installed:
        from app.knowledge.work.studies import install_bundled

        install_bundled(record)
