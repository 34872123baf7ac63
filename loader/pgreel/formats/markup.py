"""Reading XML files. A DTD that a file names is never fetched."""

from pathlib import Path
from xml.etree import ElementTree

from pgreel.formats.tables import read_bytes
from pgreel_extension.runtime.errors import InputError


def is_xml(path: Path) -> bool:
    return path.suffix.lower() == ".xml"


def read_xml(path: Path) -> ElementTree.Element:
    """The root, with the names of elements and attributes in lower case and without namespaces."""
    try:
        root = ElementTree.fromstring(read_bytes(path).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not well-formed XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {name.rpartition("}")[2].lower(): value.strip() for name, value in element.items()}
    return root
