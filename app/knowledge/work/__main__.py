"""The worker: hands each request to the module that does it."""

from app.jobs.work import Report, Result
from app.jobs.worker import serve
from app.knowledge import requests
from app.knowledge.work import analyses, cohorts, fits, studies, validation
from app.settings import Settings
from app.storage.database import Database


def compute(request: requests.Request, database: Database, settings: Settings, report: Report) -> Result:
    match request:
        case requests.AddCohort():
            return cohorts.add_from_files(request, settings, report)
        case requests.Fetch():
            return Result(studies.FETCHERS[request.cohort](request.folder, database, settings, report))
        case requests.AddTask():
            return Result(fits.add_task(request.definition, database, report))
        case requests.Refit():
            return Result(fits.refit(request.task, database, report))
        case requests.Validate():
            return Result(validation.validate_task(request, database, report))
        case requests.Compare():
            return Result(analyses.compare_methods(request, database, report))
        case requests.FindPanel():
            return Result(analyses.find_panel(request, database, report))


if __name__ == "__main__":
    serve(compute)
