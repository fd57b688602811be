"""The numbers behind the plots, and how pages word them."""

from colorsys import rgb_to_hls
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import rankdata

from analytics.models.tree import TOP_LEVEL
from analytics.percentages import percentages
from analytics.statistics.class_axes import ClassAxes
from app import wording
from app.data.bundled import EXAMPLE, pomeroy_a
from app.diagnosis import atlas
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


def placed(kb, task, *changes, drawing=None):
    """The example's diagnosis, and its place after each of these changes to it."""
    example = read_expression(EXAMPLE)
    (found,) = kb.diagnoses.diagnose(example, task)
    newcomers = (drawing or kb.charts).newcomers(task, example.features, example.values)
    return found, [newcomers.places(TOP_LEVEL, {0: replace(found, **change)})[0] for change in changes]


def test_only_a_call_has_a_place_of_its_own(bundled_kb):
    _, places = placed(bundled_kb, "tumour-type", {}, {"call": None}, {"neighbours": ()})
    assert [(len(it.neighbours), it.own is not None) for it in places] == [(5, True), (5, False), (0, False)]
    _, places = placed(bundled_kb, "cns", {}, {"call": None})
    assert [it.own is not None for it in places] == [True, False]


def test_neighbours_that_the_map_has_no_room_for_are_placed_too(bundled_kb, monkeypatch):
    monkeypatch.setattr(charts, "MOST_SHOWN", 20)
    small = charts.Charts(bundled_kb.repository)
    found, (diagnosis, (place,)) = (
        small.sample_map("tumour-type"),
        placed(bundled_kb, "tumour-type", {}, drawing=small),
    )
    assert {one.id for one in diagnosis.neighbours} - set(found.samples.ids)
    assert len(place.neighbours) == 5
    assert (
        found.samples.labels[np.linalg.norm(found.coordinates - place.own, axis=1).argmin()] == diagnosis.call
    )


def test_the_shipped_model_places_the_example_by_the_mean_of_its_class(bundled_kb):
    example, found = read_expression(EXAMPLE), bundled_kb.charts.sample_map("cns", "medulloblastoma")
    (diagnosis,) = bundled_kb.diagnoses.diagnose(example)
    newcomers = bundled_kb.charts.newcomers("cns", example.features, example.values)
    (place,) = newcomers.places("medulloblastoma", {0: diagnosis.levels()[1]})
    assert (len(found.means), found.samples.ids) == (4, [])
    nearest = min(found.means, key=lambda label: np.linalg.norm((found.means[label] - place.own)[:2]))
    assert nearest == "medulloblastoma-shh"
    gli1 = newcomers.ranges(0, "medulloblastoma", nearest, ["GLI1"])["GLI1"]
    (marker,) = (one for one in diagnosis.levels()[1].markers if one.symbol == "GLI1")
    assert gli1.percentile == pytest.approx(marker.percentile, abs=0.6)
    assert gli1.inside[1] > gli1.outside[1]


def test_gaps_do_not_draw_a_sample_to_the_middle_of_the_map():
    means = atlas().model.classifier
    axes = ClassAxes.fit(means, TOP_LEVEL, 2)
    gappy = np.where(np.random.default_rng(0).random(means.means.shape[1]) < 0.7, np.nan, means.means)
    whole = axes.place(means.means)
    assert np.linalg.norm(axes.place(gappy) - whole) < 0.2 * np.linalg.norm(whole)


def test_percentiles_are_taken_among_the_shared_genes_on_both_sides(bundled_kb, cohort):
    columns = [cohort.features.index(INSM1), *range(100, 400)]
    values = cohort.values[:, columns]
    newcomers = bundled_kb.charts.newcomers("tumour-type", [cohort.features[i] for i in columns], values[:1])
    genes = newcomers.ranges(0, TOP_LEVEL, "medulloblastoma", [INSM1, "not measured"])
    percentiles = 100 * rankdata(values, axis=1)[:, 0] / len(columns)
    inside = np.char.startswith(cohort.samples, "Brain_MD")
    assert list(genes) == [INSM1]
    assert genes[INSM1].percentile == pytest.approx(percentiles[0], abs=1.5)
    assert genes[INSM1].inside == pytest.approx(np.percentile(percentiles[inside], [10, 50, 90]), abs=1.5)
    assert genes[INSM1].outside == pytest.approx(np.percentile(percentiles[~inside], [10, 50, 90]), abs=1.5)


def test_the_heat_map_groups_the_classes_and_shows_a_marker_where_it_is(bundled_kb):
    heat = bundled_kb.charts.heat_map("tumour-type", [INSM1])
    assert heat.samples.labels == sorted(heat.samples.labels)
    means = {label: heat.values[heat.samples.rows_of(label)].mean() for label in heat.samples.labels}
    assert max(means, key=means.get) == "medulloblastoma"
    assert (heat.values.mean(), heat.values.std()) == pytest.approx((0, 1))


def test_a_large_reference_is_subsampled_without_losing_a_rare_class(bundled_kb, cohort, monkeypatch):
    monkeypatch.setattr(charts, "MOST_SHOWN", 25)
    genes = charts.Charts(bundled_kb.repository).gene_values("tumour-type", [INSM1])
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
