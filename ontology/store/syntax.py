"""What a user's query must pass before Oxigraph runs it, and readable syntax errors."""

import re
import string
from itertools import accumulate

import pyoxigraph as ox

from ontology.store.errors import QueryError
from ontology.vocabulary import BASE, PREFIXES

MAX_NESTING = 100
READ_ONLY = "This endpoint is read-only and runs no SPARQL Update. Change the data through /api."

_ESCAPE = re.compile(r"\\\\|\\(?:u|U0000)(00[4-7][0-9A-Fa-f])")
_TEXT = re.compile(
    r"""\\. | <[^<>"{}|^`\s]*> | \#[^\r\n]*
    | "{3}(?:\\.|[^\\])*?"{3} | '{3}(?:\\.|[^\\])*?'{3} | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    """,
    re.VERBOSE | re.DOTALL,
)
_BRACKET = re.compile(r"[(){}\[\]]")
_SERVICE = re.compile("(ser)(v)(ice)", re.IGNORECASE | re.ASCII)
_SERVICE_CLAUSE = re.compile(r"(?<![?$:])service(?:\s*silent)?\s*(?:[?$]\w+|[\w.-]*:[^\s{]*)?\s*\{", re.I)
_GRAPH_OR_TEXT = re.compile(
    r"(?<![\w?$:.@-])(from(?:\s*named)?|graph)(?:\s*<([^<>\s]*)>|\s+([\w.-]*:[^\s{]*)) | " + _TEXT.pattern,
    _TEXT.flags | re.IGNORECASE,
)
_UPDATE = re.compile(r"(?<![\w?$:-])(insert|delete|load|clear|create|drop|copy|move|add)(?![\w:.-])", re.I)
_POSITION = re.compile(r"error at (\d+):(\d+):")
_PREFIX_USED = re.compile(r"(?<![\w:-])([A-Za-z][\w-]*):")
_PREFIX_DECLARED = re.compile(r"prefix\s*([\w-]+):", re.IGNORECASE)
_REMARK = re.compile(r"\b[A-Z][A-Za-z]+(?: [A-Za-z*]+){2,}")
_WORD_END = re.compile(r"(?<=[^ \t\r\n])(?![^ \t\r\n])")
_ROOM = " " * 20
_SLIPS = {
    r"[\u2018\u2019\u201c\u201d]": "Write straight quotes, \" or ', in place of curly ones",
    r"\xa0": "Replace the non-breaking space with a plain one",
    r"==": "Write `=` to compare, not `==`",
    r"<>": "Write `!=`, not `<>`",
    r"(?i)\s(and|or)\Z": "Write `&&` for AND, and `||` for OR",
    r"[=<>,]\s*(?!true|false)[^\W\d][\w-]*[\s)]*\Z": "Put text in quotes, or start a variable with `?`",
}


def screened(query: str) -> str:
    """The text to run, sure to hold no SERVICE clause. Raises QueryError or Oxigraph's SyntaxError."""
    query = _decoded(query)
    _refuse_deep_nesting(query)
    if _SERVICE.search(query):
        _parse_without_service(query)
    return query


def graphs_named(query: str) -> list[tuple[str, str]]:
    """Each FROM, FROM NAMED or GRAPH that names a graph, with that name as it is written."""
    found = _GRAPH_OR_TEXT.findall(_decoded(query))
    return [(keyword.upper(), iri or prefixed) for keyword, iri, prefixed in found if keyword]


def syntax_error(query: str, error: SyntaxError) -> QueryError:
    """In a few words, where Oxigraph lists tokens by the screenful."""
    query = _decoded(query)
    code = _code(query)
    if _UPDATE.search(code):
        return QueryError(READ_ONLY)
    if _SERVICE_CLAUSE.search(code):
        return QueryError("SERVICE is not allowed: queries cannot reach the network. Remove the clause.")
    remarks = _REMARK.findall(str(error))
    if unknown := sorted({*_PREFIX_USED.findall(code)} - {*_PREFIX_DECLARED.findall(code), *PREFIXES}):
        remarks = [f"Declare `{unknown[0]}:` with PREFIX, or use one of {', '.join(PREFIXES)}"]
    if not (read := _through_the_fault(query)):
        return QueryError(f"Syntax error: {' '.join(str(error).split())}")
    line, word = read.count("\n") + 1, re.split(r"[ \t\r\n]", read)[-1]
    column = len(read.rpartition("\n")[2]) - len(word) + 1
    excerpt, end = " ".join(read.split())[-40:], read[-len(word) - 2 :]
    slips = [advice for slip, advice in _SLIPS.items() if re.search(slip, end)]
    position = f"Syntax error at line {line}, column {column}: `{excerpt}`"
    return QueryError(". ".join([position, *(remarks or slips[:1])]) + ".", line=line)


def _through_the_fault(query: str) -> str | None:
    """The query up to the end of the word at which parsing fails.

    Oxigraph's position overshoots by the longest keyword that it tried, so each word gets room for that.
    The last line keeps the text from ever being run.
    """
    try:
        ox.Store().query(_WORD_END.sub(_ROOM, query) + "\n\0", prefixes=PREFIXES, base_iri=BASE)
    except SyntaxError as error:
        if found := _POSITION.match(str(error)):
            *earlier, line = query.split("\n")[: int(found[1])]
            ends = [end.start() for end in _WORD_END.finditer(line)]
            reach = (end for count, end in enumerate(ends, 1) if end + count * len(_ROOM) >= int(found[2]))
            cut = next(reach, None) if len(earlier) + 1 == int(found[1]) else None
            return "\n".join([*earlier, line[:cut]]).rstrip(" \t\r\n")
    return None


def _decoded(query: str) -> str:
    """SPARQL 1.1 lets a code point escape stand anywhere, so also within a keyword."""
    return _ESCAPE.sub(_escaped_letter, query.removeprefix("\ufeff"))


def _escaped_letter(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16)) if escape[1] else ""
    return character if character.isalpha() else escape[0]


def _code(query: str) -> str:
    """The query without strings, IRIs and comments. Close enough for messages; never a safeguard."""
    return _TEXT.sub(" ", query)


def _refuse_deep_nesting(query: str) -> None:
    """The parser is recursive: without this, a stack overflow would cost the worker its loaded graph."""
    if sum(map(query.count, "({[")) > MAX_NESTING:
        depths = accumulate(1 if bracket in "({[" else -1 for bracket in _BRACKET.findall(_code(query)))
        if max(depths, default=0) > MAX_NESTING:
            raise QueryError(f"The query nests brackets more than {MAX_NESTING} deep. Flatten it.")


def _parse_without_service(query: str) -> None:
    """Oxigraph runs SERVICE and has no switch for it, so its own parser decides where the word is a keyword.

    Misspelt everywhere, the word still serves in a name, a string or a comment, and only there. The new
    spelling is unused and keeps the case: else two prefixes could merge and make another parse possible.
    """
    lowered = query.lower()
    letter = next((c for c in string.ascii_lowercase if f"ser{c}ice" not in lowered), None)
    if letter is None:
        raise QueryError(
            "The query cannot be told free of SERVICE, which is not allowed. Leave the word out."
        )
    misspelt = _SERVICE.sub(lambda m: m[1] + (letter if m[2] == "v" else letter.upper()) + m[3], query)
    ox.Store().query(misspelt, prefixes=PREFIXES, base_iri=BASE)
