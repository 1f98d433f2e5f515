"""A float32 vector type for numba, as wide as a row of a table.

LLVM splits such a vector into whatever registers the processor has, so one source serves AVX-512, AVX2 and
SSE. A vector's width must be known when the kernel is compiled. It travels as a `Width`, a tuple with one
item per 16 floats, because numba compiles and caches a function once for each length of tuple.

Nothing here checks bounds. A table is any C-contiguous float32 array, read as rows of that width.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

# A vector is made of *parts* of this many floats, which is one cache line and one AVX-512 register.
PART_FLOATS = 16

Width = tuple[int, ...]
NARROW: Width = (0,)  # the width of one part

_INT = ir.IntType(32)
_PART = ir.VectorType(ir.FloatType(), PART_FLOATS)
_BYTES = ir.VectorType(ir.IntType(8), PART_FLOATS)
_INTEGERS = ir.VectorType(_INT, PART_FLOATS)


def width_marker(floats: int) -> Width:
    """The `Width` of rows that hold `floats` values, a multiple of 16."""
    return NARROW * (floats // PART_FLOATS)


class _Vector(types.Type):
    """Held as an array of parts, because LLVM handles a long vector badly unless it is a power of two."""

    def __init__(self, parts: int) -> None:
        self.parts = parts
        super().__init__(name=f"float32x{parts * PART_FLOATS}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(_PART, vector.parts))


def _operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's `intrinsic`, typed as kernels call it: without the typing context."""
    return intrinsic(definition)  # pyright: ignore[reportReturnType]


def _addresses(
    context: Any, builder: Any, signature: Any, args: Any, parts: int, rows: int = 1, kind: Any = _PART
) -> list[Any]:
    """The address of each part in `rows` rows of table `args[0]`, from row `args[1]` on."""
    table = context.make_array(signature.args[0])(context, builder, args[0])
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    start = builder.bitcast(table.data, kind.as_pointer())
    first = builder.gep(start, [builder.mul(row, row.type(parts))], inbounds=True)
    return [builder.gep(first, [_INT(part)], inbounds=True) for part in range(parts * rows)]


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(_INTEGERS, picks))


def _fenced(builder: Any, part: Any) -> Any:
    """The same part, but LLVM cannot merge the instruction that made it with one that uses it."""
    name = f"llvm.arithmetic.fence.v{PART_FLOATS}f32"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_PART, [_PART]), name)
    return builder.call(function, [part])


def _parts(builder: Any, vector: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, vector)


