"""Writes the fixtures in this folder, from made-up values.

Needs numpy, pandas, pyarrow, fastparquet, duckdb and openpyxl.
"""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils.datetime import CALENDAR_MAC_1904

# One table in every format.
melons = pd.DataFrame(
    {
        "weight": [1.5, None, 0.1 + 0.2, -1e-7],
        "seeds": [12, 0, -3, 123456789012345],
        "colour": pd.Categorical(["green", "青绿", None, "pale, striped"]),
        "ripe": [True, False, True, True],
        "picked": pd.to_datetime(["2024-01-05 00:00", "1969-12-31 18:00", None, "2024-02-29 12:00"]),
    },
    index=[7, 3, 9, 4],
)
melons.to_csv("melons.csv", index=False)
melons.to_excel("melons.xlsx", index=False)
codecs = {"weight": "snappy", "seeds": "gzip", "colour": "zstd", "ripe": "brotli", "picked": "lz4"}
melons.to_parquet("melons.parquet", compression=codecs, row_group_size=3)

noon = dt.datetime(1970, 1, 2, 12)  # noqa: DTZ001 (a spreadsheet has no zones)
types = {
    "i8": pa.array([-5, None], pa.int8()),
    "u32": pa.array([2**32 - 1, 0], pa.uint32()),
    "u64": pa.array([2**64 - 1, 0], pa.uint64()),
    "f16": pa.array(np.array([1.5, -0.25], "f2")),
    "f32": pa.array([0.1, None], pa.float32()),
    "small": pa.array([Decimal("-0.05"), Decimal("12.50")], pa.decimal128(5, 2)),
    "wide": pa.array([Decimal("-1.500"), Decimal("128.000")], pa.decimal128(30, 3)),
    "day": pa.array([dt.date(1969, 12, 31), None]),
    "ms": pa.array([noon, None], pa.timestamp("ms")),
    "ns": pa.array([noon, None], pa.timestamp("ns", "UTC")),
    "clock": pa.array([dt.time(13, 30), None]),
    "bytes": pa.array([b"\xff\x00", b"ok"]),
    "none": pa.array([None, None]),
    "list": pa.array([[1], []]),
    "struct": pa.array([{"a": 1}, None]),
}
pq.write_table(
    pa.table(types), "types.parquet", store_schema=False, store_decimal_as_integer=True, data_page_version="2.0"
)
pq.write_table(pa.table({"ns": types["ns"]}), "int96.parquet", store_schema=False, use_deprecated_int96_timestamps=True)

book = openpyxl.Workbook()
book.epoch = CALENDAR_MAC_1904
book.active.title = "Empty"
book.create_sheet("Hidden").append(["secret"])
book["Hidden"].append([1])
book["Hidden"].sheet_state = "hidden"
sheet = book.create_sheet("Harvest")
harvest: list[list[object]] = [
    ["Harvest report"],
    [],
    ["share", "price", "day", "at"],
    [0.12345, 1234.5678, noon, dt.time(13, 30)],
    [],
    ["#DIV/0!", 2, noon.date()],
]
for row in harvest:
    sheet.append([None, *row])
for cell, code in {"B4": "0%", "C4": '#,##0 "days"', "D4": "mmm", "D6": 'yyyy"年"m"月"d"日"'}.items():
    sheet[cell].number_format = code
book.create_sheet("Notes").append(["note"])
book["Notes"].append(["ok"])
book.save("report.xlsx")

np.save("matrix.npy", np.array([[1.5, 0.1, np.nan], [-4, 5, 6]], "<f4"))
np.save("fortran.npy", np.asfortranarray(np.array([[1, 2, 3], [-4, 5, 6]], ">i2")))
np.save("images.npy", np.asfortranarray(np.arange(12, dtype="u1").reshape(2, 2, 3)))
np.save("names.npy", np.array(["瓜", "melon"]))

# Steps of 33 bits between 32-bit values. The test computes the values again.
duckdb.sql("""
    COPY (SELECT (i * i * 2654435761 % 4294967296 - 2147483648)::INTEGER AS signed,
                 (i * i * 2654435761 % 4294967296)::UINTEGER AS unsigned FROM range(200) AS t(i))
    TO 'deltas.parquet' (PARQUET_VERSION V2)""")
duckdb.sql(
    "COPY (SELECT unnest([INTERVAL '27:05:00.5', INTERVAL '1 month 2 days', NULL]) AS wait) TO 'interval.parquet'"
)

# What only Arrow's or pandas' metadata says.
waits = pd.to_timedelta(["01:02:03.5", "27:05:00", "-01:00:00", None])
clocks = pd.to_datetime(["2024-03-01 13:30", "2024-07-01 00:00", None, "2024-11-05 09:15"])
times = pd.DataFrame(
    {
        "ns": waits.astype("timedelta64[ns]"),
        "us": waits.astype("timedelta64[us]"),
        "paris": clocks.tz_localize("Europe/Paris"),
        "fixed": clocks.tz_localize("+09:00"),
        "ripe": ["yes", "no", "no", "yes"],
    },
    index=pd.Index([7, 3, 9, 4], name="crate"),
)
times.to_csv("times.csv")
times.to_parquet("times.parquet")
times.astype({"ripe": object}).to_parquet("times-fastparquet.parquet", engine="fastparquet", compression="LZ4")
pq.write_table(
    pa.Table.from_pandas(times[["ns", "us"]], preserve_index=False).replace_schema_metadata(), "arrow.parquet"
)

nulls = pa.table({"none": pa.array([None, None], pa.float32()), "n": [1, 2]})
pq.write_table(nulls, "checksums.parquet", data_page_version="2.0", write_page_checksum=True, store_schema=False)
