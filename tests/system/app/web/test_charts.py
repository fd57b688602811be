"""The numbers behind the plots, and how pages word them."""

from colorsys import rgb_to_hls
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import rankdata

from analytics.percentages import percentages
from app import wording
from app.data.bundled import EXAMPLE, pomeroy_a
from app.knowledge.services import charts
from app.readers.expression import read_expression
from app.server.web.colours import colours
from app.server.web.plots.figure import labels
from benchmarks.placement import nearest_classes
from ontology.vocabulary import CNS

INSM1 = "M93119_at"


@pytest.fixture(scope="module")
def cohort():
    return pomeroy_a()


@pytest.mark.parametrize("name", ["gbm_sturm2012", "glioma_freije2004"])
def test_gliomas_of_other_platforms_land_among_the_gliomas(bundled_kb, real_data, name):
    nearest = nearest_classes(bundled_kb, read_expression(real_data / "cohorts" / name / "expression.tsv.gz"))
    assert nearest.count("glioma") > 0.9 * len(nearest) > 10


def test_only_a_call_has_a_place_of_its_own(bundled_kb):
    (called,) = bundled_kb.diagnoses.diagnose(read_expression(EXAMPLE))
    changes = ({}, {"call": None}, {"neighbours": ()})
    places = bundled_kb.charts.places("tumour-type", [called.model_copy(update=one) for one in changes])
    assert [(len(it.neighbours), it.own is not None) for it in places] == [(5, True), (5, False), (0, False)]


def test_neighbours_that_the_map_has_no_room_for_are_placed_too(bundled_kb, monkeypatch):
    monkeypatch.setattr(charts, "MOST_SHOWN", 20)
    small = charts.Charts(bundled_kb.repository)
    (diagnosis,) = bundled_kb.diagnoses.diagnose(read_expression(EXAMPLE))
    found, (place,) = small.sample_map("tumour-type"), small.places("tumour-type", [diagnosis])
    assert {one.id for one in diagnosis.neighbours} - set(found.samples.ids)
    assert len(place.neighbours) == 5
    assert (
        found.samples.labels[np.linalg.norm(found.coordinates - place.own, axis=1).argmin()] == diagnosis.call
    )


def test_percentiles_are_taken_among_the_shared_genes_on_both_sides(bundled_kb, cohort):
    columns = [cohort.features.index(INSM1), *range(100, 400)]
    values = cohort.values[:1, columns]
    newcomers = bundled_kb.charts.newcomers("tumour-type", [cohort.features[i] for i in columns], values)
    genes = newcomers.percentiles(0, [INSM1, "not measured"])
    assert [feature.symbol for feature in genes.features] == ["INSM1"]
    assert genes.own == pytest.approx(100 * rankdata(values[0])[0] / len(columns), abs=1.5)
    assert genes.own == pytest.approx(genes.values[genes.samples.names.index(cohort.samples[0])])


def test_the_heat_map_groups_the_classes_and_shows_a_marker_where_it_is(bundled_kb):
    heat = bundled_kb.charts.heat_map("tumour-type", [INSM1])
    assert heat.samples.labels == sorted(heat.samples.labels)
    means = {label: heat.values[heat.samples.rows_of(label)].mean() for label in heat.samples.labels}
    assert max(means, key=means.get) == "medulloblastoma"
    assert (heat.values.mean(), heat.values.std()) == pytest.approx((0, 1))


def test_a_large_reference_is_subsampled_without_losing_a_rare_class(bundled_kb, cohort, monkeypatch):
    monkeypatch.setattr(charts, "MOST_SHOWN", 25)
    genes = charts.Charts(bundled_kb.repository).as_measured("tumour-type", [INSM1])
    shown = genes.samples
    assert (len(shown.ids), shown.total, len(shown.rows_of("normal-cerebellum"))) == (25, 42, 4)
    rows = [cohort.samples.index(name) for name in shown.names]
    assert genes.values[:, 0].tolist() == cohort.values[rows, cohort.features.index(INSM1)].tolist()


def test_a_class_counts_the_individuals_of_its_subclasses_once(bundled_kb):
    classes = {one.iri: one for one in bundled_kb.ontology.classes()}
    assert classes[CNS + "Sample"].individuals == 99
    for name in ("Finding", "ClinicalAttribute"):
        query = f"SELECT (COUNT(DISTINCT ?x) AS ?n) {{ ?class rdfs:subClassOf* cns:{name} . ?x a ?class }}"
        assert classes[CNS + name].individuals == bundled_kb.graph.select(query)[0]["n"] > 0


def test_a_known_class_keeps_its_colour_and_no_two_classes_share_one():
    own = colours(("AT/RT", "Group 3", "Medulloblastoma", "WNT", "glioma", "other"))
    assert own["Medulloblastoma"] == colours(("glioma", "medulloblastoma"))["medulloblastoma"]
    assert len(set(own.values())) == len(own)
    assert len(set(colours(tuple(map(str, range(30)))).values())) == 30


def test_in_a_tree_each_family_has_a_hue_and_each_class_a_shade():
    sizes = {
        "glioma": 12,
        "ependymoma": 0,
        "medulloblastoma": 5,
        "rhabdoid": 3,
        "other": 0,
        "normal-brain": 2,
    }
    parent = dict.fromkeys(sizes)
    for root, size in sizes.items():
        parent |= {f"{root} {n}": f"{root} 0" if n % 2 else root for n in range(size)}
    own = colours(tuple(parent), tuple(parent.values()))
    rgb = {label: np.array(list(bytes.fromhex(colour[1:]))) / 255 for label, colour in own.items()}
    hue = {label: np.exp(2j * np.pi * rgb_to_hls(*colour)[0]) for label, colour in rgb.items()}
    assert len(own) == 28
    assert all(min(sizes, key=lambda root: abs(hue[root] - hue[label])) == label.split()[0] for label in own)
    assert min(np.linalg.norm(one - other) for one, other in combinations(rgb.values(), 2)) > 0.04


def test_long_names_that_differ_in_the_middle_get_different_labels():
    kinds = (
        "H3 K27-altered",
        "H3 G34-mutant",
        "H3 G34-mutant, with a long remark A",
        "H3 G34-mutant, with a long remark B",
    )
    short = labels(f"Diffuse paediatric-type glioma, {kind}, CNS WHO grade 4" for kind in kinds).values()
    assert len(set(short)) == len(kinds)
    assert max(map(len, short)) < 40
    assert "K27" in next(iter(short))


def test_percentages_agree_with_the_rule_beside_them():
    def twice(first, second):
        return first >= 2 * second

    assert percentages(twice, 0.596, 0.301) == ["59.6%", "30.1%"]
    assert percentages(twice, 0.552, 0.301) == ["55%", "30%"]


def test_rounding_never_claims_certainty():
    assert list(map(wording.probability, (0.9999, 0.5, 0.0))) == [">99%", "50%", "<1%"]
    assert list(map(wording.percent, (1.0, 0.99999, 0.996, 0.0))) == ["100%", "99.9%", "99.6%", "0%"]
