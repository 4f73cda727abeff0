"""Times every interface on simulated systems, in scratch databases on DATABASE_URL's server.

python -m benchmarks.speed [--appointments N ...]
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

# ruff: noqa: S603, T201
SIZES = [20_000, 226_000, 2_264_235]
APPOINTMENTS_A_CLINIC = 41_168
Figures = Iterator[tuple[str, str]]


def measure(size: int, folder: Path) -> Figures:
    file, clinics = folder / "appointments.csv", max(5, round(size / APPOINTMENTS_A_CLINIC))
    yield "Clinics", str(clinics)
    command("migrate")
    made_up = f"--appointments={size}", f"--clinics={clinics}", "--seed=8", f"--output={file}"
    yield "`simulate` to a file", command("simulate", *made_up)
    yield "First import", command("import_appointments", file, "--timezone=America/New_York")
    before = diary_writes()
    yield "The same file again", command("import_appointments", file)
    yield "Diary rows that it wrote", f"{diary_writes() - before:,}"
    yield from inside("baselines")
    yield "`train`, with selection and evidence", command("train")
    yield from inside("workers")
    yield "`nightly`, with monitoring", command("nightly")
    for part in ("clinic_day", "pages", "partners"):
        yield from inside(part)
    yield "`export_appointments`", command("export_appointments")
    today = datetime.now(UTC).date()
    days = f"--from={today - timedelta(35)}", f"--to={today - timedelta(7)}"
    yield "`backtest` of four weeks", command("backtest", *days)
    yield "`purge --dry-run`", command("purge", "--dry-run")
    with file.open() as rows:
        patient = next(csv.DictReader(rows))["patient_id"]
    yield "`export_patient`", command("export_patient", patient, f"--output={folder}/one.json")
    yield "`erase_patient`", command("erase_patient", patient, "--yes")


def command(*arguments: object) -> str:
    """From start to exit, with its peak memory."""
    began = time.perf_counter()
    words = [sys.executable, "manage.py", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(words, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed.")
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 2**20:.2f} GB"


def inside(part: str) -> Figures:
    """Each part has a process of its own, so that its memory is its own too."""
    words = [sys.executable, "-m", "benchmarks.speed.inside", part]
    printed = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    for line in printed.splitlines():
        title, _, figure = line.partition("\t")
        yield title, figure


def diary_writes() -> int:
    time.sleep(1)  # For the last command's counts to reach the statistics.
    with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
        counted = connection.execute(
            "SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_user_tables "
            "WHERE relname ~ '^scheduling_(appointment|outcome|patient|engagement|searchkey)'"
        )
        return int(next(counted)[0])


@contextmanager
def scratch_database(server: str, size: int, keep: bool) -> Iterator[str]:
    name = f"showup_benchmark_{os.getpid()}_{size}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        try:
            yield urlsplit(server)._replace(path=name).geturl()
        finally:
            if keep:
                print(f"Kept the database {name}.", file=sys.stderr)
            else:
                connection.execute(sql.SQL("DROP DATABASE {} (FORCE)").format(sql.Identifier(name)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--appointments", type=int, nargs="+", default=SIZES)
    parser.add_argument("--keep", action="store_true", help="Keep the databases, for profiling.")
    options = parser.parse_args()
    server = os.environ["DATABASE_URL"]
    table: dict[str, dict[int, str]] = defaultdict(dict)
    # Only the workers' part has a queue. The rest do their background work in process.
    os.environ["WORKERS_REDIS_URL"] = os.environ.pop("REDIS_URL", "")
    os.environ.update(SECRET_KEY="benchmark", ALLOWED_HOSTS="testserver")  # noqa: S106
    os.environ.update(REQUIRE_TWO_FACTOR="no", LOG_FORMAT="text", METRICS_TOKEN="x" * 40)
    for size in options.appointments:
        with (
            scratch_database(server, size, options.keep) as os.environ["DATABASE_URL"],
            tempfile.TemporaryDirectory() as os.environ["DATA_DIR"],
        ):
            for title, figure in measure(size, Path(os.environ["DATA_DIR"])):
                print(f"{size:,}: {title}: {figure}", file=sys.stderr)
                table[title][size] = figure
    print("| Appointments |", " | ".join(f"{size:,}" for size in options.appointments), "|")
    print("|---" * (len(options.appointments) + 1) + "|")
    for title, row in table.items():
        print(f"| {title} |", " | ".join(row.get(size, "") for size in options.appointments), "|")


if __name__ == "__main__":
    main()