def _splat(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A part that has the scalar `value` in every element."""
    scalar = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(ir.Constant(_PART, None), scalar, _INT(0))
    return _shuffle(builder, single, single, [0] * PART_FLOATS)


def _fused(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, in one instruction where the processor has one."""
    signature = ir.FunctionType(_PART, [_PART] * 3)
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.v{PART_FLOATS}f32")
    return builder.call(function, [left, right, addend])


@_operation
def load(_: Any, table: Any, row: Any, width: Any) -> Any:
    """`table[row]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args, len(width))
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return _Vector(len(width))(table, row, width), generate


@_operation
def store(_: Any, table: Any, row: Any, vector: Any) -> Any:
    """`table[row] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args, vector.parts)
        for part, address in zip(_parts(builder, args[2]), addresses, strict=True):
            builder.store(part, address, align=4)

    return types.void(table, row, vector), generate


@_operation
def load_bytes(_: Any, table: Any, row: Any, width: Any) -> Any:
    """`table[row]` of an int8 table."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args, len(width), kind=_BYTES)
        return cgutils.pack_array(
            builder, [builder.sitofp(builder.load(at, align=1), _PART) for at in addresses]
        )

    return _Vector(len(width))(table, row, width), generate


@_operation
def store_bytes(_: Any, table: Any, row: Any, vector: Any) -> Any:
    """`table[row] = vector` for an int8 table, rounding towards zero. The values must fit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args, vector.parts, kind=_BYTES)
        for part, address in zip(_parts(builder, args[2]), addresses, strict=True):
            builder.store(builder.fptosi(part, _BYTES), address, align=1)

    return types.void(table, row, vector), generate


@_operation
def prefetch(_: Any, table: Any, row: Any, width: Any) -> Any:
    """Ask for `table[row]` to be brought into the cache. Any table but one of int8 is taken as float32."""
    part, parts_in_line = (_BYTES, 4) if table.dtype == types.int8 else (_PART, 1)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for address in _addresses(context, builder, signature, args, len(width), kind=part)[::parts_in_line]:
            builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(2), _INT(1)])

    return types.void(table, row, width), generate


@_operation
def scale(_: Any, factor: Any, vector: Any) -> Any:
    """`factor * vector`, for a scalar factor."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = _splat(context, builder, args[0], factor)
        return cgutils.pack_array(builder, [builder.fmul(factors, part) for part in _parts(builder, args[1])])

    return vector(factor, vector), generate


@_operation
def add_scaled(_: Any, total: Any, factor: Any, vector: Any) -> Any:
    """`total + factor * vector`, for a scalar factor."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = _splat(context, builder, args[1], factor)
        pairs = zip(_parts(builder, args[0]), _parts(builder, args[2]), strict=True)
        return cgutils.pack_array(builder, [_fused(builder, factors, part, base) for base, part in pairs])

    return vector(total, factor, vector), generate


@_operation
def multiply(_: Any, left: Any, right: Any) -> Any:
    """`left * right`, element by element."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(_parts(builder, args[0]), _parts(builder, args[1]), strict=True)
        return cgutils.pack_array(builder, [builder.fmul(*pair) for pair in pairs])

    return left(left, right), generate


@_operation
def partial_dot(_: Any, left: Any, right: Any) -> Any:
    """16 floats whose sum is the dot product. `row_sums` finishes 16 of these at once."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, *rest = zip(_parts(builder, args[0]), _parts(builder, args[1]), strict=True)
        total = builder.fmul(*first)
        for left_part, right_part in rest:
            total = _fused(builder, left_part, right_part, total)
        return cgutils.pack_array(builder, [total])

    return _Vector(1)(left, right), generate


@_operation
def total(_: Any, vector: Any) -> Any:
    """The sum of a vector of 16 floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        [sums] = _parts(builder, args[0])
        for distance in (8, 4, 2, 1):
            sums = builder.fadd(
                sums, _shuffle(builder, sums, sums, [n ^ distance for n in range(PART_FLOATS)])
            )
        return builder.extract_element(sums, _INT(0))

    return types.float32(vector), generate


@_operation
def row_sums(_: Any, table: Any, first: Any) -> Any:
    """`table[first : first + 16].sum(axis=1)` for a table 16 floats wide, in 15 vector additions."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args, parts=1, rows=PART_FLOATS)
        rows = [builder.load(address, align=4) for address in addresses]
        # The first two levels stay within runs of 128 bits, and the last two move whole runs: each shuffle
        # is then one cheap instruction on every width of register.
        within = [base + side + offset for base in (0, 4, 8, 12) for side in (0, 16) for offset in (0, 2)]
        across = [base + offset for base in (0, 8, 16, 24) for offset in range(4)]
        for picks, distance in ((within, 1), (within, 1), (across, 4), (across, 4)):
            partners = [pick + distance for pick in picks]
            rows = [
                builder.fadd(
                    _shuffle(builder, left, right, picks),
                    # Or LLVM would use AVX2's horizontal addition, which is slower than these three steps.
                    _fenced(builder, _shuffle(builder, left, right, partners)),
                )
                for left, right in zip(rows[::2], rows[1::2], strict=True)
            ]
        return cgutils.pack_array(builder, rows)

    return _Vector(1)(table, first), generate


def _sigmoid(builder: Any, x: Any) -> Any:
    def each(value: float) -> Any:
        return ir.Constant(_PART, [value] * PART_FLOATS)

    x = builder.select(builder.fcmp_ordered("<", x, each(-16.0)), each(-16.0), x)
    x = builder.select(builder.fcmp_ordered(">", x, each(16.0)), each(16.0), x)
    # exp(-x) = 2**n * exp(r). Adding 1.5 * 2**23 rounds to the whole number n and leaves it in the low bits.
    rounder = each(1.5 * 2**23)
    shifted = _fused(builder, x, each(-1 / math.log(2)), rounder)
    r = _fused(builder, builder.fsub(shifted, rounder), each(-math.log(2)), builder.fneg(x))
    series = each(1 / 120)
    for coefficient in (1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = _fused(builder, series, r, each(coefficient))
    exponent = builder.shl(builder.bitcast(shifted, _INTEGERS), ir.Constant(_INTEGERS, [23] * PART_FLOATS))
    power = builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _PART)
    return builder.fdiv(each(1.0), builder.fadd(each(1.0), power))


@_operation
def sigmoid(_: Any, vector: Any) -> Any:
    """`1 / (1 + exp(-vector))` to five digits, with the argument held to [-16, 16]."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, [_sigmoid(builder, part) for part in _parts(builder, args[0])])

    return vector(vector), generate
