"""Reads bag files from their start, for those whose index is missing or damaged.

Records are decoded by the readers in rosbags. Each function raises an error where the file stops making
sense, after it has given every whole message before that.
"""

import bz2
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame  # type: ignore[import-untyped]
from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinition, MessageDefinitionFormat
from rosbags.rosbag1 import reader as ros1
from rosbags.rosbag2 import ReaderError
from rosbags.rosbag2 import storage_mcap as mcap
from rosbags.rosbag2.metadata import parse_qos

Entry = tuple[Connection, int, bytes]
"""A message's connection, the time at which it was logged, and its bytes."""

zstd: Any = vars(mcap)["zstd"]
"""The Zstandard module that rosbags uses, whose name depends on the version of Python."""

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_CHUNK, _MCAP_DATA_END = b"\x06", b"\x0f"


def scan(path: Path) -> Iterator[Entry]:
    return {".mcap": _scan_mcap, ".db3": _scan_sqlite}.get(path.suffix.lower(), _scan_ros1)(path)


def _inflate(data: bytes, compression: str) -> bytes:
    """Decompress as much of a chunk as there is."""
    kinds = {"bz2": bz2.BZ2Decompressor, "lz4": lz4.frame.LZ4FrameDecompressor, "zstd": zstd.ZstdDecompressor}
    return kinds[compression]().decompress(data) if compression else data


def _scan_ros1(path: Path) -> Iterator[Entry]:
    reader, connections = ros1.Reader(path), dict[int, Connection]()

    def records(source: BinaryIO, end: int) -> Iterator[Entry]:
        while (start := source.tell()) < end:
            header = ros1.Header.read(source)
            kind = header.get_uint8("op")
            if kind == ros1.RecordType.CONNECTION:
                source.seek(start)
                reader.bio = source
                connection = reader.read_connection()
                connections[connection.id] = connection
                continue
            size = ros1.read_uint32(source)
            if kind == ros1.RecordType.MSGDATA:
                data = ros1.read_bytes(source, size)
                yield connections[header.get_uint32("conn")], header.get_time("time"), data
            elif kind != ros1.RecordType.CHUNK:
                source.seek(size, 1)
            elif (compression := header.get_string("compression")) != "none":
                # A chunk that was never finished has a size of 0. A plain chunk's records simply follow.
                chunk = _inflate(source.read(size or -1), compression)
                yield from records(BytesIO(chunk), len(chunk))

    with path.open("rb") as file:
        if file.readline(16) != b"#ROSBAG V2.0\n":
            raise ValueError("it does not start as a ROS bag does")
        yield from records(file, path.stat().st_size)


def _scan_mcap(path: Path) -> Iterator[Entry]:
    reader, end = mcap.McapReader(path), path.stat().st_size
    with path.open("rb") as file:
        if file.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
            raise ValueError("it does not start as an MCAP file does")
        while (head := file.read(9)) and head[:1] != _MCAP_DATA_END:
            body = file.read(min(mcap.deserialize_uint64(head[1:])[0], end - file.tell()))
            records = head + body
            if head[:1] == _MCAP_CHUNK:
                chunk = BytesIO(body)
                chunk.seek(28)  # past its times, size and checksum
                compression = mcap.read_string(chunk)
                (size,) = mcap.deserialize_uint64(chunk.read(8))
                records = _inflate(chunk.read(size), compression)
            reader.bio, reader.data_start, reader.data_end = BytesIO(records), 0, len(records)
            with suppress(ReaderError, struct.error):  # reading the messages meets the same fault
                reader.meta_scan()
            yield from reader.messages_scan(reader.connections)


def _scan_sqlite(path: Path) -> Iterator[Entry]:
    mode = "mode=ro" if has_journal(path) else "immutable=1"
    uri = f"{path.resolve().as_uri()}?{mode}"
    with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
        # This lets SQLite read a file that is shorter than its header says. The file stays read-only.
        database.execute("PRAGMA writable_schema=ON")
        database.row_factory = sqlite3.Row
        undefined, connections = MessageDefinition(MessageDefinitionFormat.NONE, ""), {}
        for row in map(dict, database.execute("SELECT * FROM topics")):
            extra = ConnectionExtRosbag2("cdr", parse_qos(row.get("offered_qos_profiles", "")))
            connections[row["id"]] = Connection(
                row["id"], row["name"], row["type"], undefined, "", 0, extra, None
            )
        cut = _cut_page(path, database.execute("PRAGMA page_size").fetchone()[0])
        # Rows are fetched singly, because a cursor reads ahead and so loses the row before a fault.
        query, last = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1",
            -1,
        )
        while found := database.execute(query, (last,)).fetchone():
            last, topic, time, data = found
            if cut and data.endswith(b"\0") and data.rstrip(b"\0").endswith(cut):
                raise ValueError("its last message is incomplete")
            yield connections[topic], time, data


def _cut_page(path: Path, page_size: int) -> bytes:
    """Return the payload of a last page that is incomplete. SQLite would fill the rest of it with zeros."""
    with path.open("rb") as file:
        file.seek(-(path.stat().st_size % page_size), 2)
        return file.read()[4:].rstrip(b"\0")


def has_journal(path: Path) -> bool:
    """Whether a killed recorder left messages in a write-ahead log beside the database."""
    journal = path.with_name(f"{path.name}-wal")
    return journal.is_file() and journal.stat().st_size > 0
