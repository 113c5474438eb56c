import io
import struct
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from gota.local.descender import Descent
from gota.model.result import Snapshot, Status
from gota.problem.encoding import MalformedError, read_value, write_value
from gota.problem.fingerprint import fingerprint
from gota.search.island import Island, Leg


def encoded(value):
    file = io.BytesIO()
    write_value(value, file.write)
    return file.getvalue()


def round_trip(value):
    return read_value(io.BytesIO(encoded(value)))


def record(name, *values):
    """The bytes of a record of any class."""
    header = b"r" + struct.pack("<QQ", 0, len(name)) + name.encode()
    return io.BytesIO(header + b"".join(map(encoded, values)))


plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(Status),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(plain)
def test_plain_values_keep_their_types_and_bits(value):
    assert repr(round_trip(value)) == repr(value)


@given(
    arrays.arrays(
        arrays.floating_dtypes() | arrays.integer_dtypes() | arrays.boolean_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_keep_their_types_and_bits(array):
    for given_array in (array, array.T, array[..., ::2] if array.ndim else array):
        back = round_trip(given_array)
        assert (back.dtype, back.shape) == (given_array.dtype, given_array.shape)
        assert back.tobytes() == given_array.tobytes()
        assert np.isfortran(back) == np.isfortran(given_array)
        assert back.flags.writeable


def test_records_large_arrays_and_arrays_of_objects():
    large = np.arange(60_000.0).reshape(-1, 3)[:, ::2]
    nodes = np.array([Snapshot(1, 2.0, np.float32(3), 4.0), None, 0], dtype=object)
    leg = Leg(Island(descent=Descent(large)), [], 2**100, 1.0, 2, 3.0, 4.0)
    back, back_nodes = round_trip((leg, nodes))
    assert type(back) is Leg
    assert back.seed == 2**100
    assert np.array_equal(back.island.descent.weights, large)
    assert repr(back_nodes) == repr(nodes)


def test_two_names_for_one_object_stay_one():
    weights = np.ones(3)
    descent = Descent(weights)
    first, second, same, other = round_trip([descent, descent, weights, np.ones(3)])
    assert first is second
    assert first.weights is same
    assert other is not same


def test_a_field_that_is_newer_than_the_file_takes_its_default():
    island = read_value(record("gota.search.island Island idle_moves", 7))
    assert (island.idle_moves, island.pool, island.independent) == (7, [], True)


@pytest.mark.parametrize(
    "name",
    [
        "pathlib Path",  # not gota's
        "gota.problem.checkpoint Path",  # only imported there
        "gota.problem.job Job",  # no record
        "gota.problem.driver drive",
        "gota.__main__ main",  # not loaded, and never will be from here
        "gota.search.island Island colour",
        "gota.local.descender Descent",  # lacks its weights
    ],
)
def test_only_gotas_records_are_built(name):
    with pytest.raises(MalformedError):
        read_value(record(name, 1))


def test_every_truncation_and_change_of_a_byte_ends_cleanly():
    whole = encoded({"a": [Descent(np.ones(2)), Status.OPTIMAL, np.int32(3), (1, "b")]})
    for place in range(len(whole)):
        with pytest.raises(MalformedError):
            read_value(io.BytesIO(whole[:place]))
        try:
            read_value(io.BytesIO(whole[:place] + b"\xff" + whole[place + 1 :]))
        except MalformedError:
            continue


def test_a_state_that_cannot_be_saved_is_named():
    with pytest.raises(TypeError, match="cannot hold a set"):
        encoded([{1}])


def test_a_fingerprint_goes_by_value():
    @dataclass
    class Options:
        matrix: np.ndarray
        tool: object = field(compare=False)

    matrix = np.arange(6.0).reshape(2, 3)
    first = fingerprint([Options(matrix, 1), matrix])
    assert first == fingerprint([Options(np.asfortranarray(matrix), 2), matrix.copy()])
    assert first != fingerprint([Options(matrix.reshape(3, 2), 1), matrix])
    assert fingerprint(np.array(["a", "b"])) != fingerprint(np.array(["a", "c"]))
