"""Rewrites the pages of a Parquet file, for codecs and encodings that pyarrow does not write.

A Thrift struct is a dict from field id to (wire type, value). The ids are parquet.thrift's.
"""

import io
import zlib

TRUE, FALSE, BYTE, I16, I32, I64, BINARY, LIST, STRUCT = 1, 2, 3, 4, 5, 6, 8, 9, 12


def read_varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (read_varint(stream) << 7)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def parse(stream, kind=STRUCT):
    if kind in (TRUE, FALSE):
        return None
    if kind == BYTE:
        return stream.read(1)
    if kind in (I16, I32, I64):
        number = read_varint(stream)
        return (number >> 1) ^ -(number & 1)
    if kind == BINARY:
        return stream.read(read_varint(stream))
    if kind == LIST:
        size, item = divmod(stream.read(1)[0], 16)
        size = read_varint(stream) if size == 15 else size
        return item, [parse(stream, item) for _ in range(size)]
    assert kind == STRUCT
    fields, field = {}, 0
    while tag := stream.read(1)[0]:
        field = field + (tag >> 4) if tag >> 4 else parse(stream, I16)
        fields[field] = (tag & 15, parse(stream, tag & 15))
    return fields


def serialize(value, kind=STRUCT):
    if kind in (TRUE, FALSE):
        return b""
    if kind == BYTE:
        return value
    if kind in (I16, I32, I64):
        return varint((value << 1) ^ (value >> 63))
    if kind == BINARY:
        return varint(len(value)) + value
    if kind == LIST:
        item, items = value
        size = bytes([min(len(items), 15) * 16 + item])
        size += varint(len(items)) if len(items) >= 15 else b""
        return size + b"".join(serialize(each, item) for each in items)
    parts = [
        bytes([wire]) + serialize(field, I16) + serialize(each, wire)
        for field, (wire, each) in value.items()
    ]
    return b"".join(parts) + b"\0"


def rewrite_page(header, body, compress, encode):
    details = (header.get(5) or header.get(7) or header[8])[1]
    levels = details[5][1] + details[6][1] if 8 in header else 0
    values = body[levels:]
    if encode:
        encoding, values = encode(values)
        details[4] = (I32, encoding)
    header[2] = (I32, levels + len(values))
    if compress:
        values = compress(values)
        if 8 in header:
            details[7] = (TRUE, None)
    body = body[:levels] + values
    header[3] = (I32, len(body))
    header[4] = (I32, int.from_bytes(zlib.crc32(body).to_bytes(4), signed=True))
    return serialize(header) + body


def rewrite(path, codec=0, compress=None, encode=None):
    """The file is uncompressed and has no page index.

    `encode` maps PLAIN values to an encoding's number and bytes. It needs pages of version 2, and
    is applied to floating-point columns.
    """
    data = path.read_bytes()
    footer = parse(io.BytesIO(data[-8 - int.from_bytes(data[-8:-4], "little") :]))
    out = bytearray(b"PAR1")
    for group in footer[4][1][1]:
        for chunk in group[1][1][1]:
            column = chunk[3][1]
            first, data_offset, start = column.get(11, column[9])[1], column[9][1], len(out)
            pages = io.BytesIO(data[first : first + column[7][1]])
            while pages.tell() < column[7][1]:
                if first + pages.tell() == data_offset:
                    column[9] = (I64, len(out))
                header = parse(pages)
                is_float = column[1][1] in (4, 5)
                out += rewrite_page(header, pages.read(header[3][1]), compress, is_float and encode)
            if 11 in column:
                column[11] = (I64, start)
            column[4], column[7] = (I32, codec), (I64, len(out) - start)
    tail = serialize(footer)
    path.write_bytes(out + tail + len(tail).to_bytes(4, "little") + b"PAR1")
