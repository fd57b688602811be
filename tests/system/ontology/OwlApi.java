import java.io.File;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.formats.*;
import org.semanticweb.owlapi.io.RDFParserMetaData;
import org.semanticweb.owlapi.model.*;
import org.semanticweb.owlapi.profiles.OWL2DLProfile;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/**
 * Loads each file as Protégé does, with imports found only through the catalogue beside it, and prints
 * what is wrong with it. An argument "FILE=SYNTAX" saves the last file loaded, as Protégé would.
 */
public class OwlApi {
    static final Map<String, OWLDocumentFormat> SYNTAXES = Map.of(
        "rdfxml", new RDFXMLDocumentFormat(),
        "turtle", new TurtleDocumentFormat(),
        "owlxml", new OWLXMLDocumentFormat());

    public static void main(String[] arguments) throws Exception {
        OWLOntology ontology = null;
        for (String argument : arguments) {
            String[] parts = argument.split("=");
            File file = new File(parts[0]);
            if (parts.length == 2) {
                ontology.saveOntology(SYNTAXES.get(parts[1]), IRI.create(file));
            } else {
                ontology = load(file);
                report(file.getName(), ontology);
            }
        }
    }

    static OWLOntology load(File file) throws Exception {
        OWLOntologyManager manager = OWLManager.createOWLOntologyManager();
        manager.getIRIMappers().add((OWLOntologyIRIMapper) iri -> inCatalogue(file.getParentFile(), iri));
        return manager.loadOntologyFromOntologyDocument(file);
    }

    static IRI inCatalogue(File folder, IRI iri) {
        try {
            NodeList entries = DocumentBuilderFactory.newInstance().newDocumentBuilder()
                .parse(new File(folder, "catalog-v001.xml")).getElementsByTagName("uri");
            for (int i = 0; i < entries.getLength(); i++) {
                Element entry = (Element) entries.item(i);
                if (entry.getAttribute("name").equals(iri.toString())) {
                    return IRI.create(new File(folder, entry.getAttribute("uri")));
                }
            }
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
        throw new IllegalStateException(iri + " would need the network");
    }

    static void report(String name, OWLOntology ontology) {
        new OWL2DLProfile().checkOntology(ontology).getViolations()
            .forEach(violation -> System.out.println("problem " + name + " " + violation));
        ontology.importsClosure().forEach(module -> module.getFormat().getOntologyLoaderMetaData()
            .filter(RDFParserMetaData.class::isInstance)
            .ifPresent(data -> data.getUnparsedTriples()
                .forEach(triple -> System.out.println("problem " + name + " unparsed " + triple))));
        System.out.println("loaded " + name + " " + ontology.importsClosure().count() + " "
            + ontology.importsClosure().flatMap(OWLOntology::logicalAxioms).distinct().count());
    }
}
