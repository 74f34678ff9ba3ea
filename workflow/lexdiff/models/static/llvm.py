"""The Numba vector type, and the LLVM IR emitters that the intrinsics in `simd` are built from.

Each `emit_*` function appends instructions to `builder`, an llvmlite IRBuilder.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import models, register_model

_CPU_FEATURES = numba.config.CPU_FEATURES
if _CPU_FEATURES is None:
    _CPU_FEATURES = codegen.get_host_cpu_features()
LANES = 16 if "+avx512f" in _CPU_FEATURES else 8

FLOAT, INT = ir.FloatType(), ir.IntType(32)
VECTOR = ir.VectorType(FLOAT, LANES)

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic


class _VectorType(types.Type):  # type: ignore[misc]
    """The Numba type of an LLVM `VECTOR`."""


vector = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(lambda manager, type_: models.PrimitiveModel(manager, type_, VECTOR))


def broadcast_emitter(result_type: Any, emit: Callable[..., Any], *argument_types: Any) -> Any:
    """Return an intrinsic's signature and code generator, which calls `emit` per tuple item.

    Scalar arguments are repeated. If any of `argument_types` is a tuple, the intrinsic returns a
    tuple of `result_type`.
    """
    tuple_length = max((len(t) for t in argument_types if isinstance(t, types.UniTuple)), default=0)
    returns_tuple = tuple_length and result_type is not types.none
    call_count = max(tuple_length, 1)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        columns = [
            cgutils.unpack_tuple(builder, argument)
            if isinstance(argument_type, types.UniTuple)
            else [argument] * call_count
            for argument_type, argument in zip(argument_types, arguments, strict=True)
        ]
        results = [emit(builder, *(column[i] for column in columns)) for i in range(call_count)]
        if returns_tuple:
            return context.make_tuple(builder, signature.return_type, results)
        return context.get_dummy_value() if result_type is types.none else results[0]

    return_type = types.UniTuple(result_type, tuple_length) if returns_tuple else result_type
    return return_type(*argument_types), generate_code


def emit_pointer(builder: Any, address: Any, offset: Any, pointee: Any = VECTOR) -> Any:
    """Emit a pointer to the type `pointee`, `offset` bytes after the integer `address`."""
    byte_pointer = builder.gep(builder.inttoptr(address, cgutils.voidptr_t), [offset])
    return builder.bitcast(byte_pointer, pointee.as_pointer())


def emit_shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    """Emit the selection of `lanes` from the concatenation of `left` and `right`."""
    return builder.shuffle_vector(left, right, ir.VectorType(INT, LANES)(lanes))


def emit_call(builder: Any, name: str, *args: Any, returns: Any = VECTOR, flags: Any = ()) -> Any:
    """Emit a call of the LLVM vector intrinsic `name` on `args`, with the fast-math `flags`."""
    signature = ir.FunctionType(returns, [argument.type for argument in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=flags)


def emit_fma(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Emit `left * right + addend`."""
    return emit_call(builder, "fmuladd", left, right, addend)


def emit_splat(builder: Any, scalar: Any) -> Any:
    """Emit a vector with `scalar` in every lane."""
    first_lane = builder.insert_element(VECTOR(None), scalar, INT(0))
    return emit_shuffle(builder, first_lane, first_lane, [0] * LANES)


def emit_splat_from(builder: Any, address: Any, index: Any) -> Any:
    """Emit a vector with item `index` of the float32 array at `address` in every lane."""
    pointer = emit_pointer(builder, address, builder.mul(index, index.type(4)), FLOAT)
    return emit_splat(builder, builder.load(pointer))


def emit_load(builder: Any, address: Any, offset: Any) -> Any:
    """Emit a load of the vector at `address + offset`."""
    return builder.load(emit_pointer(builder, address, offset), align=4)


def emit_store(builder: Any, address: Any, offset: Any, value: Any) -> None:
    """Emit a store of the vector `value` at `address + offset`."""
    builder.store(value, emit_pointer(builder, address, offset), align=4)
