"""The graph as files for Protégé and other tools. The same chunks always give the same bytes."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Literal, get_args
from xml.etree import ElementTree

import pyoxigraph as ox

from ontology.errors import OntologyError
from ontology.exchange.anonymity import KNOWLEDGE_OWNERS, without_patients
from ontology.store.lines import BUILT_IN, TYPE, Line, iri, is_blank, lines_of, units
from ontology.vocabulary import BASE, BGO, BGO_ONTOLOGY, CNS, CNS_ONTOLOGY, PREFIXES, RESOURCES, import_iri

Format = Literal["rdfxml", "turtle", "jsonld", "zip"]
Content = Literal["all", "schema", "knowledge"]

_OWNERS = {"all": ("",), "schema": ("module:",), "knowledge": KNOWLEDGE_OWNERS}
_SYNTAXES = {"rdfxml": ox.RdfFormat.RDF_XML, "turtle": ox.RdfFormat.TURTLE, "jsonld": ox.RdfFormat.JSON_LD}
# Our resources' paths would be written as escaped local names, which not every parser reads.
_PREFIXES = {name: namespace for name, namespace in PREFIXES.items() if not namespace.startswith(RESOURCES)}
_IMPORTS, _ONTOLOGY = iri("owl:imports"), iri("owl:Ontology")
_INDIVIDUAL = iri("owl:NamedIndividual")


def export(
    chunks: Iterable[tuple[str, str]], *, format: Format = "rdfxml", content: Content = "all"
) -> bytes:
    """One merged document, or a zip of modules, from (owner, N-Triples) pairs."""
    for option, allowed in ((format, get_args(Format)), (content, get_args(Content))):
        if option not in allowed:
            raise OntologyError(f"Cannot export {option!r}: choose one of {', '.join(allowed)}.")
    owned = {
        owner: lines_of(owner, triples) for owner, triples in chunks if owner.startswith(_OWNERS[content])
    }
    owned = _with_imports_tidied(owned)
    if content == "knowledge":
        owned = without_patients(owned)
    if format == "zip":
        return _zip(_modules(owned))
    return _document(_merged(owned), _SYNTAXES[format])


def _with_imports_tidied(owned: dict[str, list[Line]]) -> dict[str, list[Line]]:
    """Imported files lose their headers, and their notes on statements that no longer hold.

    An OWL tool would take such a note as the statement itself, and so bring a stale relation back.
    """
    imported = {owner: units(lines) for owner, lines in owned.items() if owner.startswith("import:")}
    noted = {statement for each in imported.values() for unit in each if (statement := _noted_by(unit))}
    stale = noted.difference(*owned.values()) if noted else noted
    return owned | {
        owner: _without_header(line for unit in each if _noted_by(unit) not in stale for line in unit)
        for owner, each in imported.items()
    }


def _noted_by(unit: list[Line]) -> tuple[str, ...] | None:
    """The statement about one of our resources that an axiom annotation is on."""
    values = {predicate: value for _, predicate, value in unit}
    statement = tuple(
        values.get(iri(f"owl:annotated{part}"), "") for part in ("Source", "Property", "Target")
    )
    return statement if statement[0].startswith(f"<{RESOURCES}") and not is_blank(statement[2]) else None


def _without_header(lines: Iterable[Line]) -> list[Line]:
    """A document can be one ontology only. Any other keeps just its description."""
    return [
        line
        for line in lines
        if line[1] not in (_IMPORTS, iri("owl:versionIRI")) and line[1:] != (TYPE, _ONTOLOGY)
    ]


def _merged(owned: dict[str, list[Line]]) -> Iterable[Line]:
    modules = {
        "module:bgo": _without_header(owned["module:bgo"]),
        "module:cns": [line for line in owned["module:cns"] if line[1] != _IMPORTS],
    }
    return chain.from_iterable((owned | modules).values())


def _modules(owned: Mapping[str, list[Line]]) -> dict[str, tuple[str, list[Line]]]:
    """File name -> ontology IRI and triples. cnskb.owl holds the data, and imports all the others."""
    bgo, imported = list(owned["module:bgo"]), []
    data: list[Line] = []
    modules = {"bgo.owl": (BGO_ONTOLOGY, bgo), "cns.owl": (CNS_ONTOLOGY, owned["module:cns"])}
    for owner, lines in sorted(owned.items()):
        kind, _, name = owner.partition(":")
        if kind == "import":
            imported.append(import_iri(name))
            header = _header(imported[-1], [CNS_ONTOLOGY])
            modules[f"import-{len(imported)}.owl"] = (imported[-1], header + lines)
        elif kind != "module":
            for line in lines:
                (bgo if _belongs_to_bgo(kind, line) else data).append(line)
    root = f"{BASE}knowledge-base"
    return modules | {"cnskb.owl": (root, _header(root, [CNS_ONTOLOGY, *imported]) + data)}


def _belongs_to_bgo(kind: str, line: Line) -> bool:
    subject, *rest = line
    if any(term.startswith(f"<{CNS}") for term in rest):
        return False
    if kind in ("gene", "term"):
        return not subject.startswith(f"<{PREFIXES['gene']}")
    return any(term.startswith(f"<{BGO}") for term in rest)


def _header(ontology: str, imports: list[str]) -> list[Line]:
    return [(f"<{ontology}>", TYPE, _ONTOLOGY), *((f"<{ontology}>", _IMPORTS, f"<{it}>") for it in imports)]


def _document(lines: Iterable[Line], syntax: ox.RdfFormat) -> bytes:
    """Sorted, with the header first and each subject's declaration first.

    Individuals are declared here, not in the graph, where the declarations would only take up room.
    """
    distinct = set(lines)
    typed = [(subject, kind) for subject, predicate, kind in distinct if predicate == TYPE]
    headers = {subject for subject, kind in typed if kind == _ONTOLOGY}
    distinct.update(
        (subject, TYPE, _INDIVIDUAL)
        for subject, kind in typed
        if subject.startswith("<") and not kind.startswith(BUILT_IN)
    )
    ordered = sorted(
        f"{subject not in headers:d}{subject} {not (predicate == TYPE and value.startswith(BUILT_IN)):d}"
        f"{predicate} {value} .\n"
        for subject, predicate, value in distinct
    )
    text = "".join(f"{subject[1:]} {rest[1:]}" for subject, rest in (line.split(" ", 1) for line in ordered))
    triples = ox.parse(text, ox.RdfFormat.N_TRIPLES, lenient=True)
    return ox.serialize(triples, format=syntax, prefixes=_PREFIXES) or b""


def _zip(modules: Mapping[str, tuple[str, list[Line]]]) -> bytes:
    catalogue = ElementTree.Element(
        "catalog", prefer="public", xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"
    )
    for name, (ontology, _) in modules.items():
        ElementTree.SubElement(catalogue, "uri", name=ontology, uri=name)
    ElementTree.indent(catalogue)
    files = {name: _document(lines, ox.RdfFormat.RDF_XML) for name, (_, lines) in modules.items()}
    files["catalog-v001.xml"] = ElementTree.tostring(catalogue, encoding="utf-8", xml_declaration=True)

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)  # dated 1980, not today
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
