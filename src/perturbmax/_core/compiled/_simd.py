"""Explicit vectors for Numba.

LLVM will not vectorise our short, indirectly addressed loops by itself. A `Vector` is an LLVM vector,
so arithmetic on it is SIMD by construction, and LLVM splits it to fit whatever processor runs it.
Operators work between vectors of one type, or between a vector and a number. Integers are unsigned.

Each intrinsic is called twice over: with Numba's types, to give its signature, and then, as the function
`lower`, with LLVM's values, to emit its code. Neither has a Python type, hence `Any` throughout.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any  # how annotations name a vector
Pointer = Any


class Vector(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"Vector({element}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.element).get_value_type(), vector.lanes))


def _indices(values: Any) -> Any:
    values = list(values)
    return ir.Constant(ir.VectorType(ir.IntType(32), len(values)), values)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, given, wanted.element), ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, _indices([0] * wanted.lanes))


def _common_type(*operands: Any) -> Vector | None:
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    usable = all(isinstance(operand, Vector | types.Number) for operand in operands)
    return vectors.pop() if usable and len(vectors) == 1 else None


def _operands(context: Any, builder: Any, given: Any, values: Any) -> list[Any]:
    common: Any = _common_type(*given)
    return [_as_vector(context, builder, value, kind, common) for value, kind in zip(values, given, strict=True)]


def _define_operator(function: Callable[..., Any], on_floats: str, on_integers: str, compare: str = "") -> None:
    @type_callable(function)
    def _infer(_: Any) -> Callable[[Any, Any], Vector | None]:
        def result(left: Any, right: Any) -> Vector | None:
            common = _common_type(left, right)
            return Vector(types.boolean, common.lanes) if common and compare else common

        return result

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common: Any = _common_type(*signature.args)
        instruction = getattr(builder, on_floats if isinstance(common.element, types.Float) else on_integers)
        operands = _operands(context, builder, signature.args, values)
        return instruction(compare, *operands) if compare else instruction(*operands)

    for pair in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *pair)(lower)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "")
_define_operator(operator.and_, "", "and_")
_define_operator(operator.or_, "", "or_")
_define_operator(operator.xor, "", "xor")
_define_operator(operator.lshift, "", "shl")
_define_operator(operator.rshift, "", "lshr")
_define_operator(operator.gt, "fcmp_ordered", "icmp_unsigned", ">")
_define_operator(operator.lt, "fcmp_ordered", "icmp_unsigned", "<")


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """A C-ordered array as a flat pointer, whose indexing skips Numba's test for negative indices."""
    if not isinstance(array, types.Array) or array.layout != "C":
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), lower


@intrinsic
def advance(_: Any, start: Any, count: Any) -> Any:
    """The pointer `count` elements further on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], values[1:])

    return start(start, types.intp), lower


def _address(context: Any, builder: Any, start: Any, index: Any, vector: Vector) -> Any:
    return builder.bitcast(builder.gep(start, [index]), context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, start: Any, index: Any, lanes: Any) -> Any:
    """A vector of the values from `start[index]` on."""
    vector = Vector(start.dtype, lanes.literal_value)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0], values[1], vector), align=1)

    return vector(start, types.intp, lanes), lower


@intrinsic
def load_where(_: Any, start: Any, index: Any, mask: Any) -> Any:
    """Like `load`, but lanes where the mask is false are zero, and their memory is not touched."""
    vector = Vector(start.dtype, mask.lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.get_value_type(vector)
        address = _address(context, builder, values[0], values[1], vector)
        arguments = [address, ir.IntType(32)(1), values[2], ir.Constant(kind, None)]
        function_type = ir.FunctionType(kind, [argument.type for argument in arguments])
        name = f"llvm.masked.load.v{vector.lanes}f{vector.element.bitwidth}.p0"
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)

    return vector(start, types.intp, mask), lower


@intrinsic
def store(_: Any, start: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `start[index]` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, values[0], values[1], vector), align=1)
        return context.get_dummy_value()

    return (types.void(start, types.intp, vector), lower) if vector.element == start.dtype else None


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """One value in every lane."""
    element = types.unliteral(value)
    vector = Vector(element, lanes.literal_value)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[0], element, vector)

    return vector(element, lanes), lower


@intrinsic(prefer_literal=True)
def lane_numbers(_: Any, lanes: Any) -> Any:
    """0, 1, 2 and so on."""
    vector = Vector(types.uint64, lanes.literal_value)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(context.get_value_type(vector), list(range(vector.lanes)))

    return vector(lanes), lower


@intrinsic
def select(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` in the lanes where the mask is true, and `other` elsewhere."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], *_operands(context, builder, signature.args[1:], values[1:]))

    result: Any = _common_type(chosen, other)
    return result(mask, chosen, other), lower


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, fused where the processor can."""
    result: Any = _common_type(left, right, addend)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.get_value_type(result)
        name = f"llvm.fmuladd.v{result.lanes}f{result.element.bitwidth}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * 3), name)
        return builder.call(function, _operands(context, builder, signature.args, values))

    return result(left, right, addend), lower


@intrinsic
def reinterpret(_: Any, vector: Any, element: Any) -> Any:
    """The same bits as another type of the same width."""
    result = Vector(element.instance_type, vector.lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, element), lower


