"""Parquet files, read a batch of rows at a time."""

import io
from collections.abc import Iterator
from itertools import count

from bench.core.errors import InputError
from bench.data.formats.records import Located
from bench.data.formats.tables import Recognise, Rows
from bench.data.reading import Reading
from bench.io.streams import BLOCK, File, too_expanded

_BATCH_ROWS = 32
"""Few enough that rows of the greatest length still fit in memory together."""


def read(file: File, reading: Reading) -> Iterator[Located]:
    rows = read_rows(file, reading, len)
    _, names = next(rows)
    for where, row in rows:
        yield where, dict(zip(map(str, names), row, strict=True))


def read_rows(file: File, reading: Reading, recognise: Recognise) -> Rows:
    import pyarrow.parquet

    with file.open() as content:
        try:
            source = content if content.seekable() else io.BytesIO(content.read())
            table = pyarrow.parquet.ParquetFile(source, buffer_size=BLOCK, pre_buffer=False)
            left, numbers = file.room(), count(1)
            if sum(table.metadata.row_group(n).total_byte_size for n in range(table.num_row_groups)) > left:
                raise too_expanded(file.label, file.room())
            yield file.label, table.schema_arrow.names
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                left -= batch.nbytes  # A repeated value is stored once, so the declared size says too little.
                if left < 0:
                    raise too_expanded(file.label, file.room())
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    yield f"{file.label}, row {next(numbers)}", [None if v != v else v for v in row]
        except InputError:
            raise
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"{file.label} is not a readable Parquet file: {error}") from None
