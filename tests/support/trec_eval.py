"""Reading a run with trec_eval's own C parser. pytrec_eval links it, but parses files in Python."""

import ctypes
import os
from ctypes import POINTER, Structure, byref, c_char_p, c_double, c_long

import pytrec_eval_ext


def _list_of(**fields):
    """trec_eval's lists are a length, a capacity and a pointer to the items."""
    item = type("Item", (Structure,), {"_fields_": list(fields.items())})
    return type("List", (Structure,), {"_fields_": [("length", c_long), ("room", c_long), ("items", POINTER(item))]})


_Documents = _list_of(name=c_char_p, score=c_double)  # The score is not read: it is a float in some versions.
_Topics = _list_of(topic=c_char_p, run=c_char_p, format=c_char_p, documents=POINTER(_Documents))


def read_run(path):
    """The shot names of each (topic, run)."""
    library, topics = ctypes.CDLL(pytrec_eval_ext.__file__), _Topics()
    assert library.te_get_trec_results(ctypes.create_string_buffer(1024), os.fsencode(path), byref(topics)) == 1
    found = {}
    for topic in topics.items[: topics.length]:
        documents = topic.documents.contents
        names = {document.name.decode() for document in documents.items[: documents.length]}
        found[topic.topic.decode(), topic.run.decode()] = names
    library.te_get_trec_results_cleanup()
    return found