@intrinsic
def convert(_: Any, vector: Any, element: Any) -> Any:
    """Masks become 0 or 1, floats change width, and signed integers become floats or come from them."""
    source, result = vector.element, Vector(element.dtype, vector.lanes)
    from_float, to_float = isinstance(source, types.Float), isinstance(result.element, types.Float)
    wider = source == types.boolean or result.element.bitwidth > source.bitwidth
    if from_float and to_float:
        name = "fpext" if wider else "fptrunc"
    elif from_float:
        name = "fptosi"
    elif to_float:
        name = "sitofp"
    else:
        name = "zext" if wider else "trunc"

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(values[0], context.get_value_type(result))

    return result(vector, element), lower


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in its lowest bit."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), lower


@intrinsic(prefer_literal=True)
def alternate(_: Any, vector: Any, first: Any) -> Any:
    """Every second lane, from lane `first` (0 or 1)."""
    picks = _indices(range(first.literal_value, vector.lanes, 2))
    result = Vector(vector.element, vector.lanes // 2)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.shuffle_vector(values[0], values[0], picks)

    return result(vector, first), lower


@intrinsic(prefer_literal=True)
def window(_: Any, low: Any, high: Any, first: Any) -> Any:
    """A vector's worth of the two end to end, from lane `first` on. If that is negative, it counts back from `high`."""
    start = first.literal_value % low.lanes
    picks = _indices(range(start, start + low.lanes))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.shuffle_vector(values[0], values[1], picks)

    return low(low, high, first), lower


@intrinsic
def interleave(_: Any, even: Any, odd: Any) -> Any:
    """The inverse of `alternate`."""
    picks = _indices(lane // 2 + lane % 2 * even.lanes for lane in range(2 * even.lanes))
    result = Vector(even.element, 2 * even.lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.shuffle_vector(*values, picks)

    return result(even, odd), lower


@intrinsic
def clamp(_: Any, value: Any, limit: Any) -> Any:
    """The nearest value within +-limit."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, high = _operands(context, builder, signature.args, values)
        low = builder.fneg(high)
        capped = builder.select(builder.fcmp_ordered("<", given, high), given, high)
        return builder.select(builder.fcmp_ordered(">", capped, low), capped, low)

    return value(value, limit), lower


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a non-zero integer."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return word(word), lower


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """How many bits of an integer are set."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return word(word), lower


@intrinsic(prefer_literal=True)
def load_two(_: Any, start: Any, index: Any, gap: Any, lanes: Any) -> Any:
    """Two runs of `lanes` values, `gap` apart, as one vector. Their instructions then interleave and overlap."""
    half = Vector(start.dtype, lanes.literal_value)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = (values[1], builder.add(values[1], values[2]))
        runs = [builder.load(_address(context, builder, values[0], place, half), align=1) for place in places]
        return builder.shuffle_vector(*runs, _indices(range(2 * half.lanes)))

    return Vector(start.dtype, 2 * half.lanes)(start, types.intp, types.intp, lanes), lower


@intrinsic
def store_two(_: Any, start: Any, index: Any, gap: Any, vector: Any) -> Any:
    """The inverse of `load_two`."""
    half = Vector(vector.element, vector.lanes // 2)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for first, place in ((0, values[1]), (half.lanes, builder.add(values[1], values[2]))):
            run = builder.shuffle_vector(values[3], values[3], _indices(range(first, first + half.lanes)))
            builder.store(run, _address(context, builder, values[0], place, half), align=1)
        return context.get_dummy_value()

    return types.void(start, types.intp, types.intp, vector), lower


@intrinsic
def prefetch(_: Any, start: Any, index: Any) -> Any:
    """Start bringing `start[index]` into the cache."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, is_data = word(0), word(3), word(1)
        builder.call(
            function, [builder.bitcast(builder.gep(values[0], values[1:]), byte), for_reading, keep_close, is_data]
        )
        return context.get_dummy_value()

    return types.void(start, types.intp), lower


@intrinsic
def gather(_: Any, start: Any, indices: Any) -> Any:
    """`start[index]` for each lane's own index."""
    result = Vector(start.dtype, indices.lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.Constant(context.get_value_type(result), ir.Undefined)
        for lane in map(ir.IntType(32), range(result.lanes)):
            index = builder.zext(builder.extract_element(values[1], lane), ir.IntType(64))
            vector = builder.insert_element(vector, builder.load(builder.gep(values[0], [index])), lane)
        return vector

    return result(start, indices), lower


def _larger(builder: Any, left: Any, right: Any) -> Any:
    """One instruction on x86, unlike LLVM's own maximum, which must look out for NaN."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane, for floats that are not NaN."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _larger(builder, *_operands(context, builder, signature.args, values))

    result: Any = _common_type(left, right)
    return result(left, right), lower


def _reduction(vector: Vector, combine: Callable[[Any, Any, Any], Any]) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total, lanes = values[0], vector.lanes
        while lanes := lanes // 2:
            halves = (builder.shuffle_vector(total, total, _indices(range(at, at + lanes))) for at in (0, lanes))
            total = combine(builder, *halves)
        return builder.extract_element(total, ir.IntType(32)(0))

    return vector.element(vector), lower


@intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """For a power-of-two number of floats."""
    return _reduction(vector, ir.IRBuilder.fadd)


@intrinsic
def max_lanes(_: Any, vector: Any) -> Any:
    """For a power-of-two number of floats that are not NaN."""
    return _reduction(vector, _larger)
