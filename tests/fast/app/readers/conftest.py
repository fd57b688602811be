import io

import openpyxl
import pytest

from app.genes.catalogue import load_catalogue
from app.readers.cohort import read_cohort
from app.readers.expression import read_expression


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes text or bytes to a file without an extension."""
    folder = tmp_path_factory.mktemp("files")

    def write(content, name="upload"):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read(save):
    """Reads content as the service does, with the gene catalogue."""
    defaults = {"is_gene": load_catalogue().is_gene, "dtype": float}
    return lambda content, **options: read_expression(save(content), **defaults | options)


@pytest.fixture(scope="session")
def cohort(save):
    def read_both(matrix, table, labels=("label",), **options):
        return read_cohort(save(matrix), table and save(table, "clinic.csv"), labels=labels, **options)

    return read_both


@pytest.fixture(scope="session")
def cells():
    """An expression as {sample: {feature: value}}, without its gaps."""
    return lambda expression: {
        sample: {name: value for name, value in zip(expression.features, row, strict=True) if value == value}
        for sample, row in zip(expression.samples, expression.values.tolist(), strict=True)
    }


@pytest.fixture(scope="session")
def workbook():
    def build(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(content := io.BytesIO())
        return content.getvalue()

    return build
