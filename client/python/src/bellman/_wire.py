"""Moves NumPy arrays in and out of protobuf's wire format, with no object for each element.

A packed column of fixed-width numbers is a tag, a length and then the array's own bytes.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Columns = Mapping[str, ArrayLike | None]

_VARINT, _LENGTH_DELIMITED = 0, 2
_DTYPES: dict[int, np.dtype[Any]] = {
    FieldDescriptor.TYPE_BOOL: np.dtype("?"),
    FieldDescriptor.TYPE_DOUBLE: np.dtype("<f8"),
    FieldDescriptor.TYPE_FIXED32: np.dtype("<u4"),
    FieldDescriptor.TYPE_SFIXED32: np.dtype("<i4"),
}


def encode(kind: type[Message], path: str, columns: Columns, onto: bytes = b"") -> bytes:
    """The `kind` message `onto` with `columns` set at the dotted `path`. Copies them once."""
    descriptor: Any = kind.DESCRIPTOR
    enclosing = []
    for name in filter(None, path.split(".")):
        enclosing.append(descriptor.fields_by_name[name].number)
        descriptor = descriptor.fields_by_name[name].message_type
    parts: list[bytes | memoryview] = []
    for name, column in columns.items():
        if column is not None:
            field = descriptor.fields_by_name[name]
            data = _converted(np.ravel(column), _DTYPES[field.type], name).view(np.uint8).data
            parts += [_prefix(field.number, len(data)), data]
    for number in reversed(enclosing):
        parts.insert(0, _prefix(number, sum(map(len, parts))))
    return b"".join([onto, *parts])


def fill(message: Message, **columns: ArrayLike | None) -> None:
    """Appends `columns` to the message's fields of the same names."""
    message.MergeFromString(encode(type(message), "", columns))


def fields(data: bytes | memoryview) -> Iterator[tuple[int, memoryview]]:
    """The number and the bytes of each length-delimited field of a message."""
    view, at = memoryview(data), 0
    while at < len(view):
        tag, at = _read_varint(view, at)
        if tag & 7 == _VARINT:
            _, at = _read_varint(view, at)
        elif tag & 7 == _LENGTH_DELIMITED:
            length, at = _read_varint(view, at)
            yield tag >> 3, view[at : at + length]
            at += length
        else:
            at += 8 if tag & 7 == 1 else 4


def decode(kind: type[Message], data: memoryview) -> dict[str, Array]:
    """The packed columns of a `kind` message by name, as views of `data`."""
    by_number: Any = kind.DESCRIPTOR.fields_by_number
    return {
        field.name: np.frombuffer(column, _DTYPES[field.type])
        for number, column in fields(data)
        if (field := by_number.get(number)) and field.type in _DTYPES
    }


def whole_numbers(numbers: ArrayLike, name: str) -> Array:
    """As unsigned 32-bit numbers, refusing any that a cast would change."""
    given = np.asarray(numbers)
    if given.dtype == np.int32 and given.min(initial=0) >= 0:
        return given.view(np.uint32)
    with np.errstate(invalid="ignore"):
        cast = given.astype(np.uint32, copy=False)
    if cast is not given and (changed := cast != given).any():
        raise ValueError(
            f"{name} must be whole numbers from 0 to 2^32 - 1, not {given[changed][0]}"
        )
    return cast


def _converted(column: Array, dtype: np.dtype[Any], name: str) -> Array:
    if dtype.kind == "u":
        column = whole_numbers(column, name)
    return np.ascontiguousarray(column, dtype)


def _prefix(number: int, length: int) -> bytes:
    encoded = bytearray()
    for value in (number << 3 | _LENGTH_DELIMITED, length):
        while value >= 0x80:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def _read_varint(view: memoryview, at: int) -> tuple[int, int]:
    value = shift = 0
    while view[at] & 0x80:
        value |= (view[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | view[at] << shift, at + 1
