"""The counts that some formats declare, and that show a file to have been cut short."""

from app.errors import BadInput


def as_count(cell: str) -> int | None:
    return int(cell) if cell.isdecimal() and len(cell) < 15 else None


def check_count(kind: str, what: str, declared: int, found: int) -> None:
    if declared != found:
        raise BadInput(
            f"the {kind} header declares {declared} {what} but the file has {found}; "
            "it may have been cut short or edited: restore it, or correct the count"
        )
