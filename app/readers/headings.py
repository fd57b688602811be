"""What the usual column names mean. Every pattern is matched against a whole `words.key`."""

import re

from app.readers.words import folded, key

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
_STATISTIC = (
    r"(?:adj)?p(?:val|value|adj)|q(?:val|value)|fdr|log2?(?:fc|foldchange)|foldchange|lfcse|stat"
    r"|basemean|aveexpr"
)
_POSITION = (
    r"(?:gene|tx|chr|chrom|chromosome|genomic|probe)?(?:start|end|stop)(?:position|pos|bp)?|position|pos|tss"
    r"|chr|chrom|chromosome(?:name|scaffoldname)?|seqnames?|strand"
)
_ANNOTATION = re.compile(
    r"(?:gene|transcript|tx|exon|exonic|effective|eff|feature|cds|merged|median){0,3}"
    r"(?:length|len|width|size)(?:bp|kb)?|(?:percent|percentage|gene){0,2}gc(?:content|percent)?"
    r"|(?:gene)?(?:description|title|type|biotype)|cytoband|tax(?:on|onomy)?id|gweight|gorder|coverage|isopct"
    r"|(?:n|num|numberof)?exons|exoncount|(?:n|num)probes|rank"
    r"|(?:row|grand)?(?:total|sum|mean|average|avg|median|sd|stdev|variance)s?|row|rownumber|no|nr|notes?|comments?"
    r"|.*entrez.*|.*detection(?:p|pval|pvalue)?|.*abscall|.*beadstderr|.*nbeads|fpkmconf(?:lo|hi)"
    rf"|{_POSITION}|{_STATISTIC}"
)
_CLINICAL = re.compile(
    r"class|label|group|subgroup|subtype|type|target|diagnosis|histology|outcome|status|event|batch|cluster"
    r"|sex|gender|grade|stage|purity|rin|age(?:at[a-z]+|years|months|days)?|time|followup|survival[a-z]*"
    r"|(?:os|pfs|dfs|efs)(?:months|days|years|time|status|event)|eweight"
)
# Best first: values that allow for gene length are the most like an array's.
_MEASURES = (
    "tpm",
    "scaled.?estimate",
    "fpkm(?!.?uq)",
    "rpkm",
    "fpkm.?uq",
    "cpm|rpm",
    "norm(?:ali[sz]ed)?.?counts?|normali[sz]ed|vst|rlog",
    "(?:gene.?)?expr(?:ession)?(?:.?(?:value|level))?|values?|(?:avg.?)?signal|intensity|abundance",
    "(?:raw|expected|est|read)?.?counts?|(?:num)?.?reads|raw|unstranded|stranded.(?:first|second)",
    "z.?scores?",
)
_MEASURE = re.compile(
    r"(?<![^\W_])(log(?:2|10)?[\W_]?)?(?:"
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
    return heading == "#" or bool(_ANNOTATION.fullmatch(key(heading)))


def describes_samples(heading: str) -> bool:
    return bool(_CLINICAL.fullmatch(key(heading)))


def is_position(heading: str) -> bool:
    return bool(re.fullmatch(_POSITION, key(heading)))


def is_bare_measure(heading: str) -> bool:
    found = measure(heading)
    return found is not None and not found[0]


def is_test_statistic(heading: str) -> bool:
    return bool(re.fullmatch(_STATISTIC, key(heading)))


def measure(heading: str) -> tuple[str, tuple[int, bool]] | None:
    """Splits `S1_TPM` into its sample and its measure's rank (lower is better), if it names a measure."""
    matches = list(_MEASURE.finditer(folded(heading)))
    if not matches:
        return None
    rank = min((match.lastindex or 0, bool(match[1])) for match in matches)
    return _MEASURE.sub("", heading).strip(" _.-:()[]"), rank
