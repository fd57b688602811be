"""Small files that would unpack to more than memory holds."""

import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.errors import TooLarge
from app.readers.limits import Limits

# Each file below needs at least 2 GB to be read whole. The cap allows 600 MB more than the imports took.
CAPPED = """
import resource, sys, psutil
from app.errors import TooLarge
from app.readers.expression import read_expression
from app.readers.limits import Limits
from app.readers.sources import parquet, workbook
import pyarrow
pyarrow.set_memory_pool(pyarrow.system_memory_pool())
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 600 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sys.argv[1:]:
    try:
        read_expression(path, limits=Limits(unpacked_bytes=100_000_000, cells=2_000_000))
    except TooLarge as error:
        print(error)
"""


def repacked(book, change):
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(content := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if "sheet1" in name else source.read(name))
    return content.getvalue()


def with_one_text_repeated(book):
    row = b"<row>" + b'<c t="s"><v>0</v></c>' * 10_000 + b"</row></sheetData>"
    content = io.BytesIO(repacked(book, lambda xml: xml.replace(b"</sheetData>", row)))
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr("xl/SharedStrings.xml", b"<sst><si><t>" + b"G" * 300_000 + b"</t></si></sst>")
    return content.getvalue()


def parquet(columns, groups=1):
    table = pa.table(columns)
    with pq.ParquetWriter(content := io.BytesIO(), table.schema) as writer:
        for _ in range(groups):
            writer.write_table(table)
    return content.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on a process's data")
def test_refusals_come_before_memory_runs_out(save, workbook):
    book = workbook(data=[["gene", "A"], ["TP53", 1]])
    swollen = bytearray(book)
    entry = swollen.rindex(b"PK\x01\x02")
    swollen[entry + 24 : entry + 28] = (2**31).to_bytes(4, "little")
    header = gzip.compress(b"gene" + b"".join(b"\tS%d" % n for n in range(999)) + b"\n")
    long_name = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["G" * 50_000])
    files = {
        "cells.gz": (header + gzip.compress((b"G" + b"\t0" * 999 + b"\n") * 1000) * 1000, "2,000,000 cells"),
        "line.gz": (gzip.compress(b"0" * 2**21) * 1000, "line longer"),
        "blank.gz": (gzip.compress(b"\n" * 2**21) * 1000, "limit of 2,000,000"),
        "bytes.gz": (gzip.compress((b"G" * 2000 + b"\t0\n") * 1000) * 1000, "100,000,000 bytes"),
        "far.xlsx": (
            repacked(book, lambda xml: xml.replace(b'r="B2"', b'r="XFD1048576"')),
            "2,000,000 cells",
        ),
        "repeated.xlsx": (with_one_text_repeated(book), "names and annotations"),
        "swollen.xlsx": (swollen, "100,000,000 bytes"),
        "cells.parquet": (
            parquet({f"S{n}": pa.nulls(10**6, pa.int8()) for n in range(20)}, 30),
            "2,000,000 cells",
        ),
        "names.parquet": (parquet({"gene": long_name, "A": np.zeros(100_000)}), "100,000,000 bytes"),
        "claims.gct": ("#1.2\n900000000\t1\nName\tDescription\tA\n", "2,000,000 cells"),
    }
    paths = [save(content, name) for name, (content, _) in files.items()]
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for line, (name, (_, reason)) in zip(run.stdout.splitlines(), files.items(), strict=True):
        assert line.startswith(name)
        assert reason in line


def test_text_is_read_without_the_libraries_that_are_slow_to_import(save):
    files = [save("gene,A,B\nTP53,1.5,NA\nTP53,2,3\n\n", "a"), save('"TP53" 1\n"MYC" 2\n', "b")]
    program = "import sys, app.readers.batch as b; b.read_batch(sys.argv[1:]); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", program, *files], capture_output=True, text=True, check=True)
    assert {"pandas", "scipy", "h5py", "rdata"}.isdisjoint(run.stdout.split())


def test_many_samples_of_few_genes_take_little_memory(read):
    content = "sample,TP53,EGFR,MYC\n" + "".join(f"S{n},1,2,{n % 7}\n" for n in range(20_000))
    read(content[:21] + "S,1,2,3\n")  # loads the catalogue
    tracemalloc.start()
    shape, peak = read(content).values.shape, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shape == (20_000, 3)
    assert peak < 30 * 2**20


def test_a_file_that_only_seems_vast_is_read(read, monkeypatch):
    monkeypatch.setattr("app.readers.sources.text._WHOLE_PIECE", 2**21)
    random = np.random.default_rng(0)
    rows = [f"G{n}" + "\t0" * 100 for n in range(12_000)]
    rows += [f"{random.bytes(500).hex()}" + "\t1" * 100 for _ in range(4000)]
    text = "\n".join(["gene" + "".join(f"\tS{n}" for n in range(100)), *rows])
    values = read(gzip.compress(text.encode(), 1), limits=Limits(cells=1_600_000)).values
    assert (values.shape, values.sum()) == ((100, 16_000), 400_000)


def test_a_matrix_at_the_limit_is_read_and_one_past_it_is_not(read, workbook):
    rows = [["gene", "A", "B"], ["TP53", 1, 2], ["MYC", 3, 4]]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    for content in (text, workbook(data=rows), parquet({"gene": ["TP53", "MYC"], "A": [1, 3], "B": [2, 4]})):
        assert read(content, limits=Limits(cells=4)).values.size == 4
        with pytest.raises(TooLarge, match="limit of 3 cells"):
            read(content, limits=Limits(cells=3))


def test_the_defaults_admit_the_largest_real_use():
    assert Limits().cells >= 10_000 * 60_000
    assert Limits().unpacked_bytes >= 10_000 * 60_000 * len("-1234.5678901234567\t")
