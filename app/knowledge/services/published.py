"""The published data that can be fetched, and whether it has been."""

from typing import Literal, get_args

from app.genes.maps import GeneMaps
from app.genes.platforms import ID_KINDS
from app.knowledge import builtin
from app.knowledge.repository import Repository
from app.knowledge.requests import Fetch
from app.knowledge.views import View
from app.storage.jobs import Job

PublishedName = Literal["atlas", "pomeroy", "northcott", "platforms"]

SUBJECTS = {
    "atlas": builtin.ATLAS_STUDY,
    "pomeroy": builtin.POMEROY,
    "northcott": builtin.NORTHCOTT,
    "platforms": builtin.PLATFORMS,
}


class PublishedData(View):
    id: PublishedName
    fetched: bool
    job: Job | None
    """The unfinished job that fetches it."""


class Published:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def every(self) -> list[PublishedData]:
        repository, cohorts = self._repository, self._repository.cohorts().keys()
        maps = GeneMaps(repository.settings.data_dir).fetched.names()
        pomeroy = {id_ for task in builtin.TASKS.values() for id_ in task.fetched_cohorts}
        fetched = {
            # After an upgrade, what was found from its samples is renewed by fetching it again.
            "atlas": bool(repository.definition(builtin.ATLAS).cohorts)
            and not repository.states()[builtin.ATLAS].outdated,
            "pomeroy": pomeroy <= cohorts,
            "northcott": builtin.NORTHCOTT in cohorts,
            "platforms": all(kind.name in maps for kind in ID_KINDS),
        }
        jobs = {job.subject: job for job in repository.jobs.unfinished() if job.kind == Fetch.kind}
        return [
            PublishedData(id=name, fetched=fetched[name], job=jobs.get(SUBJECTS[name]))
            for name in get_args(PublishedName)
        ]

    def get(self, name: PublishedName) -> PublishedData:
        return next(one for one in self.every() if one.id == name)

    def download(self, name: PublishedName) -> Job:
        """From its pinned address, unless that is under way. Tasks whose cohorts it changes are refitted."""
        if job := self.get(name).job:
            return job
        job = self._repository.jobs.start(Fetch(SUBJECTS[name], None))
        self._repository.jobs.when_done(job.id, self._repository.refit_outdated)
        return job
