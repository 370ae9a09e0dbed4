"""The diagnostic type."""

import gc
import pickle

import pytest

from spirula.errors import Error, InternalError
from spirula.spirv.flat import UnknownGrammar


@pytest.mark.parametrize("kind", [Error, InternalError, UnknownGrammar])
def test_an_error_reaches_another_process_whole(kind):
    copy = pickle.loads(pickle.dumps(kind("cause", "a.spv", place="word 5")))
    assert type(copy) is kind and str(copy) == "a.spv: word 5: cause"


def test_a_compiled_subclass_survives_the_cycle_collector():
    gc.collect()
    error = UnknownGrammar("cause")
    error.__context__ = error
    del error
    assert gc.collect() > 0
