"""What the usual column names mean. A pattern is matched against a whole `words.key`, or is a `_word`."""

import re
from collections.abc import Sequence

from app.readers.words import folded, key


def _word(pattern: str) -> re.Pattern[str]:
    """Finds the pattern between marks or ends, where `_` is a mark."""
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.I)


_ID = r"(?:ids?|names?|symbols?|identifiers?|accessions?|number|no|ref|version)"
_GENE = re.compile(
    r"(?:official|external|approved|associated|human)?"
    r"(?:gen|g[eè]nes?|m?rna|markers?|probes?|probesets?|features?|clone|image|reporter|orf|locus|locuslink|hugo|hgnc|ensembl|ensg"
    r"|entrez|ncbi|refseq|unigene|genbank|affy|transcript|transcriptcluster|tracking|symbols?)"
    rf"(?:gene)?(?:stable|short)?{_ID}{{0,2}}|idref|targetid|gid|egid|compositeelementref"
)
_SAMPLE = re.compile(
    rf"(?:samples?|specimen|patient|subject|case|array|(?:tumou?r)?(?:sample)?barcode){_ID}?"
)
_NEUTRAL = re.compile(r"ids?|names?|identifier|accession|uniqid|index|rownames?|unnamed0|indexlevel0")
_P_VALUE = r"p[\W_]?(?:val|value)s?|p\.value|pr\W+\w+\W*"
# Only a comparison of groups has these. They are looked for as words, as in `logFC.AvsB` or `p_val_adj`.
_COMPARISON = _word(
    rf"adj(?:usted)?[\W_]?(?:{_P_VALUE}|p)|(?:{_P_VALUE}|p)[\W_]?adj(?:ust(?:ed)?)?|[qs][\W_]?val(?:ue)?s?|fdr|fwer"
    r"|log2?[\W_]?fc|l2fc|lfc(?:se)?|(?:log2?[\W_]?)?fold[\W_]?change|base[\W_]?mean\w?|ave[\W_]?expr"
    r"|(?:^|(?:test|wald|lrt|[tfz])[\W_]?)stat(?:istic)?$"
)
_SIGNIFICANCE = _word(_P_VALUE)
_TEST_DETAIL = re.compile(
    r"[tbfzp]|lr|fc|logcpm|se(?:b|obs)?|stderr(?:or)?|ci[lr]|pct\d|value[12]|coef.*|beta|estimate|score|dispersion|df|weights?|rss"
    r"|.*sigma.*|.*stat|(?:var|tech)(?:obs|var)"
)
_SUMMARY = _word(r"mean|avg(?![\W_]signal)|average|median|sd|stdev|sem|variance|(?:min|max)_signal")
_EXTREME = _word(r"total|sum|min|max|std|var|cv")  # but `Total RNA` and `Max 2` are samples
_POSITION = (
    r"(?:gene|tx|chr|chrom|chromosome|genomic|probe)?(?:start|end|stop)(?:position|pos|bp)?|position|pos|tss"
    r"|chr|chrom|chromosome(?:name|scaffoldname)?|seqnames?|strand"
)
_ANNOTATION = re.compile(
    r"(?:gene|transcript|tx|exon|exonic|effective|eff|feature|cds|merged|median){0,3}"
    r"(?:length|len|width|size)(?:bp|kb)?|bp|basepairs|(?:percent|percentage|gene){0,2}gc(?:content|percent)?"
    r"|(?:gene)?(?:description|title|type|biotype)|cytoband|tax(?:on|onomy)?id|gweight|gorder|coverage|isopct"
    r"|(?:n|num|numberof)?exons|exoncount|(?:n|num)probes|rank"
    r"|(?:row|grand)?(?:total|sum|mean|average|avg|median|sd|stdev|variance)s?|row|rownumber|no|nr|notes?|comments?"
    r"|.*entrez.*|.*detection.*|.*abscall|.*beadstd?(?:err|ev).*|.*nbeads.*|.*conf(?:lo|hi)|cov"
    rf"|{_POSITION}"
)
_CLINICAL = re.compile(
    r"class|label|group|subgroup|subtype|type|target|diagnosis|histology|outcome|status|event|batch|cluster"
    r"|sex|gender|grade|stage|purity|rin|age(?:at[a-z]+|years|months|days)?|time|followup|survival[a-z]*"
    r"|(?:os|pfs|dfs|efs)(?:months|days|years|time|status|event)|eweight"
)
# Best first: values that allow for gene length are the most like an array's.
_MEASURES = (
    "[np]?tpm",
    "scaled.?estimate",
    "fpkm(?!.?uq)",
    "rpkm",
    "fpkm.?uq",
    "cpm|rpm",
    "(?:norm(?:ali[sz]ed)?|scaled).?counts?|counts?.(?:scaled|norm(?:ali[sz]ed)?)|normali[sz]ed|vst|rlog",
    "(?:gene.?)?expr(?:ession)?(?:.?(?:value|level))?|values?|(?:avg.?)?signal|intensity|abundance",
    "(?:raw|expected|est|read)?.?counts?|(?:num)?.?reads|(?<=.)raw|raw(?=.)|unstranded|stranded.(?:first|second)",
    "z.?scores?",
)
type Rank = tuple[int, bool]
_UNITS = 6  # the first measures, after which nobody names a sample
UNNAMED_MEASURE: Rank = (_UNITS + 2, False)  # `A` beside `A_TPM` or `A_counts`
_MEASURE = re.compile(
    r"(?<![^\W_])(?P<log>log(?:2|10)?[\W_]?)?(?:"
    + "|".join(f"({measure})" for measure in _MEASURES)
    + r")(?:.unstranded| ?\+ ?1)?(?![^\W_])",
    re.I,
)


