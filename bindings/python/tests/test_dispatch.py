"""Declaring an operation, calling it, and controlling its routes."""

import copy
import dataclasses
import inspect
import logging
import pickle
import weakref

import hwpick
import numpy
import pytest
from support import by_name, pair

module_context = hwpick.Context(no_environment=True)


@module_context.dispatch()
def documented(data: bytes, scale: int = 1) -> int:
    """Says what it does."""
    return len(data) * scale


class Shelf:
    @module_context.dispatch()
    def put(self, items, label="none"):
        return "small", self, label

    @put.variant(when="n >= 10")
    def put_many(self, items, label="none"):
        return "large", self, label

    @classmethod
    @module_context.dispatch()
    def of(cls, items):
        return cls

    @staticmethod
    @module_context.dispatch()
    def count(items):
        return len(items)


def test_a_call_goes_by_the_length_of_its_first_argument(context):
    op = by_name(context)
    assert [op("x" * n) for n in (0, 9, 10, 1000)] == ["small", "small", "large", "large"]
    assert (op(data=range(9)), op(data=range(2**62))) == ("small", "large")
    assert op(**{"".join(["da", "ta"]): range(10)}) == "large"


def test_the_sized_argument_may_be_any_parameter_or_its_default(context):
    @context.dispatch(of="text")
    def find(pattern, *more, text="a long default text"):
        return "small"

    find.variant("large", when="n >= 10")(lambda *args, **kwargs: (args, kwargs))
    assert find("a long pattern", "and another one", text="") == "small"
    assert find("p") == (("p",), {})
    assert find(pattern="p", text="x" * 10) == ((), {"pattern": "p", "text": "x" * 10})


@pytest.mark.parametrize("size, variant", [
    (9, "small"), (10, "large"), (-5, "small"), (-2**70, "small"), (2**63, "large"),
    (2**70, "large"), (numpy.int32(10), "large"), ((10,), "large"),
])
def test_a_size_function_gives_any_integer(context, size, variant):
    assert by_name(context, size=lambda given: given)(size) == variant


@pytest.mark.parametrize("size", [1.5, None, "10", (1, 2)])
def test_a_size_that_is_no_integer_is_a_type_error(context, size):
    with pytest.raises(TypeError):
        by_name(context, size=lambda given: given)(size)


def test_zero_two_and_three_dimensions(context):
    none = pair(context, lambda: 0, lambda: 1, dims=())
    assert (none(), none.explain().sizes) == (1, ())

    two = context.dispatch("two", size=lambda a, b: (len(a), len(b)), dims="x, y")(lambda a, b: 0)
    two.variant("wide", when="x > 1 && y > 2")(lambda a, b: 1)
    assert [two("ab", "ab"), two("a", "abc"), two(b="abc", a="ab")] == [0, 0, 1]

    three = context.dispatch("three", size=lambda a: a.shape, dims=["x", "y", "z"])(lambda a: 0)
    three.variant("deep", when="z > 3")(lambda a: 1)
    assert [three(numpy.empty((9, 9, 3))), three(numpy.empty((1, 1, 4)))] == [0, 1]
    with pytest.raises(TypeError, match=r"takes 3 sizes, not \(2, 2\)"):
        three(numpy.empty((2, 2)))


def test_every_dimension_up_to_the_limit_counts(context):
    names = [f"d{index}" for index in range(33)]
    op = context.dispatch("op", size=tuple, dims=names[:32])(lambda sizes: 0)
    op.variant("last", when="d31 > 3")(lambda sizes: 1)
    assert [op([9] * 31 + [3]), op([0] * 31 + [4])] == [0, 1]
    assert op.routes().deciding_dims == op.explain(*[9] * 32).deciding_dims == ("d31",)
    with pytest.raises(ValueError, match="more than 32"):
        context.dispatch("op", size=tuple, dims=names)(lambda sizes: 0)


