"""An OWL module in which no term can be made without a label and a definition."""

import io
import re
import types
from typing import Any

import owlready2 as owl
import pyoxigraph as ox

from ontology.terms import Term
from ontology.vocabulary import PREFIXES, obo_iri

Entity = Any  # owlready2 makes its classes, properties and individuals at run time

RELEASE = "1.1.0"
_LICENCE = "https://opensource.org/licenses/MIT"
_DATATYPES = {str: "string", int: "integer", float: "double"}  # owlready2 would make a float a decimal
_BIOLINK = "https://w3id.org/biolink/vocab/"
_IN_FULL = {"snr": "signal-to-noise ratio", "sd": "standard deviation", "fdr": "false discovery rate"}
_ANNOTATIONS = {
    "obo:IAO_0000115": ("definition", "What a term means."),
    "oboInOwl:hasDbXref": ("database cross-reference", "A term's id in another resource."),
    "oboInOwl:hasExactSynonym": ("exact synonym", "Another name with the same meaning."),
    "oboInOwl:hasOBONamespace": ("OBO namespace", "The branch of its source that a term belongs to."),
    "skos:exactMatch": ("exact match", "The same notion in another resource."),
    "skos:closeMatch": ("close match", "A similar notion in another resource."),
    "dcterms:title": ("title", "The name of a resource."),
    "dcterms:description": ("description", "What a resource holds."),
    "dcterms:license": ("licence", "The terms on which a resource may be used."),
    "dcterms:bibliographicCitation": ("citation", "The publication that a resource comes from."),
    "dcterms:source": ("source", "Where a resource's content came from."),
}


class Module:
    def __init__(self, iri: str, *, title: str, description: str, imports: Module | None = None) -> None:
        self.world: Entity = imports.world if imports else owl.World()
        self.ontology = self.world.get_ontology(f"{iri}#")
        self._iri = iri
        if imports:
            self.ontology.imported_ontologies.append(imports.ontology)
        else:
            for curie, (label, definition) in _ANNOTATIONS.items():
                self.reuse(curie, label, definition, owl.AnnotationProperty)
        self._annotate(self.ontology, "dcterms:title", title)
        self._annotate(self.ontology, "dcterms:description", description)
        self._annotate(self.ontology, "owl:versionInfo", RELEASE)
        self._link(self.ontology, "dcterms:license", _LICENCE)
        self._link(self.ontology, "owl:versionIRI", f"{iri}/{RELEASE}")

    def __getitem__(self, name: str) -> Entity:
        return self.ontology[name]

    def reuse(self, curie: str, label: str, definition: str, parent: Entity = owl.Thing) -> Entity:
        """Declares another ontology's term, so that ours loads without fetching theirs."""
        prefix, name = curie.split(":")
        with self.ontology.get_namespace(PREFIXES[prefix]):
            entity: Entity = types.new_class(name, (parent,))
        self._annotate(entity, "rdfs:label", label)
        self._annotate(entity, "obo:IAO_0000115", definition)
        return entity

    def kind(self, name: str, definition: str, *parents: Entity, label: str | None = None) -> Entity:
        return self._new(name, parents or (owl.Thing,), definition, label)

    def declare(self, name: str) -> Entity:
        """A class that is described outside owlready2, for axioms to name."""
        with self.ontology:
            kind: Entity = types.new_class(name, (owl.Thing,))
        self.ontology._del_obj_triple_spo(kind.storid, self._storid("rdfs:subClassOf"), None)
        return kind

    def relation(
        self,
        name: str,
        domain: Entity,
        range: Entity,
        definition: str,
        *traits: Entity,
        inverse: tuple[str, str] | None = None,
    ) -> Entity:
        """`inverse` is the name and the definition of the inverse relation."""
        relation = self._new(name, (*traits, owl.ObjectProperty), definition)
        with self.ontology:
            relation.domain, relation.range = [domain], [range]
        if inverse:
            reverse = self.relation(inverse[0], range, domain, inverse[1])
            with self.ontology:
                reverse.inverse_property = relation
        return relation

    def values(self, domain: Entity, range: type, **definitions: str) -> None:
        for name, definition in definitions.items():
            entity = self._new(name, (owl.DataProperty,), definition)
            self._link(entity, "rdfs:domain", domain.iri)
            self._link(entity, "rdfs:range", PREFIXES["xsd"] + _DATATYPES[range])

    def individual(self, term: Term) -> Entity:
        """Asserts every named class above the individual too, for endpoints that do not reason."""
        kinds = {above for name in (term.kind, *term.also) for above in self[name].ancestors()}
        with self.ontology:
            individual = self[term.kind](term.id)
            for kind in sorted(kinds - {self[term.kind]}, key=str):
                if kind.iri.startswith(self._iri):
                    individual.is_a.append(kind)
            individual.comment = [term.comment] if term.comment else []
        self._describe(individual, term.label, term.definition)
        self.synonyms(individual, *term.synonyms)
        self.match(individual, *term.matches)
        return individual

    def synonyms(self, entity: Entity, *names: str) -> None:
        for name in names:
            self._annotate(entity, "oboInOwl:hasExactSynonym", name)

    def like_biolink(self, entity: Entity, name: str) -> None:
        self._link(entity, "skos:closeMatch", _BIOLINK + name)

    def match(self, entity: Entity, *curies: str) -> None:
        for curie in curies:
            self._link(entity, "skos:exactMatch", obo_iri(curie))
            self._annotate(entity, "oboInOwl:hasDbXref", curie)

    def disjoint(self, *kinds: Entity) -> None:
        with self.ontology:
            owl.AllDisjoint(list(kinds))

    def define(self, kind: Entity, *conditions: Entity) -> None:
        with self.ontology:
            kind.equivalent_to.append(owl.And(list(conditions)))

    def ntriples(self) -> str:
        file = io.BytesIO()
        self.ontology.save(file, format="ntriples")
        # Parsing drops xsd:string, which some stores would hold apart from a plain literal.
        return "".join(
            sorted(f"{quad.triple} .\n" for quad in ox.parse(file.getvalue(), ox.RdfFormat.N_TRIPLES))
        )

    def _new(self, name: str, bases: Entity, definition: str, label: str | None = None) -> Entity:
        with self.ontology:
            entity = types.new_class(name, bases)
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower() if name[0].isupper() else name
        label = label or " ".join(_IN_FULL.get(word, word) for word in words.split("_"))
        self._describe(entity, label, definition)
        return entity

    def _describe(self, entity: Entity, label: str, definition: str) -> None:
        self._annotate(entity, "rdfs:label", label)
        self._annotate(entity, "obo:IAO_0000115", definition)
        self._link(entity, "rdfs:isDefinedBy", self._iri)

    # owlready2's attributes cannot take the IRI of something undeclared, so these go a level below them.

    def _annotate(self, entity: Entity, curie: str, text: str) -> None:
        self.ontology._add_data_triple_spod(entity.storid, self._storid(curie), *owl.to_literal(text))

    def _link(self, entity: Entity, curie: str, iri: str) -> None:
        self.ontology._add_obj_triple_spo(entity.storid, self._storid(curie), self.world._abbreviate(iri))

    def _storid(self, curie: str) -> Entity:
        prefix, name = curie.split(":")
        return self.world._abbreviate(PREFIXES[prefix] + name)
