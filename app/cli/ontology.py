"""Querying the graph, and moving ontologies in and out."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.cli.options import DataDir, Force, existing_file, knowledge_base
from app.cli.output import line, table, write


def query(
    sparql: Annotated[
        str | None, typer.Argument(help="A query, a file that holds one, or an example's name.")
    ] = None,
    format: Annotated[
        Literal["tsv", "csv", "json", "xml", "ttl", "nt", "rdf", "jsonld"] | None,
        typer.Option(help="By default a table, or Turtle for a graph."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Run a SPARQL query. With none, list the examples."""
    import csv
    import io

    from app.errors import BadInput
    from ontology.queries import examples

    if not sparql:
        table(("example", "question"), ((example.name, example.title) for example in examples()))
        return
    if os.path.isfile(sparql):  # noqa: PTH113 - Path.is_file raises for a text as long as a query
        sparql = Path(sparql).read_text(encoding="utf-8-sig", errors="replace")
    text = {example.name: example.text for example in examples()}.get(sparql, sparql)
    if re.fullmatch(r"[\w./\\:~-]+", text):
        raise BadInput(f"There is no file or example named {text!r}. `cnskb query` lists the examples.")
    with knowledge_base(data_dir) as kb:
        answer = kb.ontology.queries.run(text, "text/csv, text/turtle, */*;q=0.1", format=format)
    if format or not answer.media_type.startswith("text/csv"):
        sys.stdout.buffer.write(answer.body)
    else:
        csv.field_size_limit(max(len(answer.body), csv.field_size_limit()))
        header, *rows = csv.reader(io.StringIO(answer.body.decode(), newline=""))
        table(header, (row or [""] for row in rows))


def export(
    file: Annotated[
        Path, typer.Argument(help="Its ending picks the format: .owl, .ttl, .jsonld, or .zip of the modules.")
    ],
    content: Annotated[
        Literal["all", "knowledge", "schema"], typer.Option(help="`knowledge` leaves out patient-level data.")
    ] = "all",
    force: Force = False,
    data_dir: DataDir = None,
) -> None:
    """Write the ontology as a file that Protégé opens without a network."""
    from app.errors import BadInput
    from app.knowledge.services.ontology import FILE_TYPES

    suffix = {".rdf": ".owl", ".xml": ".owl", ".json": ".jsonld"}.get(
        file.suffix.lower(), file.suffix.lower()
    )
    if suffix not in FILE_TYPES:
        raise BadInput(
            f"The format of {file.name} is unknown. End its name with one of {', '.join(FILE_TYPES)}."
        )
    with knowledge_base(data_dir) as kb:
        write(file, [kb.ontology.export(FILE_TYPES[suffix][0], content)], force=force)


def import_(
    file: Annotated[
        Path, existing_file("An OWL file, such as the original BGO or an export edited in Protégé.")
    ],
    name: Annotated[str | None, typer.Option(help="By default, the file's name.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Keep an ontology, to be queried with the rest."""
    with knowledge_base(data_dir) as kb:
        imported = kb.ontology.add(file, name)
    for sentence in imported.effect.split("\n"):
        line(sentence)


def validate(data_dir: DataDir = None) -> None:
    """Check the graph against its SHACL shapes and, where Java is installed, for consistency."""
    with knowledge_base(data_dir) as kb:
        report = kb.ontology.validate()
    for text in str(report).splitlines():
        line(text)
    if not report.valid:
        raise typer.Exit(1)


def publish(
    url: Annotated[str, typer.Argument(help="The store's SPARQL Update address.", show_default=False)],
    graph: Annotated[str | None, typer.Option(help="The IRI of the graph to replace.")] = None,
    user: Annotated[
        str | None,
        typer.Option(envvar="CNSKB_PUBLISH_USER", help="The password comes from CNSKB_PUBLISH_PASSWORD."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Replace one named graph in an external SPARQL 1.1 store, patient-level data included."""
    with knowledge_base(data_dir) as kb:
        line(f"Published {kb.ontology.publish(url, graph, user)} triples.")
