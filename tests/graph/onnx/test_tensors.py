import tracemalloc
from contextlib import suppress
from random import Random

import pytest

import graph.onnx
from graph import GraphError
from graph.onnx import DTYPES
from graph.onnx.elements import ENCODINGS
from tests.graph.onnx.models import helper, model_of, onnx, producer, saved

np = pytest.importorskip("numpy")
INT64 = onnx.TensorProto.INT64
NUMERIC = sorted(set(helper.get_all_tensor_dtypes()) & set(DTYPES) - {onnx.TensorProto.STRING})


def data_of(**fields):
    return producer(graph.from_proto(model_of(**fields)), "t").attrs["value"]


def test_every_dtype_has_its_numpy_name():
    official = {n: helper.tensor_dtype_to_np_dtype(n).name for n in helper.get_all_tensor_dtypes()}
    assert {**official, onnx.TensorProto.STRING: "string"}.items() <= DTYPES.items()


@pytest.mark.parametrize("number", NUMERIC, ids=DTYPES.get)
def test_elements_are_plain_numbers(number):
    name = DTYPES[number]
    values = [2, 1, 1] if "e8m0" in name else [0, 1, 1]
    raw = onnx.numpy_helper.from_array(
        np.array([values]).astype(helper.tensor_dtype_to_np_dtype(number)), "t"
    )
    kind = bool if name == "bool" else complex if "complex" in name else float if "float" in name else int
    for tensor in (raw, helper.make_tensor("t", number, [1, 3], values)):
        data = data_of(initializer=[tensor])
        assert (data.dtype, data.shape, data.elements(3)) == (name, (1, 3), tuple(values))
        assert {type(element) for element in data.elements(3)} == {kind}


def decoded_by_both(**fields):
    """As text, which tells the zeros apart and makes NaN equal to itself. None for data that is refused."""
    tensor, ours, theirs = onnx.TensorProto(name="t", **fields), None, None
    with suppress(GraphError):
        ours = list(map(repr, data_of(initializer=[tensor]).elements(1 << 16)))
    with suppress(ValueError), np.errstate(invalid="ignore"):
        theirs = list(map(repr, onnx.numpy_helper.to_array(tensor).tolist()))
    return ours, theirs


