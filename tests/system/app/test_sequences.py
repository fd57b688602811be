"""After each step of a seeded random sequence, every view agrees with a plain model of what was done."""

import csv
import io
import itertools
import random
import re
from collections import Counter
from urllib.parse import quote

import pytest

from app.knowledge.names import PARTS
from tests.made_up import MadeUp, tsv

CLASSES = ("red", "green", "blue")


class Lab:
    """Does each operation by REST, and keeps what must follow from it. A cohort's task is COHORT-kind."""

    def __init__(self, server, seed):
        self.server, self.http, self.dice = server, server.http, random.Random(seed)
        self.made_up, self.numbers = MadeUp(CLASSES, genes=60), itertools.count()
        self.members = {}  # by cohort
        self.labels = {}  # by sample, then by cohort
        self.selectors, self.posted, self.imports, self.erased = {}, set(), {}, set()

    def new_name(self, kind):
        return f"{kind}{next(self.numbers):03}q"

    def pick(self, among):
        return self.dice.choice(sorted(among))

    def add_cohort(self):
        cohort = self.new_name("cohort")
        kinds = {self.new_name("person"): kind for kind in [*CLASSES[: self.dice.choice((2, 3))] * 3, "", ""]}
        values = [self.made_up.draw(kind or "red") for kind in kinds.values()]
        values[-1] = values[-2]  # a duplicate, which a note names
        matrix = tsv([("gene", *kinds), *zip(self.made_up.features, *values, strict=True)])
        files = {
            "expression": ("m.tsv", matrix),
            "samples": ("t.tsv", tsv([("sample", "kind"), *kinds.items()])),
        }
        asked = self.http.post("/api/cohorts", data={"name": cohort, "label": "kind"}, files=files)
        assert self.server.finished(asked)["status"] == "done"
        self.members[cohort], self.selectors[cohort] = set(kinds), None
        self.labels |= {name: {cohort: kind} if kind else {} for name, kind in kinds.items()}

    def store(self):
        name = self.new_name("person")
        while not (
            modelled := [
                id_
                for one in self.server.items("/api/cohorts")
                for id_ in one["tasks"]
                if one["id"] in self.members
            ]
        ):
            self.add_cohort()
        sample = self.made_up.posted(name, self.pick(CLASSES))
        self.http.post("/api/samples", params={"task": self.pick(modelled)}, json=sample).raise_for_status()
        self.posted.add(name)
        self.labels[name] = {}

    def label(self):
        cohort = self.pick(self.members)
        name = self.pick(self.dice.choice((self.posted or self.labels, self.members[cohort], self.labels)))
        label = (
            None
            if cohort in self.labels[name] and self.dice.random() < 0.6
            else self.pick((*CLASSES, "grey"))
        )
        answer = self.http.post(
            f"/api/samples/{name}/confirm", json={"task": f"{cohort}-kind", "class": label}
        )
        if answer.status_code == 409:
            assert self.sizes(cohort)[self.labels[name][cohort]] == 3
        elif label is None:
            del self.labels[name][cohort]
            self.members[cohort] -= {name} & self.posted
        else:
            self.labels[name][cohort] = label
            if "does not join" not in answer.raise_for_status().json()["effect"]:
                self.members[cohort].add(name)

    def refit(self):
        cohort = self.pick(self.members)
        self.selectors[cohort] = selector = self.pick(("t-test", "snr"))
        self.server.finished(self.http.patch(f"/api/tasks/{cohort}-kind", json={"selector": selector}))

    def import_a_remark(self):
        name, sample = self.new_name("import"), self.pick(self.labels)
        iri = f"https://w3id.org/cnskb/id/sample/{self.http.get(f'/api/samples/{sample}').json()['id']}"
        remark = f'<{iri}> <https://example.org/remark> "Ask {sample} again" .'
        self.http.post("/api/ontologies", files={"file": (f"{name}.nt", remark)}).raise_for_status()
        self.imports[name] = sample

    def delete_sample(self):
        name = self.pick(self.labels)
        self.http.delete(f"/api/samples/{name}").raise_for_status()
        self.forget({name})

    def delete_cohort(self):
        cohort = self.pick(self.members)
        self.http.delete(f"/api/cohorts/{cohort}").raise_for_status()
        self.forget(self.members.pop(cohort) - self.posted)
        self.erased.add(cohort)
        for labels in self.labels.values():
            labels.pop(cohort, None)

    def forget(self, names):
        self.erased |= names
        self.posted -= names
        self.members = {cohort: members - names for cohort, members in self.members.items()}
        self.labels = {name: labels for name, labels in self.labels.items() if name not in names}

    def sizes(self, cohort):
        return Counter(self.labels[name].get(cohort) for name in self.members[cohort])

    def check(self, export):
        server = self.server
        server.settle()
        listed = {one["name"]: one for one in server.items("/api/samples", name="person")}
        assert {name: one["labels"] for name, one in listed.items()} == {
            name: {f"{cohort}-kind": label for cohort, label in labels.items()}
            for name, labels in self.labels.items()
        }
        for cohort in self.members:
            self.check_cohort(cohort)

        in_graph = server.select(
            "SELECT ?name (COUNT(?class) AS ?labels) { ?s a cns:Sample ; rdfs:label ?name "
            "FILTER(STRSTARTS(?name, 'person')) OPTIONAL { ?s cns:has_observed_class ?class } } "
            "GROUP BY ?name"
        )
        assert {row["name"]: int(row["labels"]) for row in in_graph} == {
            name: len(labels) for name, labels in self.labels.items()
        }
        remarks = server.select("SELECT DISTINCT ?remark { ?s <https://example.org/remark> ?remark }")
        assert {row["remark"].split()[1] for row in remarks} == set(self.imports.values()) - self.erased

        def names(content):
            return {name.decode() for name in re.findall(rb"(?:person|cohort)\d{3}q", content)}

        present = self.labels.keys() | self.members.keys()
        if export:
            assert names(self.http.get("/ontology.ttl").content) == present
        stored = b"".join(path.read_bytes() for path in server.data_dir.glob("*.*"))
        assert names(stored) == present
        assert names(self.http.get("/api/jobs").content + self.http.get("/api/cohorts").content) <= present

    def check_cohort(self, cohort):
        members, sizes = self.members[cohort], self.sizes(cohort)
        shown, task = (
            self.http.get(path).json() for path in (f"/api/cohorts/{cohort}", f"/api/tasks/{cohort}-kind")
        )
        assert (shown["samples"], shown["joined"]) == (len(members), len(members & self.posted))
        table = csv.DictReader(
            io.StringIO(self.http.get(f"/api/cohorts/{cohort}/samples").text), dialect="excel-tab"
        )
        assert {row["sample"]: row.get("kind") or None for row in table} == {
            name: self.labels[name].get(cohort) for name in members
        }
        unlabelled = sizes.pop(None, 0)
        usable = {label: size for label, size in sizes.items() if size >= 3}
        assert not (task["outdated"] or task["refitting"])
        assert (
            set(re.findall(r"class '(\w+)' is left out", " ".join(task["notes"])))
            == sizes.keys() - usable.keys()
        )
        in_graph = self.server.select(
            f"SELECT ?task {{ ?task cns:has_reference ?it FILTER(CONTAINS(STR(?it), '{cohort}')) }}"
        )
        if len(usable) < 2:
            assert ("has no model" in task["notes"][0], shown["tasks"], in_graph) == (True, [], [])
            return
        assert (task["classes"], task["samples"]) == (sorted(usable), sum(usable.values()))
        assert len(in_graph) == 1
        assert self.selectors[cohort] in (None, task["settings"]["selector"])
        counts = re.findall(r"(\d+) of the samples have no label", " ".join(shown["notes"]))
        assert counts == [str(unlabelled)] * bool(unlabelled)


