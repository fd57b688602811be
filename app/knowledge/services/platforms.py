"""Maps from probes and transcripts to genes: the published ones, and users' own."""

from pathlib import Path
from typing import TYPE_CHECKING

from app.errors import Conflict
from app.genes.maps import GeneMap, GeneMaps
from app.knowledge import builtin
from app.knowledge.repository import Repository
from app.knowledge.requests import Fetch
from app.knowledge.views import View
from app.settings import MEGABYTE
from app.storage.jobs import Job

if TYPE_CHECKING:
    from app.readers.files import Source


class Platform(View):
    """A map from probes or transcripts to genes."""

    name: str
    own: bool
    """Added by a user, not fetched."""
    features: int
    genes: int


class Platforms:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._maps = GeneMaps(repository.settings.data_dir)

    def every(self) -> list[Platform]:
        return [
            _view(name, genes, own=own)
            for own, folder in ((True, self._maps.own), (False, self._maps.fetched))
            for name in folder.names()
            if (genes := folder.get(name))
        ]

    def fetch(self, folder: Path | None = None) -> Job:
        """Afterwards, tasks on cohorts that gained genes are outdated."""
        return self._repository.jobs.start(Fetch(builtin.PLATFORMS, folder))

    def add(self, name: str, source: Source) -> tuple[Platform, list[Job]]:
        """The map, and the refits of the tasks whose stored cohorts gained genes by it."""
        from app.genes.map_files import read_map
        from app.knowledge.probes import map_stored_probes
        from app.readers.limits import Limits

        if self._maps.own.get(name):
            raise Conflict(f"There is a map {name!r} already. Choose another name, or delete that one.")
        genes = read_map(source, Limits(self._repository.settings.max_unpacked_mb * MEGABYTE))
        self._maps.own.put(name, genes)
        with self._repository.database.changing() as db:
            map_stored_probes(db, self._maps)
        return _view(name, genes, own=True), self._repository.refit_outdated()

    def delete(self, name: str) -> None:
        """Stored cohorts and samples keep the genes that it gave them."""
        self._maps.own.remove(name)


def _view(name: str, genes: GeneMap, *, own: bool) -> Platform:
    return Platform(name=name, own=own, features=len(genes), genes=len(set(genes.values())))
