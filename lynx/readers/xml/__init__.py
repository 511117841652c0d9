"""The XML exports of ECG carts, told apart by their root element."""

from pathlib import Path

from defusedxml import DefusedXmlException, ElementTree

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.recording import Recording
from lynx.readers.xml import aecg, ge, philips

_DIALECTS = {
    "RestingECG": ge.muse,
    "CardiologyXML": ge.cardiosoft,
    "restingecgdata": philips.load,
    "AnnotatedECG": aecg.load,
}


def load(path: Path) -> Recording:
    content = path.read_bytes()
    limits.check(content.count(b"<"), limits.XML_TAGS, "The number of XML tags")
    # Only tags and numbers are read, so the declared encoding is ignored: it may be wrong, or unknown to
    # expat, which still tells UTF-16 by itself. MUSE names a DTD, which is allowed and never fetched.
    parser = ElementTree.XMLParser(
        encoding="ISO-8859-1", forbid_dtd=False, forbid_entities=True, forbid_external=True
    )
    try:
        parser.feed(content)
        root = parser.close()
    except DefusedXmlException:
        raise UnreadableFile("The XML declares entities, which are refused as unsafe.") from None
    except ElementTree.ParseError as error:
        raise UnreadableFile(f"The XML is damaged or cut short at line {error.position[0]:,}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # namespaces vary between versions of one format
    if root.tag not in _DIALECTS:
        raise UnreadableFile("This XML file is not a GE MUSE, GE CardioSoft, Philips or HL7 aECG recording.")
    return _DIALECTS[root.tag](root)
