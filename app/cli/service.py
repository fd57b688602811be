"""Running the service, and keeping its record safe."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import DataDir, existing_file, settings_from
from app.cli.output import say


def serve(
    host: Annotated[
        str | None, typer.Option(help="By default 127.0.0.1. Any but loopback needs a token.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="By default 8000.", min=0, max=65535)] = None,
    data_dir: DataDir = None,
) -> None:
    """Serve the pages, REST and SPARQL."""
    from app.server.serve import serve

    serve(settings_from(host=host, port=port, data_dir=data_dir), say)


def backup(file: Annotated[Path, typer.Argument(help="The new file.")], data_dir: DataDir = None) -> None:
    """Copy everything that is stored into one file. A server may be running."""
    from app.storage.backup import back_up

    back_up(settings_from(data_dir=data_dir).data_dir, file)
    say(f"Wrote {file}. It holds patient data; `cnskb restore` reads it.")


def restore(
    file: Annotated[Path, existing_file("A file that `cnskb backup` wrote.")], data_dir: DataDir = None
) -> None:
    """Start a new data folder from a backup."""
    from app.storage import backup

    folder = settings_from(data_dir=data_dir).data_dir
    backup.restore(file, folder)
    say(f"Restored into {folder}.")
