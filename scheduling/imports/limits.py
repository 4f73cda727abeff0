"""How much a file may hold. Each limit is checked before the memory is spent."""

from scheduling.ingest import Refused

# Of the file itself, and of its text once unpacked.
LARGEST_FILE_BYTES = 2 * 2**30
LARGEST_UPLOAD_MB = 200
MOST_ROWS = 10_000_000
MOST_COLUMNS = 1000
# A workbook is read whole, and each sheet as a rectangle that includes its gaps.
LARGEST_WORKBOOK_BYTES = 512 * 2**20
MOST_WORKBOOK_CELLS = 20_000_000
MOST_WORKBOOK_PARTS = 1000
# A Parquet file of a few bytes can stand for any number of equal cells.
MOST_PARQUET_CELLS = 400_000_000
LARGEST_PARQUET_FOOTER_BYTES = 8 * 2**20


def check_count(found: int, most: int, what: str) -> None:
    if found > most:
        raise Refused(f"The file has more than {most:,} {what}. Send it in parts.")


def check_size(found: int, most: int) -> None:
    if found > most:
        raise Refused(f"The file is over {most >> 20:,} MB once unpacked. Send it in parts.")
