from tests.fast.app.readers.conftest import cells, cohort, read, save, workbook  # noqa: F401
