"""Times a day's reminders on a scratch SQLite database: python -m benchmarks.reminders"""

import os
import time
from collections.abc import Callable
from datetime import date, timedelta
from tempfile import TemporaryDirectory

import django
import time_machine

scratch = TemporaryDirectory()
os.environ |= {"DJANGO_SETTINGS_MODULE": "config.settings", "DATA_DIR": scratch.name}
os.environ |= {"DATABASE_URL": "", "REDIS_URL": ""}
django.setup()

# ruff: noqa: E402, T201
from django.conf import settings
from django.core.management import call_command

from interventions.messages.drafting import review
from interventions.messages.planning import plan_reminders
from interventions.messages.sending import send_messages
from interventions.models import Channel, Message
from interventions.teams import adopt_new_clinics
from scheduling.ingest import Delivery, ingest
from scheduling.ingest.records import rows_from_records

A_DAY, CLINICS, DAYS = 3000, 54, 14
TODAY = date(2027, 3, 10)


def book(days_ahead: range) -> None:
    records = [
        {
            "appointment_id": f"{day}-{number}",
            "patient_id": f"{day}-{number}",
            "clinic": f"Clinic {number % CLINICS}",
            "start": f"{TODAY + timedelta(day)} 10:00",
            "booked_at": "2027-01-04",
            "status": "booked",
            "phone": f"+447700900{number % 1000:03}",
        }
        for day in days_ahead
        for number in range(A_DAY)
    ]
    ingest(Delivery(rows_from_records(records, list(records[0])), "pas", "api", "benchmark"))


def report(title: str, work: Callable[[], object], times: int = 1) -> None:
    began = time.process_time()
    for _ in range(times):
        work()
    print(f"{title}: {(time.process_time() - began) / times:.3f} s of processor time", flush=True)


def preview_all() -> None:
    while Message.objects.due().exists():
        send_messages()


if __name__ == "__main__":
    settings.CHORES_ARE_PROMPTED = False
    call_command("migrate", verbosity=0)
    with time_machine.travel(f"{TODAY} 10:00+00:00"):
        book(range(4, DAYS + 3))
        book(range(3, 4))
        adopt_new_clinics()
        Channel.objects.create(medium="sms", mode="preview", needs_consent=False)
        report(f"Planning {A_DAY:,} reminders", plan_reminders)
        first = Message.objects.filter(pk=Message.objects.earliest("pk").pk)
        report("The last check of one message", lambda: review(first), 20)
        report("Checking and wording them all", preview_all)
        report("A tick with nothing due", send_messages, 5)
        print("Previewed:", Message.objects.filter(state=Message.State.PREVIEWED).count())