@pytest.mark.parametrize("seed", [1])
def test_every_view_agrees_after_each_step(server, seed):
    lab = Lab(server, seed)
    weights = {
        lab.add_cohort: 1,
        lab.store: 2,
        lab.label: 7,
        lab.refit: 1,
        lab.import_a_remark: 1,
        lab.delete_sample: 3,
        lab.delete_cohort: 1,
    }
    # Dealt like cards, so that every kind of step comes up.
    deck = [step for step, count in weights.items() for _ in range(count)]
    for step in [*lab.dice.sample(deck, len(deck)), *lab.dice.sample(deck, len(deck))]:
        if not lab.members:
            lab.add_cohort()
        step()
        lab.check(export=step in (lab.delete_sample, lab.delete_cohort))  # an export takes a second


def test_no_name_can_have_the_address_of_a_part_of_something_else(bundled_server):
    paths = bundled_server.http.get("/openapi.json").json()["paths"]
    parts = {found[1] for path in paths if (found := re.fullmatch(r"/api/\w+/\{id\}/([\w-]+)", path))}
    assert {"samples", "panel"} <= parts <= PARTS
    assert MadeUp().post(bundled_server, "nn/samples").status_code == 422
    assert bundled_server.http.get(f"/api/cohorts/{quote('nn/samples', safe='')}").status_code == 404
