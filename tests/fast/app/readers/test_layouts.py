"""The tables that tools write, on a made-up genome: each gives its samples' values, or is refused."""

import numpy as np
import pandas as pd
import pytest

from app.errors import BadInput

random = np.random.default_rng(0)
GENES = [f"ENSG{n:011}" for n in range(120)]
LEVELS = random.normal(4, 2, (len(GENES), 1))
WIDE = pd.DataFrame(np.exp(LEVELS + random.normal(0, 0.4, (len(GENES), 3))), GENES, ["T1", "T2", "T3"])
WIDE = WIDE.round(2).rename_axis("gene")
LONG = WIDE.reset_index().melt("gene", var_name="sample", value_name="tpm")
ONE = WIDE["T1"]


def noise(low=0.0, high=1.0):
    return random.uniform(low, high, len(GENES)).round(4)


def each(**suffixes):
    """Every sample's columns, from patterns such as `{}_FPKM`."""
    return pd.DataFrame(
        {p.format(s): make(WIDE[s]) for s in WIDE for p, make in suffixes.items()}, WIDE.index
    )


def tsv(table, **options):
    return table.to_csv(sep="\t", **options)


def tidy(table):
    return tsv(table, index=False)


def two_headers(upper):
    lower = "gene_id" + "\tcount\tTPM" * 3
    return f"{upper}\n{lower}\n" + tsv(each(**{"{}c": lambda v: v * 7, "{}": lambda v: v}), header=False)


def same(values):
    return values


def any_p(_):
    return noise()


DESEQ = pd.DataFrame({"baseMean": ONE, "log2FoldChange": noise(-3, 3), "stat": noise(-9, 9), "padj": noise()})
AGES = LONG["sample"].map({"T1": 4, "T2": 57, "T3": 9})
TRANSCRIPTS = pd.concat([WIDE * 0.25, WIDE * 0.75]).reset_index()
TRANSCRIPTS.insert(0, "transcript_id", [f"ENST{n:011}.1" for n in range(len(TRANSCRIPTS))])

