"""Calls, reminders and a waitlist, timed as they are made, so that no page is timed empty."""

from datetime import time, timedelta
from itertools import cycle

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from benchmarks.speed.timing import CheckedClient, Figures, in_ms, p95, seconds
from interventions import tasks
from interventions.calls import Call, record_call
from interventions.models import Channel, ClinicRules, Message, Run, WaitlistEntry, WorkItem
from interventions.worklists import entry_for
from scheduling.models import Appointment
from scheduling.statuses import BOOKED

WAITING_AT_EACH_CLINIC = 20


def measure() -> Figures:
    client, caller = CheckedClient(), User.objects.create_superuser("caller")
    client.force_login(caller)
    teams = cycle(Run.objects.filter(outreach__gt=0).values_list("team", flat=True))
    answers = cycle(["confirmed", "cancel", "move", None])

    def take_a_call() -> None:
        client.post(reverse("admin:interventions_workitem_next", args=[next(teams), "outreach"]))
        item, answer = WorkItem.objects.get(claimed_by=caller), next(answers)
        said = {visit.appointment: answer for visit in entry_for(item).to_call_about if answer}
        record_call(item, Call("reached" if said else "no_answer", said), by=caller)

    yield "Taking the next patient and recording the call", in_ms(p95(take_a_call))
    fill_waitlists()
    yield "Task: noticing freed slots and offering them", f"{seconds(tasks.refill_slots):.1f} s"
    Channel.objects.create(medium="sms", mode=Channel.Mode.PREVIEW, needs_consent=False)
    ClinicRules.objects.update(remind_at=time.min, quiet_from=time(3), quiet_until=time(3, 1))
    elapsed = seconds(tasks.message_patients)
    yield "Task: previewing reminders", f"{elapsed:.1f} s for {Message.objects.count():,}"


def fill_waitlists() -> None:
    today = timezone.localdate()
    later = Appointment.objects.filter(status=BOOKED, day__gt=today + timedelta(weeks=2))
    for clinic in ClinicRules.objects.values_list("clinic", flat=True):
        patients = later.filter(clinic=clinic).values_list("patient", flat=True).distinct()
        for patient in patients[:WAITING_AT_EACH_CLINIC]:
            WaitlistEntry.objects.create(patient_id=patient, clinic_id=clinic, waiting_since=today)
