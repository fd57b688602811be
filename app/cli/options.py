"""The arguments that commands share, and the knowledge base that they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from app.knowledge.base import KnowledgeBase
    from app.settings import Settings

OutputFormat = Literal["text", "tsv", "json"]

DataDir = Annotated[
    Path | None, typer.Option(help="The data folder, in place of CNSKB_DATA_DIR.", show_default=False)
]
Format = Annotated[OutputFormat, typer.Option(help="`tsv` and `json` hold every field.")]
Force = Annotated[bool, typer.Option("--force", is_eager=True, help="Replace the file if it exists.")]
Task = Annotated[str, typer.Argument(help="A task's id, such as tumour-type.", show_default=False)]
Class = Annotated[str | None, typer.Option("--class", help="Only this class.")]


def existing_file(help: str) -> Any:
    return typer.Argument(exists=True, dir_okay=False, help=help, show_default=False)


def existing_files(help: str) -> Any:
    return typer.Argument(exists=True, metavar="FILE_OR_FOLDER...", help=help, show_default=False)


def new_html_file(context: typer.Context, path: Path | None) -> Path | None:
    """Checked before the work is done. The command must also take `force`, which is read first."""
    from app.storage.files import check_new

    if path and path.suffix.lower() not in (".html", ".htm"):
        raise typer.BadParameter("This is a web page, so end its name in .html. It can save PNG images.")
    if path and not path.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {path.parent}.")
    if path and not context.params["force"]:
        check_new(path)
    return path


def html_file(help: str) -> Any:
    return typer.Option(dir_okay=False, callback=new_html_file, help=help)


def settings_from(**options: Any) -> Settings:
    from app.settings import load_settings  # loads pydantic, which `--help` does without

    return load_settings(**options)


def knowledge_base(data_dir: Path | None) -> KnowledgeBase:
    """A command asks one query at a time, so one worker's copy of the graph is enough."""
    from app.knowledge.base import KnowledgeBase

    return KnowledgeBase(settings_from(data_dir=data_dir, query_workers=1))
