"""The stored pickle of each class loads as the same object that its constructor makes."""

import base64
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import proxbase as pb
from case import documented_classes

RECORDS = json.loads(Path(__file__).with_name("pickles.json").read_bytes())


def test_every_class_has_a_pickle():
    assert set(RECORDS) == {cls.__name__ for cls in documented_classes()}, "run `make pickles`"


@pytest.mark.parametrize("name", RECORDS)
def test_a_stored_pickle_acts_like_a_new_object(name):
    record, modules, new = RECORDS[name], {"np": np, "pb": pb}, {}
    exec("\n".join(record["making"]), modules, new)
    loaded = pickle.loads(base64.b64decode(record["pickle"]))
    assert repr(loaded) == repr(new)
    actual, expected = (eval(record["use"], modules, each) for each in (loaded, new))
    np.testing.assert_equal(actual, np.asarray(expected) if "Iterate" in name else expected)


def test_a_pickle_of_another_format_is_refused():
    _, *state = pb.NormL1().__getstate__()
    with pytest.raises(ValueError, match="needs a newer proxbase"):
        pb.NormL1.__new__(pb.NormL1).__setstate__((2, *state))
