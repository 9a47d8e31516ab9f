"""Eight numbers at a time: SIMD registers in a kernel, NumPy slices in plain Python.

The solver's rows are some 50 numbers long, and at that length LLVM's automatic vectoriser spends
as long on alias checks and remainders as on the work. The plain versions also take arrays of exact
rationals.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from dp.solvers.counts.terms import LANES, TERMS
from exactlearn_core.compiled import inlined

Lanes = Any
Index = int | tuple[int, ...]

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_UNDERFLOW, _CAP = -1023, 1000


def load(array: np.ndarray, index: Index) -> Lanes:
    """The eight entries from `index` on, along the last axis."""
    return array[_eight_from(index)]


def store(array: np.ndarray, index: Index, value: Lanes) -> None:
    """Set the eight entries from `index` on."""
    array[_eight_from(index)] = value


@inlined
def load_term(rows: np.ndarray, term: int, s_a: int) -> Lanes:
    """Eight cells of one term. Terms are interleaved, so that one pointer reaches them all."""
    return load(rows, s_a * TERMS + term * LANES)


@inlined
def store_term(rows: np.ndarray, term: int, s_a: int, value: Lanes) -> None:
    store(rows, s_a * TERMS + term * LANES, value)


def maximum(x: Lanes, y: Lanes) -> Lanes:
    return np.maximum(x, y)


def minimum(x: Lanes, y: Lanes) -> Lanes:
    return np.minimum(x, y)


def exceeds(x: Lanes, y: Lanes) -> int:
    """A byte whose bit i tells whether x[i] > y[i]."""
    return int(np.packbits(x > y, bitorder="little")[0])


def power_of_two(exponent: Lanes) -> Lanes:
    """2 to a whole exponent: zero where that underflows, and at most 2**1000."""
    powers = [0 if e <= _UNDERFLOW else 2 ** min(int(e), _CAP) for e in exponent]
    return np.array(powers, dtype=exponent.dtype)


def _eight_from(index: Index) -> tuple[Any, ...]:
    *row, start = index if isinstance(index, tuple) else (index,)
    return *row, slice(start, start + LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _as_lanes(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    is_tuple = isinstance(index_type, types.BaseTuple)
    index = cgutils.unpack_tuple(builder, arguments[1]) if is_tuple else [arguments[1]]
    entry = cgutils.get_item_pointer(context, builder, array_type, array, index, wraparound=False)
    return builder.bitcast(entry, _FLOATS.as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=8)


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lanes = _as_lanes(context, builder, signature.args[2], arguments[2])
    builder.store(lanes, _address(context, builder, signature, arguments), align=8)
    return context.get_dummy_value()


def _absolute(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    unsigned = builder.and_(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS(2**63 - 1))
    return builder.bitcast(unsigned, _FLOATS)


def _power_of_two(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    exponent = _smaller(builder, _larger(builder, arguments[0], _FLOATS(_UNDERFLOW)), _FLOATS(_CAP))
    # Adding 2**52 leaves a whole number in the low bits, from where it moves to the exponent field.
    biased = builder.bitcast(builder.fadd(exponent, _FLOATS(2.0**52 + 1023)), _INTEGERS)
    return builder.bitcast(builder.shl(biased, _INTEGERS(52)), _FLOATS)


def _compile_pair(function: Any, instructions: Callable[..., Any], result: Any = _lanes) -> None:
    """Compile `function(x, y)` to `instructions` wherever x or y is lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        return instructions(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    type_callable(function)(lambda _: lambda x, y: result if _lanes in (x, y) else None)
    for kinds in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
        lower_builtin(function, *kinds)(emit)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _smaller(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


def _exceeds(builder: Any, x: Any, y: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered(">", x, y), ir.IntType(LANES))


_FUSED = ["contract"]  # a multiplication and an addition may become one instruction
_compile_pair(operator.add, partial(ir.IRBuilder.fadd, flags=_FUSED))
_compile_pair(operator.sub, partial(ir.IRBuilder.fsub, flags=_FUSED))
_compile_pair(operator.mul, partial(ir.IRBuilder.fmul, flags=_FUSED))
_compile_pair(operator.truediv, ir.IRBuilder.fdiv)
_compile_pair(maximum, _larger)
_compile_pair(minimum, _smaller)
_compile_pair(exceeds, _exceeds, types.uint8)

type_callable(load)(lambda _: lambda array, index: _lanes)
lower_builtin(load, types.Array, types.Any)(_load)
type_callable(store)(lambda _: lambda array, index, value: types.none)
lower_builtin(store, types.Array, types.Any, types.Any)(_store)
type_callable(abs)(lambda _: lambda x: _lanes if x == _lanes else None)
lower_builtin(abs, _lanes)(_absolute)
type_callable(power_of_two)(lambda _: lambda exponent: _lanes)
lower_builtin(power_of_two, _lanes)(_power_of_two)
