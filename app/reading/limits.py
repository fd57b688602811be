"""How much a file may hold before it is refused."""

from dataclasses import dataclass

from app.errors import TooLarge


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