def test_categories_and_reals_route_a_call(context):
    op = context.dispatch("op", size=tuple, dims="n, type:{a,b}, share:real")(lambda call: "first")
    op.variant("other", valid="type == 'b'", when="share > 0.25")(lambda call: "other")
    calls = (1, "b", 0.5), (1, 1, 1), (1, "a", 0.5), (1, "b", 0.25), (1, "c", 0.5), (1, -1, 0.5)
    assert [op(call) for call in calls] == ["other"] * 2 + ["first"] * 4
    assert op.explain(1, 1, 0.5).sizes == (1, "b", 0.5)
    route, = (route for route in op.routes() if route.variant == "other")
    assert (route.min[2], route.max[2]) == (pytest.approx(0.25), None)
    with pytest.raises(hwpick.InvalidError, match="type"):
        op.explain(1, "c", 0.5)
    with pytest.raises(TypeError):
        op((1, "b", "half"))
    with pytest.raises(TypeError, match="size function"):
        context.dispatch(dims="share:real")(sum)


def test_not_even_a_force_sends_a_call_outside_valid(context):
    op = context.dispatch("op")(lambda data: "first")
    op.variant("even", valid="n % 2 == 0")(lambda data: "even")
    op.force("even")
    assert (op("ab"), op("abc")) == ("even", "first") and not op.explain(3).candidates[1].valid
    why = op.explain(2, among=["reference"])
    assert why.variant == "reference" and not why.candidates[1].allowed


def test_a_route_that_is_no_box_has_a_condition(context):
    op = context.dispatch("op")(lambda data: 0)
    assert [route.condition for route in op.routes()] == [None]
    op.variant("even", when="n % 2 == 0")(lambda data: 1)
    assert (op("ab"), op("abc")) == (1, 0)
    assert all("n % 2" in route.condition for route in op.routes())


def test_built_in_and_variadic_functions_can_be_variants(context):
    for reference in (max, lambda *args: max(*args)):
        op = context.dispatch("op")(reference)
        op.variant(when="n > 2")(min)
        assert (op([1, 2]), op([1, 2, 3])) == (2, 1)


def test_a_bad_call_fails_as_it_would_undispatched(context):
    with pytest.raises(TypeError, match=r"documented\(\) missing 1 required .* 'data'"):
        documented(scale=2)
    with pytest.raises(TypeError, match="has no len"):
        documented(5)
    with pytest.raises(ZeroDivisionError):
        pair(context, len, lambda data: 1 / 0)("")


def test_it_looks_like_the_function():
    assert (documented.__name__, documented.__doc__) == ("documented", "Says what it does.")
    assert str(inspect.signature(documented)) == "(data: bytes, scale: int = 1) -> int"
    assert weakref.ref(documented)() is documented
    assert hwpick.Dispatcher[..., int].__origin__ is type(documented)
    for function in (documented, Shelf.put):
        assert pickle.loads(pickle.dumps(function)) is function
        assert copy.deepcopy(function) is function
    assert pickle.loads(pickle.dumps(Shelf().put))("")[0] == "small"


def test_it_works_as_a_method():
    shelf = Shelf()
    bound = shelf.put
    assert shelf.put("ab") == ("small", shelf, "none")
    assert bound(label="x", items="a" * 10) == ("large", shelf, "x")
    assert Shelf.put(shelf, "a" * 10)[0] == "large"
    assert (Shelf.of("a"), shelf.of("a"), shelf.count("abc")) == (Shelf, Shelf, 3)
    assert repr(Shelf.put) == "<hwpick.Dispatcher Shelf.put: reference, put_many>"
    assert bound.explain(10).variant == "put_many"


@pytest.mark.parametrize("size", [
    str.__len__, lambda text: len(text), lambda self, text: self.scale * len(text)])
def test_a_method_s_size_function_may_take_self(context, size):
    class Owner:
        scale = 1
        op = context.dispatch("op", size=size)(lambda self, text, more="": "small")
        op.variant("large", when="n >= 10")(lambda self, text, more="": "large")

    assert (Owner().op("", "x" * 10), Owner().op("x" * 10)) == ("small", "large")


