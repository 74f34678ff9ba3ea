"""Explicit SIMD vectors for Numba. LLVM lowers them to AVX-512, AVX2 or NEON.

Addresses and offsets are in bytes. Any argument may be a tuple, in which case the operation is
broadcast over its items, as in NumPy. A tuple's length is known at compile time, so a tuple of
vectors stays in registers.

An intrinsic's first parameter is Numba's typing context, which callers omit.
"""

import itertools
import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from lexdiff.models.static import llvm
from lexdiff.models.static.jit import inline_function
from lexdiff.models.static.llvm import INT, LANES, VECTOR, broadcast_emitter, intrinsic, vector
from lexdiff.stats.arrays import Floats, Integers

VECTOR_BYTES = 4 * LANES
CACHE_LINE_BYTES = 64


def allocate_aligned(row_count: int, column_count: int, stride: int = LANES) -> Floats:
    """Return a cache-aligned zero matrix, with `column_count` padded to a multiple of `stride`."""
    width = math.ceil(column_count / stride) * stride
    buffer = np.zeros(row_count * width + CACHE_LINE_BYTES // 4, np.float32)
    start = -buffer.ctypes.data % CACHE_LINE_BYTES // 4
    return buffer[start : start + row_count * width].reshape(row_count, width)


@inline_function
def get_address(array: Floats | Integers, row: int) -> int:
    """Return the address of `array[row]`."""
    return int(array.ctypes.data) + int(row) * array.strides[0]


@intrinsic
def get_indices(_: Any, like: Any) -> Any:
    """Return the constants (0, 1, 2, ...), one per item of the tuple `like`."""
    counter = itertools.cycle(range(len(like)))
    return broadcast_emitter(types.int64, lambda *_: ir.IntType(64)(next(counter)), like)


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """Return a zero vector, or one per item if `like` is a tuple."""
    return broadcast_emitter(vector, lambda *_: VECTOR([0.0] * LANES), like)


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """Return a vector with `scalar` in every lane."""
    return broadcast_emitter(vector, llvm.emit_splat, scalar)


@intrinsic
def splat_from(_: Any, address: Any, index: Any) -> Any:
    """Return a vector with item `index` of the float32 array at `address` in every lane."""
    return broadcast_emitter(vector, llvm.emit_splat_from, address, index)


@intrinsic
def load_address(_: Any, address: Any, index: Any) -> Any:
    """Return item `index` of the int64 array at `address`."""

    def emit_item(builder: Any, address: Any, index: Any) -> Any:
        offset = builder.mul(index, index.type(8))
        return builder.load(llvm.emit_pointer(builder, address, offset, index.type))

    return broadcast_emitter(types.int64, emit_item, address, index)


@intrinsic
def load(_: Any, address: Any, offset: Any) -> Any:
    """Return the vector at `address + offset`."""
    return broadcast_emitter(vector, llvm.emit_load, address, offset)


@intrinsic
def store(_: Any, address: Any, offset: Any, value: Any) -> Any:
    """Store the vector `value` at `address + offset`."""
    return broadcast_emitter(types.none, llvm.emit_store, address, offset, value)


@intrinsic
def add_into(_: Any, address: Any, offset: Any, value: Any) -> Any:
    """Add `value` to the vector at `address + offset`. A repeated address gets every addend."""

    def emit_item(builder: Any, address: Any, offset: Any, value: Any) -> None:
        pointer = llvm.emit_pointer(builder, address, offset)
        builder.store(builder.fadd(builder.load(pointer, align=4), value), pointer, align=4)

    return broadcast_emitter(types.none, emit_item, address, offset, value)


@intrinsic
def prefetch(_: Any, address: Any, offset: Any) -> Any:
    """Prefetch `address + offset` into the L2 cache, for reading."""

    def emit_item(builder: Any, address: Any, offset: Any) -> None:
        signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        pointer = llvm.emit_pointer(builder, address, offset, ir.IntType(8))
        builder.call(function, [pointer, INT(0), INT(2), INT(1)])  # read, locality 2, data

    return broadcast_emitter(types.none, emit_item, address, offset)


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """Return `left + right`."""
    return broadcast_emitter(vector, ir.IRBuilder.fadd, left, right)


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """Return `left * right`."""
    return broadcast_emitter(vector, ir.IRBuilder.fmul, left, right)


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return `left * right + addend`."""
    return broadcast_emitter(vector, llvm.emit_fma, left, right, addend)


@intrinsic
def fma_pair(_: Any, addresses: Any, offset: Any, factors: Any, totals: Any) -> Any:
    """Return `totals[k] + factors[k] * load(addresses, offset)` for k = 0 and 1.

    Each loaded vector is consumed before the next load. Two calls of `fma` would keep them all
    live, and AVX2 has too few registers for that.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses, offset, factors, totals = arguments
        results = totals
        for index, address in enumerate(cgutils.unpack_tuple(builder, addresses)):
            loaded = llvm.emit_load(builder, address, offset)
            for k, factor in enumerate(cgutils.unpack_tuple(builder, factors)):
                addend = builder.extract_value(totals, [k, index])
                total = llvm.emit_fma(builder, factor, loaded, addend)
                results = builder.insert_value(results, total, [k, index])
        return results

    return totals(addresses, offset, factors, totals), generate_code


@intrinsic
def fma_two_way(_: Any, address: Any, vectors: Any, total: Any, value: Any, totals: Any) -> Any:
    """Return `(total + sum(g * vectors), totals + g * value)`, for the float32s g at `address`.

    As in `fma_pair`, each g is consumed before the next load.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, vectors, total, value, totals = arguments
        for index, item in enumerate(cgutils.unpack_tuple(builder, vectors)):
            factor = llvm.emit_splat_from(builder, address, INT(index))
            updated = llvm.emit_fma(builder, factor, value, builder.extract_value(totals, index))
            totals = builder.insert_value(totals, updated, index)
            total = llvm.emit_fma(builder, factor, item, total)
        return context.make_tuple(builder, signature.return_type, [total, totals])

    return types.Tuple([total, totals])(address, vectors, total, value, totals), generate_code


@intrinsic
def dot(_: Any, factors: Any, addresses: Any, offsets: Any) -> Any:
    """Return `sum(factors * load(addresses, offset))` for each of `offsets`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors, addresses, offsets = (cgutils.unpack_tuple(builder, items) for items in arguments)
        sums = [VECTOR([0.0] * LANES)] * len(offsets)
        for factor, address in zip(factors, addresses, strict=True):
            for index, offset in enumerate(offsets):
                loaded = llvm.emit_load(builder, address, offset)
                sums[index] = llvm.emit_fma(builder, factor, loaded, sums[index])
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(vector, len(offsets))(factors, addresses, offsets), generate_code


@intrinsic
def divide_masked(_: Any, dividend: Any, divisor: Any, value: Any, limit: Any) -> Any:
    """Return `dividend / divisor` in the lanes where `value < limit`, and zero in the others."""

    def emit_item(builder: Any, dividend: Any, divisor: Any, value: Any, limit: Any) -> Any:
        mask = builder.fcmp_ordered("<", value, limit)
        return builder.select(mask, builder.fdiv(dividend, divisor), VECTOR([0.0] * LANES))

    return broadcast_emitter(vector, emit_item, dividend, divisor, value, limit)


@intrinsic
def divide_by_sqrt(_: Any, dividend: Any, radicand: Any) -> Any:
    """Return `dividend / sqrt(radicand)`."""

    def emit_item(builder: Any, dividend: Any, radicand: Any) -> Any:
        return builder.fdiv(dividend, llvm.emit_call(builder, "sqrt", radicand))

    return broadcast_emitter(vector, emit_item, dividend, radicand)


@intrinsic
def clip(_: Any, value: Any, limit: Any) -> Any:
    """Return `value` clipped to [-`limit`, `limit`]."""

    def emit_item(builder: Any, value: Any, limit: Any) -> Any:
        for comparison, bound in ((">", limit), ("<", builder.fneg(limit))):
            value = builder.select(builder.fcmp_ordered(comparison, value, bound), bound, value)
        return value

    return broadcast_emitter(vector, emit_item, value, limit)


@intrinsic
def sum_lanes(_: Any, value: Any) -> Any:
    """Return the sum of the lanes of `value`."""

    def emit_item(builder: Any, value: Any) -> Any:
        name, zero = "vector.reduce.fadd", llvm.FLOAT(0)
        return llvm.emit_call(builder, name, zero, value, returns=llvm.FLOAT, flags=["reassoc"])

    return broadcast_emitter(types.float32, emit_item, value)


@intrinsic
def store_sums(_: Any, address: Any, vectors: Any) -> Any:
    """Store the lane sums of `vectors` as float32s at `address`, padded to whole vectors."""

    def emit_fold(builder: Any, left: Any, right: Any, bit: int) -> Any:
        """Add lanes whose indices differ in `bit`. The sums of `left` go where `bit` is clear."""
        lanes = [lane + LANES * bool(lane & bit) for lane in range(LANES)]
        first = llvm.emit_shuffle(builder, left, right, lanes)
        second = llvm.emit_shuffle(builder, left, right, [lane ^ bit for lane in lanes])
        return builder.fadd(first, second)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, items = arguments[0], cgutils.unpack_tuple(builder, arguments[1])
        for start in range(0, len(items), LANES):
            level, bit = items[start : start + LANES], 1
            while bit < LANES:
                # An unpaired last vector is folded with itself.
                pairs = itertools.batched(level, 2, strict=False)
                level = [emit_fold(builder, pair[0], pair[-1], bit) for pair in pairs]
                bit *= 2
            llvm.emit_store(builder, address, address.type(4 * start), level[0])
        return context.get_dummy_value()

    return types.none(address, vectors), generate_code


@intrinsic
def disable_unrolling(_: Any) -> Any:
    """Emit empty inline assembly, so that LLVM does not unroll the loop and spill registers."""
    signature = ir.FunctionType(ir.VoidType(), [])
    return broadcast_emitter(types.none, lambda builder: builder.asm(signature, "", "", [], True))