THREE_SAMPLES = {
    "long, with what describes samples and genes": tidy(
        LONG.assign(age=AGES, weight=AGES * 2.5, height=AGES + 90, site=AGES % 2, tissue="brain", gc=0.4)
    ),
    "long, by gene, with row numbers": tsv(LONG.sort_values("gene").reset_index(drop=True)),
    "long, with two measures": tidy(LONG.assign(count=LONG["tpm"] * 7)),
    "long, under unknown headings": tidy(LONG.assign(a=AGES).set_axis(["x", "who", "y", "years"], axis=1)),
    "long, with patients of two samples": tidy(LONG.assign(patient=np.where(AGES > 5, "P1", "P2"))),
    "long, with probes": tidy(LONG.assign(probe=list(range(len(GENES))) * 3)),
    "long, with means of probes": tidy(LONG.rename(columns={"tpm": "mean_expression"}).assign(age=AGES)),
    "long, with a fold change": tidy(LONG.assign(fold_change=1.5)),
    "Cuffdiff's tracking": tsv(each(**{"{}_FPKM": same, "{}_conf_lo": lambda v: v / 2, "{}_spread": same})),
    "GenomeStudio": tsv(
        each(
            **{"MIN_Signal-{}": same, "AVG_Signal-{}": same, "NARRAYS-{}": lambda _: 1, "Detection-{}": any_p}
        )
    ),
    "a p-value after each sample": tsv(each(**{"{}": same, "{}.pval": any_p})),
    "the same under unknown headings": tsv(each(**{"{}": same, "{} Nachweis": any_p})),
    "values beside their z-scores": tsv(each(**{"{}": same, "{}_zscore": lambda v: v - 5})),
    "samples over measures": two_headers("Hybridization REF\tT1\tT1\tT2\tT2\tT3\tT3"),
    "merged cells over measures": two_headers("\tT1\t\tT2\t\tT3\t"),
    "R2 with many tracks": "#H:hugo\tT1\tT2\tT3\n"
    + "".join(f"#track{n}\ta\tb\tc\n" for n in range(40))
    + tsv(WIDE, header=False),
    "Xena": tsv(WIDE.rename_axis("sample")),
    "summaries": tsv(WIDE.assign(mean_TPM=WIDE.mean(axis=1), row_sd=WIDE.std(axis=1))),
    "annotations under unknown headings": tsv(
        WIDE.assign(
            Chromosom=random.integers(1, 23, 120), Ort=random.integers(10**8, size=120), x=noise(-2, 2)
        )
    ),
    "a test with each sample's values": tsv(DESEQ.join(WIDE)),
    "transcripts with their genes": tidy(TRANSCRIPTS),
}
ONE_SAMPLE = {
    "GEO's sample table": tsv(
        pd.DataFrame({"VALUE": ONE, "ABS_CALL": "P", "DETECTION P-VALUE": noise()}).rename_axis("ID_REF")
    ),
    "GEO's, with raw channels": tsv(
        pd.DataFrame({"VALUE": ONE, "CH1": ONE * 2, "CH2": ONE * 3, "P-VALUE": noise()}).rename_axis("ID_REF")
    ),
    "a slide's grid": tsv(
        pd.DataFrame({"VALUE": ONE, "Block": np.arange(120) // 12, "Spot": np.arange(120) % 12}).rename_axis(
            "ID_REF"
        )
    ),
    "Cufflinks": tsv(
        pd.DataFrame(
            {"class_code": "-", "length": "-", "FPKM": ONE, "FPKM_conf_lo": ONE / 2, "FPKM_status": "OK"}
        ).rename_axis("tracking_id")
    ),
    "RSEM with posteriors": tsv(
        pd.DataFrame(
            {"expected_count": ONE * 7, "TPM": ONE, "pme_TPM": ONE + 1, "TPM_ci_lower_bound": ONE / 2}
        )
    ),
    "RSEM's isoforms": tidy(TRANSCRIPTS.iloc[:, :3].set_axis(["transcript_id", "gene_id", "TPM"], axis=1)),
    "StringTie's transcripts": tidy(
        pd.DataFrame(
            {
                "t_id": range(240),
                "t_name": [f"novel.{n}" for n in range(240)],
                "gene_id": TRANSCRIPTS["gene"],
                "FPKM": TRANSCRIPTS["T1"],
            }
        )
    ),
    "kallisto with GENCODE's headers": tidy(
        pd.DataFrame(
            {
                "target_id": TRANSCRIPTS["transcript_id"] + "|" + TRANSCRIPTS["gene"] + "|-|-|x-201|x|900|",
                "est_counts": 5,
                "tpm": TRANSCRIPTS["T1"],
            }
        )
    ),
}


def statistics(*names):
    return tsv(pd.DataFrame({name: noise() for name in names}, WIDE.index))


REFUSED = {
    "DESeq2": (tsv(DESEQ), "differential"),
    "DESeq2 with group means": (tsv(DESEQ.assign(tumour=ONE, normal=ONE)), "differential"),
    "edgeR": (statistics("logFC", "logCPM", "F", "PValue", "FDR"), "differential"),
    "limma": (statistics("logFC.AvsB", "CI.L", "CI.R", "AveExpr", "t", "adj.P.Val", "B"), "differential"),
    "Cuffdiff": (
        statistics("value_1", "value_2", "log2(fold_change)", "test_stat", "q_value"),
        "differential",
    ),
    "Seurat": (statistics("p_val", "avg_log2FC", "pct.1", "pct.2", "p_val_adj", "cluster"), "differential"),
    "sleuth": (statistics("pval", "qval", "b", "se_b", "mean_obs", "var_obs", "tech_var"), "differential"),
    "GSEA's ranked list": (statistics("t"), "differential"),
    "long, with an age alone": (tidy(LONG.drop(columns="tpm").assign(years=AGES)), "none varies"),
    "a ranking": (statistics("score", "p.value"), "differential"),
    "two biopsies of a patient": (
        tidy(LONG.assign(sample=np.where(AGES > 5, "P1", "P2"))),
        "'P1' .* more than once",
    ),
    "long in its measures too": (
        tidy(pd.concat([LONG.assign(unit="a"), LONG.assign(unit="b")])),
        "more than once",
    ),
    "long, with two unknown columns": (
        tidy(LONG.rename(columns={"tpm": "x"}).assign(y=LONG["tpm"] * 2)),
        "not clear which column .* 'x', 'y'",
    ),
    "stacked without names": (tidy(LONG.assign(sample=AGES)[["gene", "tpm"]]), "every gene appears 3 times"),
    "stacked matrices": (tsv(pd.concat([WIDE, WIDE * 2])), "every gene appears 2 times"),
    "a measure among samples": (tsv(WIDE.assign(counts=ONE)), "not clear whether 'counts'"),
    "MAF": ("Hugo_Symbol\tVariant_Classification\tt_depth\nTP53\tMissense\t80\nMYC\tSilent\t7\n", "variants"),
    "VCF": ("##fileformat=VCFv4.2\n#CHROM\tPOS\n1\t5\n", "VCF .* not expression data"),
    "GTF": ('# stringtie\nchr1\tStringTie\ttranscript\t5\t90\t1000\t+\t.\tgene_id "a";\n', "GTF"),
    "FASTQ": ("@read 1\nACGT\n+\nIIII\n", "FASTQ .* Salmon"),
    "tar": (b"a" + b"\0" * 256 + b"ustar\0", "tar archive"),
    "pickle": (b"\x80\x04\x95", "pickle"),
}


@pytest.mark.parametrize("content", THREE_SAMPLES.values(), ids=THREE_SAMPLES)
def test_each_sample_comes_once_with_its_own_values(read, content):
    expression = read(content)
    assert (expression.samples, expression.features) == (("T1", "T2", "T3"), tuple(GENES))
    np.testing.assert_allclose(expression.values, WIDE.T)
    assert not any("T1" in note for note in expression.notes)


@pytest.mark.parametrize("content", ONE_SAMPLE.values(), ids=ONE_SAMPLE)
def test_several_measures_are_one_sample(read, content):
    expression = read(content, name="T1.tsv")
    assert (expression.samples, expression.features) == (("T1",), tuple(GENES))
    np.testing.assert_allclose(expression.values[0], ONE)


@pytest.mark.parametrize(("content", "reason"), REFUSED.values(), ids=REFUSED)
def test_what_is_not_expression_or_not_clear_is_refused(read, content, reason):
    with pytest.raises(BadInput, match=reason):
        read(content)


def test_a_long_table_describes_its_samples(read):
    assert read(tidy(LONG.assign(age=AGES, site="pons"))).attributes["T2"] == {"site": "pons", "age": "57"}


def test_numbered_samples_of_a_long_table(read):
    assert read(tidy(LONG.assign(sample=AGES).rename(columns={"sample": "nr2"}))).samples == ("4", "57", "9")


def test_a_failed_sample_stays_a_sample(read):
    table = WIDE.assign(T4=0, T5=noise(), shuffled=random.permutation(ONE))
    assert read(tsv(table)).samples == tuple(table)


def test_samples_may_be_named_like_statistics(read):
    names = ["Stat-1", "Total RNA", "Max_2"]
    assert read(tsv(WIDE.set_axis(names, axis=1))).samples == tuple(names)


def test_log_ratios_stay_samples_though_they_do_not_agree(read):
    table = pd.DataFrame(
        {name: noise(-n, n) for n, name in enumerate(["heat", "cold", "salt", "acid"], 1)}, GENES
    )
    assert read(tsv(table)).samples == tuple(table)


def test_transcripts_keep_their_ids_without_genes_or_as_logarithms(read):
    ids = tuple(TRANSCRIPTS["transcript_id"])
    assert read(tidy(TRANSCRIPTS.drop(columns="gene"))).features == ids
    logged = TRANSCRIPTS.assign(**{sample: np.log2(TRANSCRIPTS[sample]) for sample in WIDE})
    assert read(tidy(logged)).features == ids


def test_probes_are_not_summed_for_having_accessions(read, cells):
    rows = "probe,symbol,refseq,A\np1,TP53,NM_000546,500\np2,TP53,NM_001126,700\np3,MYC,NM_002467,9\n"
    assert cells(read(rows)) == {"A": {"TP53": 700, "MYC": 9}}
