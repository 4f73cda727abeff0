"""Times the main job on a simulated system, in a scratch database on DATABASE_URL's server.

python -m benchmarks.speed --appointments 2264235
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

# ruff: noqa: T201


@contextmanager
def scratch_database(keep: bool) -> Iterator[str]:
    server, name = os.environ["DATABASE_URL"], f"showup_benchmark_{os.getpid()}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        try:
            yield urlsplit(server)._replace(path=name).geturl()
        finally:
            if keep:
                print(f"Kept the database {name}.")
            else:
                connection.execute(sql.SQL("DROP DATABASE {} (FORCE)").format(sql.Identifier(name)))


def timed(title: str, *arguments: str) -> None:
    """One command from start to exit, with its peak memory."""
    began = time.perf_counter()
    command = [sys.executable, "manage.py", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)  # noqa: S603
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed.")
    print(
        f"{title}: {time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 2**20:.2f} GB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--appointments", default="20000")
    parser.add_argument("--keep", action="store_true", help="Keep the database, for profiling.")
    options = parser.parse_args()
    size = options.appointments
    with scratch_database(options.keep) as url, tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATABASE_URL=url, SECRET_KEY="benchmark", ALLOWED_HOSTS="testserver")  # noqa: S106
        os.environ.update(REQUIRE_TWO_FACTOR="no")
        file = f"{folder}/appointments.csv"
        timed("migrate", "migrate")
        timed("simulate", "simulate", "--appointments", size, "--seed", "8", "--output", file)
        timed("first import", "import_appointments", file, "--timezone", "America/New_York")
        timed("import again", "import_appointments", file)
        timed("train", "train")
        timed("nightly", "nightly")
        subprocess.run([sys.executable, "-m", "benchmarks.probes"], check=True)


if __name__ == "__main__":
    main()