@pytest.mark.parametrize("number", NUMERIC, ids=DTYPES.get)
def test_any_bits_are_decoded_as_onnx_does(number):
    rng, field = Random(number), helper.tensor_dtype_to_field(number)
    bits, parts = ENCODINGS[DTYPES[number]].bits, 2 if "complex" in DTYPES[number] else 1
    whole = np.arange(1 << 16, dtype="<u2").tobytes() if bits == 16 else bytes(range(256)) * 3
    for raw in (whole, rng.randbytes(768)):
        ours, theirs = decoded_by_both(data_type=number, dims=[len(raw) * 8 // bits], raw_data=raw)
        assert ours == theirs is not None
    lowest, highest = {"int32_data": (-(2**31), 2**31), "uint64_data": (0, 2**64)}.get(
        field, (-(2**63), 2**63)
    )
    for count in range(10):
        size, listed = -(-count * bits // 8), -(-count * bits // 8) if bits in (2, 4) else count * parts
        numbers = [rng.randrange(lowest, highest) for _ in range(listed)]
        for content in ({"raw_data": rng.randbytes(size)}, {field: numbers}):
            ours, theirs = decoded_by_both(data_type=number, dims=[count], **content)
            assert ours == theirs is not None
            assert decoded_by_both(data_type=number, dims=[count + 4], **content)[0] is None


def test_strings_are_bytes():
    tensor = onnx.TensorProto(
        name="t", data_type=onnx.TensorProto.STRING, dims=[2], string_data=[b"a", b"\xff"]
    )
    assert data_of(initializer=[tensor]).elements(2) == (b"a", b"\xff")


def sparse(shape, indices):
    values = helper.make_tensor("t", INT64, [2], [7, 8])
    return [helper.make_sparse_tensor(values, helper.make_tensor("i", INT64, shape, indices), [2, 3])]


@pytest.mark.parametrize(("shape", "indices"), [([2], [1, 5]), ([2, 2], [0, 1, 1, 2])])
def test_sparse_initializers(shape, indices):
    data = data_of(sparse_initializer=sparse(shape, indices))
    assert (data.dtype, data.shape, data.elements(6)) == ("int64", (2, 3), (0, 7, 0, 0, 0, 8))


@pytest.mark.parametrize(("shape", "indices"), [([2], [1, 6]), ([2], [-1, 2]), ([1], [1]), ([2, 1], [0, 1])])
def test_bad_sparse_indices(shape, indices):
    with pytest.raises(GraphError, match="node 't': a sparse constant's ind"):
        data_of(sparse_initializer=sparse(shape, indices)).elements(6)


@pytest.mark.parametrize("content", [{}, {"raw_data": b"123"}, {"raw_data": bytes(24)}, {"int64_data": [1]}])
def test_bad_data_is_refused_when_it_is_asked_for(content):
    data = data_of(initializer=[onnx.TensorProto(name="t", data_type=INT64, dims=[2], **content)])
    with pytest.raises(GraphError, match=r"node 't': a constant's data does not match its type int64\[2\]"):
        data.elements(2)


def external(folder, **entries):
    tensor = onnx.TensorProto(name="t", data_type=INT64, dims=[2], data_location=onnx.TensorProto.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return producer(graph.load(saved(model_of(initializer=[tensor]), folder)), "t").attrs["value"]


def test_external_data_is_read_when_it_is_asked_for(tmp_path):
    data = external(tmp_path, location="data.bin", offset=8, length=16)
    assert data.elements(2) is None
    (tmp_path / "data.bin").write_bytes(np.arange(4, dtype="<i8").tobytes())
    assert data.elements(2) == (1, 2)
    assert external(tmp_path, location="data.bin").elements(2) == (0, 1)
    assert external(tmp_path, location="data.bin", offset=24, length=16).elements(2) is None
    for entries in ({"length": 32}, {"offset": -8}, {"offset": "x"}):
        with pytest.raises(GraphError, match=r"model\.onnx: node 't'"):
            external(tmp_path, location="data.bin", **entries).elements(2)


def test_external_data_comes_only_from_real_files_in_the_folder(tmp_path):
    folder, outside = tmp_path / "model", tmp_path / "outside.bin"
    folder.mkdir()
    outside.write_bytes(bytes(16))
    (folder / "link").symlink_to(outside)
    (folder / "loop").symlink_to(folder / "loop")
    (folder / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    for location in ("../outside.bin", outside, "link", "loop", "pointer", ".", "", "a\0b", "a" * 5000):
        assert external(folder, location=location).elements(2) is None


def heavy_model(elements):
    weight = onnx.TensorProto(name="w", data_type=INT64, dims=[elements], raw_data=bytes(8 * elements))
    branch = model_of(inputs=(), outputs=["w"], initializer=[weight]).graph
    nodes = [
        helper.make_node("Constant", [], ["c"], value=weight),
        helper.make_node("If", ["x"], ["y"], then_branch=branch),
    ]
    return model_of(nodes, initializer=[weight, helper.make_tensor("t", INT64, [1], [5])])


def test_the_weights_of_a_large_file_are_never_held(tmp_path):
    elements = 1 << 20
    model = heavy_model(elements)
    path = saved(model, tmp_path)
    in_memory = graph.from_proto(model)
    tracemalloc.start()
    try:
        from_file = graph.load(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 50
    for g in (from_file, in_memory):
        for body, name in ((g, "w"), (g, "c"), (producer(g, "y").attrs["then_branch"], "w")):
            data = producer(body, name).attrs["value"]
            assert (data.dtype, data.shape, data.elements(elements)) == ("int64", (elements,), None)
        assert producer(g, "t").attrs["value"].elements(1) == (5,)
    path.write_bytes(path.read_bytes()[:-100_000])
    with pytest.raises(GraphError, match="cut off"):
        graph.load(path)
