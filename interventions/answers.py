"""What follows from a patient's answer about a visit, whoever takes it."""

from interventions.models import Answer, FollowUp, Intervention, OwnAnswer
from interventions.new_times import hold
from interventions.webhooks.events import announce_answer, restate_request
from scheduling.models import Appointment, EngagementEvent, OpenSlot, Patient


def lock_person(patient: Patient) -> Patient:
    """One person's answers are taken one at a time, under whichever of their records."""
    return Patient.objects.select_for_update(no_key=True).get(pk=patient.person_id)


def act_on_answer(
    visit: Appointment,
    kind: str,
    given_in: Intervention | OwnAnswer,
    details: str = "",
    new_slot: OpenSlot | None = None,
) -> None:
    """`kind` is an `Answer.Kind`. Call it under `lock_person`."""
    call = given_in if isinstance(given_in, Intervention) else None
    # What the patient said last stands.
    overruled = visit.follow_ups.filter(closed_at=None)
    for request in overruled:
        restate_request(request, stands=False)
    overruled.update(
        closed_as=FollowUp.Closure.DROPPED,
        closed_at=given_in.made_at,
        closed_by=call.made_by if call else None,
    )
    asked = None
    if kind == Answer.Kind.CONFIRMED:
        visit.events.create(
            patient_id=visit.patient_id,
            kind=EngagementEvent.Kind.CONFIRMED,
            occurred_at=given_in.made_at,
            known_from=given_in.made_at,
        )
    else:
        asked = given_in.follow_ups.create(
            kind=kind,
            patient_id=call.patient_id if call else visit.patient_id,
            clinic=visit.clinic,
            appointment=visit,
            asked_at=given_in.made_at,
            via=given_in.via if isinstance(given_in, OwnAnswer) else "",
            details=details,
            **hold(new_slot, visit) if new_slot else {},
        )
    announce_answer(visit, kind, given_in, asked)
