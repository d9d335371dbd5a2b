import pytest

from graph import GraphError
from graph.python import emitter, read_file, read_source


def test_steps_follow_the_order_of_evaluation():
    (cfg,) = read_source("def f(a):\n    if a < 2 and g(a):\n        a = -a * 3\n    return a")
    assert list(map(repr, cfg)) == [
        "<line 1: entry>",
        "<line 1: assign a = ?>",
        "<line 2: read a>",
        "<line 2: branch a < 2>",
        "<line 2: read a>",
        "<line 2: branch ?>",
        "<line 3: read a>",
        "<line 3: assign %1 = -(a)>",
        "<line 3: assign a = %1 * 3>",
        "<line 4: read a>",
        "<line 4: return a>",
        "<line 1: exit>",
    ]
    branch = cfg.steps[3]
    assert {cfg.steps.index(step): branch.outcome(step) for step in cfg[branch]} == {4: True, 9: False}


def test_finally_has_a_copy_for_each_way_out():
    source = """
def f(a):
    while a:
        try:
            if a: break
            if a: continue
            if a: return
        finally:
            a = 0
"""
    (cfg,) = read_source(source)
    assert len(cfg.steps_of(cfg.function.body[0].body[0].finalbody[0].targets[0])) == 5


def test_every_function_is_found():
    source = "class C:\n    async def m(self, k=lambda: 0):\n        def inner(): pass\ndef f(): pass"
    assert [cfg.name for cfg in read_source(source)] == ["C.m", "C.<lambda>", "C.m.inner", "f"]


def test_scopes():
    source = """
class C:
    def m(self, read, written, erased, hidden, __private):
        global g
        import os.path
        g = [loop for loop in hidden]
        (annotated): int
        super().m()
        def inner(hidden):
            nonlocal written, erased
            del erased
            return read, hidden, _C__private
"""
    cfg, inner = read_source(source)
    assert cfg.variables == {"self", "read", "written", "erased", "hidden", "_C__private", "os", "inner"}
    assert cfg.captured == {"self", "read", "written", "erased", "_C__private"}
    assert (cfg.shared, cfg.deletable, inner.variables) == ({"written", "erased"}, {"erased"}, {"hidden"})


def test_long_chains_need_no_recursion():
    source = "def f(a):\n    if a: pass\n" + "    elif a: pass\n" * 700 + "    return a" + " + a" * 700
    (cfg,) = read_source(source)
    assert sum(step.kind == "read" for step in cfg) == 1402


def test_a_function_that_explodes_is_refused(monkeypatch):
    monkeypatch.setattr(emitter, "MAX_STEPS", 5000)
    lines = [f"{' ' * depth}{line}" for depth in range(1, 40) for line in ("try: pass", "finally:")]
    with pytest.raises(GraphError, match=r"line \d+: the function has more than 5000 steps"):
        read_source("\n".join(["def f():", *lines, " " * 40 + "pass"]))


def test_a_file_is_decoded_as_python_does(tmp_path):
    path = tmp_path / "module.py"
    for content in (
        "\ufeffdef é():\r\n    pass\r\n".encode(),
        "# coding: latin-1\ndef é(): 0".encode("latin-1"),
    ):
        path.write_bytes(content)
        assert [cfg.name for cfg in read_file(path)] == ["é"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\ndef f(:", "line 2: "),
        (b"x = '\xff'", "utf-8"),
        (b"\0", "null bytes"),
        (b"x = " + b"-" * 100_000 + b"1", "nested too deeply"),
        (None, "No such file"),
    ],
    ids=["syntax", "encoding", "binary", "depth", "absent"],
)
def test_bad_files(tmp_path, content, message):
    path = tmp_path / "module.py"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(GraphError, match=rf"module\.py: .*{message}"):
        read_file(path)