def names_genes(heading: str) -> bool:
    return bool(_GENE.fullmatch(key(heading)))


def names_samples(heading: str) -> bool:
    return bool(_SAMPLE.fullmatch(key(heading)))


def names_rows(heading: str) -> bool:
    """Whether this heads a column of identifiers, of either kind."""
    return names_genes(heading) or names_samples(heading) or is_neutral(heading)


def is_neutral(heading: str) -> bool:
    return bool(_NEUTRAL.fullmatch(key(heading)))


def describes_genes(heading: str) -> bool:
    return heading == "#" or bool(
        _ANNOTATION.fullmatch(key(heading)) or _COMPARISON.search(heading) or _SIGNIFICANCE.search(heading)
    )


def describes_samples(heading: str) -> bool:
    return bool(_CLINICAL.fullmatch(key(heading)))


def is_position(heading: str) -> bool:
    return bool(re.fullmatch(_POSITION, key(heading)))


def is_bare_measure(heading: str) -> bool:
    found = measure(heading)
    return found is not None and not found[0]


def is_unit(heading: str) -> bool:
    """Whether the heading is just `TPM`, `FPKM` or the like, and not their logarithm."""
    found = measure(heading)
    return found is not None and not found[0] and found[1][0] <= _UNITS and not found[1][1]


def is_summary(heading: str) -> bool:
    rest = _EXTREME.sub("", heading)
    is_extreme = rest != heading and (key(rest) in ("", "row", "gene") or is_bare_measure(rest))
    return is_extreme or bool(_SUMMARY.search(heading))


def names_transcripts(heading: str) -> bool:
    return bool(re.fullmatch(r"(?:transcript|isoform|tx)(?:id|name)?|tname", key(heading)))


def is_of_sequencing(heading: str) -> bool:
    return bool(re.search(r"tpm|[fr]pkm|count|reads|isopct|effective", key(heading)))


def is_of_variants(header: Sequence[str]) -> bool:
    keys = set(map(key, header[:50]))
    return {"ref", "alt"} <= keys or not keys.isdisjoint(
        {"variantclassification", "referenceallele", "copynumber", "segmentmean"}
    )


def is_test_result(header: list[str]) -> bool:
    """A p-value for each sample, or beside one sample's values, only tells whether a gene was detected."""
    if any("sample" in key(name) for name in header[:50]) and any(map(is_bare_measure, header[:50])):
        return False  # a long table, whatever else it says of its genes
    if any(_COMPARISON.search(name) for name in header) or (
        len(header) <= 3 and not {"t", "FC"}.isdisjoint(header)
    ):
        return True
    p_values = [name for name in header if _SIGNIFICANCE.search(name) and "detection" not in key(name)]
    return (
        len(p_values) == 1
        and bool(_SIGNIFICANCE.fullmatch(p_values[0]))
        and not any(map(is_bare_measure, header))
    )


def is_test_detail(heading: str) -> bool:
    return bool(_TEST_DETAIL.fullmatch(key(heading)))


def measure(heading: str) -> tuple[str, Rank] | None:
    """Splits `S1_TPM` into its sample and its measure's rank (lower is better), if it names a measure."""
    matches = list(_MEASURE.finditer(folded(heading)))
    if not matches:
        return None
    rank = min(((match.lastindex or 0) - 1, bool(match["log"])) for match in matches)
    return _MEASURE.sub("", heading).strip(" _.-:()[]"), rank
