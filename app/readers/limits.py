"""How much a file may hold before it is refused."""

from dataclasses import dataclass

from app.errors import TooLarge

# Names cost far more memory than numbers do, so a long, thin file is bounded apart from its cells.
MAX_ROWS_OR_COLUMNS = 2_000_000
MAX_TEXT_BYTES = 256 * 2**20
MAX_FILES = 50_000


@dataclass(frozen=True)
class Limits:
    """The defaults admit 10,000 samples x 60,000 features, written as text at full precision."""

    unpacked_bytes: int = 16 * 2**30
    cells: int = 750_000_000

    def check_bytes(self, size: int) -> None:
        if size > self.unpacked_bytes:
            raise TooLarge(
                f"it unpacks to more than the limit of {self.unpacked_bytes:,} bytes; "
                "split it, or raise the limit on unpacked size"
            )

    def check_cells(self, cells: int) -> None:
        if cells > self.cells:
            raise TooLarge(
                f"it has more than the limit of {self.cells:,} cells; "
                "split it, or raise the limit on matrix cells"
            )

    def check_shape(self, rows: int, columns: int) -> None:
        self.check_cells(rows * columns)
        if max(rows, columns) > MAX_ROWS_OR_COLUMNS:
            raise TooLarge(f"it has more than the limit of {MAX_ROWS_OR_COLUMNS:,} rows or columns; split it")

    def check_files(self, count: int) -> None:
        if count > MAX_FILES:
            raise TooLarge(f"it holds more than the limit of {MAX_FILES:,} files; give a part of them")

    def check_text(self, size: int) -> None:
        if size > MAX_TEXT_BYTES:
            raise TooLarge(
                f"its names and annotations pass the limit of {MAX_TEXT_BYTES:,} bytes; "
                "remove the columns that are not needed"
            )


DEFAULT_LIMITS = Limits()