def test_a_variant_whose_needs_do_not_hold_is_never_chosen(context):
    op = by_name(context)
    op.variant("absent", needs="cpu.threads < 0")(len)
    assert (op("x" * 10), op.eligible("large"), op.eligible("absent")) == ("large", True, False)
    with pytest.raises(hwpick.UnavailableError):
        op.force("absent")


@pytest.mark.parametrize("terms, message", [
    (dict(name="v", needs="cpu.avx3"), "unknown name 'cpu.avx3'; did you mean"),
    (dict(name="v", when="m > 1"), "unknown name 'm'"),
    (dict(name="large"), "two variants are named 'large'"),
    (dict(name="a\0b"), "null character"),
    (dict(name="v", version=-1), "-1 is not between"),
])
def test_a_bad_variant_is_refused_at_its_decorator(context, terms, message):
    op = by_name(context)
    with pytest.raises(ValueError, match=message):
        op.variant(**terms)(len)
    assert (op.variants, op("")) == (("small", "large"), "small")


@pytest.mark.parametrize("mistake, message", [
    (lambda context: context.dispatch(len), "with parentheses"),
    (lambda context: by_name(context).variant(len), "with parentheses"),
    (lambda context: by_name(context).variant()(lambda data: 0), "no name"),
    (lambda context: by_name(context).variant("v")(5), "not callable"),
    (lambda context: by_name(context, of="date"), "no parameter 'date'.*there are: data"),
    (lambda context: by_name(context, dims="x, y"), "len gives one size"),
    (lambda context: context.dispatch("op")(lambda: 0), r"dims=\(\)"),
    (lambda context: context.dispatch()(staticmethod(len)), "put @staticmethod above"),
    (lambda context: by_name(context).explain(1, 2), "takes 1 size,"),
])
def test_a_mistake_is_named(context, mistake, message):
    with pytest.raises(TypeError, match=message):
        mistake(context)


def test_force_and_disable_outlast_a_later_variant(context):
    op = by_name(context)
    op.force("large")
    op.variant("huge", when="n >= 20")(lambda data: "huge")
    assert (op(""), op.explain(0).source) == ("large", "forced")
    op.disable("large")
    op.variant("vast", when="n >= 30")(lambda data: "vast")
    assert [op("x" * n) for n in (10, 20, 30)] == ["small", "huge", "vast"]
    op.enable("large")
    assert op("") == "large"
    op.force(None)
    assert op("") == "small"
    with pytest.raises(hwpick.InvalidError, match="no variant 'lage'; did you mean 'large'"):
        op.force("lage")
    with pytest.raises(hwpick.InvalidError):
        op.disable("small")


def test_routes_and_explanations_are_frozen_and_use_none_for_unknown(context):
    op = by_name(context)
    assert [(route.min, route.max, route.variant) for route in op.routes()] == [
        ((0,), (9,), "small"), ((10,), (None,), "large")]
    why = op.explain(12)
    assert (why.margin, why.runner_up, why.candidates[0].time_ns) == (None, None, None)
    assert str(why).startswith("op n=12: large (rule)")
    with pytest.raises(dataclasses.FrozenInstanceError):
        why.variant = "small"
    assert pickle.loads(pickle.dumps(why)) == why


def test_an_override_of_a_later_variant_applies_without_a_warning(monkeypatch, caplog):
    monkeypatch.setenv("HWPICK_DISPATCH", "op:large")
    assert by_name(hwpick.Context())("") == "large"
    assert by_name(hwpick.Context(no_environment=True))("") == "small"
    assert not caplog.records


def test_messages_reach_logging_at_their_level(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "hwpick")
    monkeypatch.setenv("MINE", "op:100%s")
    by_name(hwpick.Context(), override_variable="MINE")("")
    assert {(record.name, record.levelname) for record in caplog.records} == {
        ("hwpick", "WARNING"), ("hwpick", "INFO")}
    assert "100%s" in caplog.text
