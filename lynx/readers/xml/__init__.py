"""The XML exports of ECG carts, told apart by their root element."""

import re
from pathlib import Path

from defusedxml import DefusedXmlException, ElementTree

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.decoding import decoded
from lynx.readers.recording import Recording
from lynx.readers.xml import aecg, ge, philips, schiller

_DIALECTS = {
    "RestingECG": ge.muse,
    "CardiologyXML": ge.cardiosoft,
    "restingecgdata": philips.load,
    "AnnotatedECG": aecg.load,
    "SchillerEDI": schiller.load,
}
_DECLARED = re.compile(rb"""encoding=["'](?!utf|ucs)([-\w]+)""", re.IGNORECASE)


def load(path: Path) -> Recording:
    content = path.read_bytes()
    limits.check(content.count(b"<"), limits.XML_TAGS, "The number of XML tags")
    if b"\0" not in content[:4]:  # expat tells UTF-16 by itself, but knows few others and trusts a wrong one
        declared = _DECLARED.search(content[:200])
        content = decoded(content, declared[1].decode() if declared else None).encode()
    # MUSE names a DTD, which is allowed and never fetched.
    parser = ElementTree.XMLParser(
        encoding="UTF-8", forbid_dtd=False, forbid_entities=True, forbid_external=True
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
    dialect = root.tag.rpartition(".")[2]  # Schiller puts a Java package before it
    if dialect not in _DIALECTS:
        raise UnreadableFile(
            "This XML file is not a GE MUSE, GE CardioSoft, Philips, Schiller or HL7 aECG recording."
        )
    return _DIALECTS[dialect](root)
