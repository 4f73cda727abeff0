"""Drills the commands of docs/operations.md, on whichever database the tests are using."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.core.management import CommandError
from django.db import connection

from config.embedded import secret_keys
from interventions.messages.channels import take_up_change
from interventions.models import Channel
from scheduling.append_only import REFUSAL
from scheduling.models import AuditEntry
from tests.carriers import channel
from tests.clinic import ROOT, command, night, send, staff, visit
from tests.installing import blocks_in
from tests.processes import environment
from tests.reminding import ANN, BOB, book, booking, round_at

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
EXPORT = "python manage.py export_appointments"


def shell(script, **settings):
    options = {"cwd": ROOT, "env": environment(**settings), "text": True}
    return subprocess.check_output(["bash", "-euc", script], **options)


def fill():
    send(visit("a1", "p1", "2099-03-11 10:00"), visit("a2", "p2", "2020-03-11 10:00", "no_show"))
    night()
    channel("sms", "live")
    return command("export_appointments").splitlines()


def is_restored_with_its_audit_log_guarded(database, refusal):
    assert database.execute("SELECT mode FROM interventions_channel").fetchall() == [("preview",)]
    assert database.execute("SELECT COUNT(*) FROM interventions_run").fetchone() == (1,)
    for change in "DELETE FROM scheduling_auditentry", "UPDATE scheduling_auditentry SET what = ''":
        with pytest.raises(refusal, match=REFUSAL):
            database.execute(change)


@on_sqlite
@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_sqlite_is_backed_up_while_in_use_and_restored_with_its_key(tmp_path):
    exported, data, backup = fill(), tmp_path / "var", tmp_path / "backups" / "monday"
    back_up, restore = blocks_in("operations.md", "Embedded", "sh")
    data.mkdir()
    with closing(sqlite3.connect(data / "showup.sqlite3", isolation_level=None)) as server:
        # Still connected, so what it wrote is in the write-ahead log and not yet in the file.
        connection.connection.backup(server)
        server.execute("PRAGMA journal_mode=WAL")
        server.execute("UPDATE interventions_team SET name = 'Written last'")
        assert b"Written last" not in (data / "showup.sqlite3").read_bytes()
        shell(back_up, DATA_DIR=data, BACKUP=backup)
    key = (data / "secret_key").read_text()
    assert all(path.stat().st_mode & 0o077 == 0 for path in (backup, *backup.iterdir()))

    for path in data.iterdir():
        path.write_text("ruined")
    shell(restore, DATA_DIR=data, BACKUP=backup)
    assert shell(EXPORT, DATA_DIR=data).splitlines() == exported
    assert (data / "secret_key").read_text() == key
    with closing(sqlite3.connect(data / "showup.sqlite3")) as restored:
        assert restored.execute("SELECT name FROM interventions_team").fetchone() == (
            "Written last",
        )
        is_restored_with_its_audit_log_guarded(restored, sqlite3.IntegrityError)


@pytest.mark.skipif(
    connection.vendor != "postgresql" or not shutil.which("pg_dump"),
    reason="needs DATABASE_URL and pg_dump",
)
@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_postgresql_is_dumped_and_restored_into_an_empty_database(tmp_path):
    exported, name = fill(), connection.settings_dict["NAME"]
    back_up, restore = blocks_in("operations.md", "PostgreSQL", "sh")
    server = urlsplit(os.environ["DATABASE_URL"])
    live, new = (server._replace(path=each).geturl() for each in (name, f"{name}_restored"))
    settings = {"BACKUP": tmp_path / "dump", "SECRET_KEY": "for tests", "ALLOWED_HOSTS": "x"}
    shell(back_up, DATABASE_URL=live, **settings)
    assert settings["BACKUP"].stat().st_mode & 0o077 == 0
    connection.cursor().execute(f"CREATE DATABASE {name}_restored")
    try:
        shell(restore, DATABASE_URL=new, **settings)
        assert shell(EXPORT, DATABASE_URL=new, **settings).splitlines() == exported
        with psycopg.connect(new, autocommit=True) as restored:
            is_restored_with_its_audit_log_guarded(restored, psycopg.IntegrityError)
    finally:
        connection.cursor().execute(f"DROP DATABASE {name}_restored WITH (FORCE)")


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_a_backup_replaces_nothing_and_one_that_fails_leaves_nothing(tmp_path, monkeypatch):
    with pytest.raises(CommandError, match="left alone"):
        command("backup", tmp_path)

    def full_disk(*args):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_text", full_disk)
    with pytest.raises(CommandError, match="No backup was made: No space"):
        command("backup", tmp_path / "monday")
    assert not list(tmp_path.iterdir())


@on_sqlite
@pytest.mark.django_db(transaction=True)
def test_a_backup_has_the_former_keys_too(tmp_path, settings):
    settings.FORMER_SECRET_KEYS = ["older"]
    command("backup", tmp_path / "monday")
    assert secret_keys(tmp_path / "monday", "") == [settings.SECRET_KEY, "older"]


def go_live():
    take_up_change(channel("sms", "live"))


@pytest.mark.parametrize(("options", "sent"), [([], []), (["--resend"], [ANN, BOB])])
def test_reminders_that_may_have_gone_since_the_backup_stay_unsent(twilio, clock, options, sent):
    book(booking(), booking("a3", "p1", "2027-03-15 10:00"))
    clock.move_to("2027-03-10 12:00")
    command("after_restore", *options)
    assert not Channel.objects.get().is_live

    book(booking("a2", "p2"))  # Booked since the backup.
    round_at(clock, "2027-03-10 13:00")
    assert twilio.texts == []
    command("after_restore", *options)
    go_live()
    round_at(clock, "2027-03-10 14:00")
    assert sorted(twilio.numbers()) == sent

    round_at(clock, "2027-03-12 10:00")
    assert twilio.numbers()[len(sent) :] == [ANN]


@pytest.mark.django_db
def test_a_restore_logs_everyone_out_and_is_audited(client):
    client.force_login(staff())
    assert command("after_restore", "--json") == {"channels_paused": 0, "messages_skipped": 0}
    assert not Session.objects.exists()
    assert AuditEntry.objects.latest("pk").what.startswith("Restored from a backup")
