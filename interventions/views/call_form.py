"""The form on which a call is recorded."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any
from uuid import uuid4

from django import forms
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _

from interventions.calls import Call
from interventions.cards import Card
from interventions.models import Answer, Barrier, FollowUp, Intervention
from interventions.new_times import TIME_IS_GONE
from scheduling.clock import first_instant
from scheduling.models import Appointment, EngagementEvent, OpenSlot

Result = Intervention.Result
ANSWER_KEYS = {Answer.Kind.CONFIRMED: "C", Answer.Kind.MOVE: "M", Answer.Kind.CANCEL: "X"}
USUAL_CALL_BACK_TIMES = (time(9), time(14))


@dataclass(frozen=True)
class Question:
    visit: Appointment
    field: forms.BoundField
    is_listed: bool
    request: FollowUp | None
    new_time: forms.BoundField

    @property
    def choices(self) -> list[tuple[Any, str]]:
        return [(radio, ANSWER_KEYS[radio.data["value"]]) for radio in self.field.subwidgets]

    @property
    def is_confirmed(self) -> bool:
        return any(e.kind == EngagementEvent.Kind.CONFIRMED for e in self.visit.events.all())


class CallForm(forms.Form):
    """Use it in the clinic's time zone."""

    key = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)
    result = forms.ChoiceField(choices=Result, required=False)
    phone = forms.CharField(required=False, max_length=200, strip=False)
    # The time on the button that was pressed, which needs no other field.
    call_back_soon = forms.DateTimeField(required=False)
    call_back_at = forms.DateTimeField(
        label=_("Another time"),
        required=False,
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )
    note = forms.CharField(
        label=_("Note"), required=False, max_length=2000, widget=forms.Textarea({"rows": 2})
    )
    do_not_call_again = forms.BooleanField(
        label=_("They asked not to be called again"), required=False
    )

    def __init__(self, card: Card, data: Any = None, *, is_inbound: bool = False) -> None:
        super().__init__(data)
        self.card, self.is_inbound = card, is_inbound
        self.listed = [each.appointment for each in card.entry.to_call_about] if card.entry else []
        # An answer about a visit that dropped out during the call is still worth keeping.
        dropped = [each.appointment for each in card.entry.visits] if card.entry else []
        self.visits = {f"visit_{visit.pk}": visit for visit in [*dropped, *card.upcoming]}
        for name, visit in self.visits.items():
            self.fields[f"time_{visit.pk}"] = forms.ModelChoiceField(
                OpenSlot.objects.filter(clinic_code__clinic=visit.clinic_id),
                required=False,
                # So that a time picked before the answer changed is ignored.
                disabled=self.is_bound and self.data.get(name) != Answer.Kind.MOVE,
                widget=forms.HiddenInput,
                error_messages={"invalid_choice": TIME_IS_GONE},
            )
            self.fields[name] = forms.ChoiceField(
                choices=Answer.Kind, required=False, widget=forms.RadioSelect
            )
        for kind in Barrier.Kind:
            self.fields[kind] = forms.ChoiceField(
                label=kind.label, choices=[("", "—"), *Barrier.Help.choices], required=False
            )

    def questions(self) -> list[Question]:
        requests = {each.appointment_id: each for each in self.card.follow_ups}
        return [
            Question(
                visit,
                self[f"visit_{visit.pk}"],
                visit in self.listed,
                requests.get(visit.pk),
                self[f"time_{visit.pk}"],
            )
            for visit in sorted(self.card.upcoming, key=lambda visit: visit not in self.listed)
        ]

    def barriers(self) -> list[forms.BoundField]:
        return [self[kind] for kind in Barrier.Kind]

    def has_barriers(self) -> bool:
        return any(field.value() for field in self.barriers())

    def chosen_phone(self) -> str:
        first = self.card.numbers[0].text if self.card.numbers else ""
        return str(self["phone"].value() or first)

    def call_back_choices(self) -> list[tuple[str, str]]:
        """In an hour, and the next usual times on working days, if they come before the visit."""
        if not self.card.entry:
            return []
        now, team = timezone.localtime(), self.card.entry.item.team
        calendar, soon = team.working_days(), now + timedelta(hours=1)
        days = dict.fromkeys([calendar.on_or_after(now.date()), calendar.shift(now.date(), 1)])
        usual = (datetime.combine(d, at, now.tzinfo) for d in days for at in USUAL_CALL_BACK_TIMES)
        choices = [(soon, str(_("In an hour")))]
        choices += [(at, date_format(at, "D H:i")) for at in usual if at > soon]
        return [(at.isoformat(), label) for at, label in choices if self._is_in_time(at)][:4]

    def clean(self) -> None:
        given = self.cleaned_data
        if soon := given.get("call_back_soon"):
            given.update(result=Result.CALL_BACK, call_back_at=soon)
        if not self.errors and (problem := self._problem()):
            raise forms.ValidationError(problem)

    def call(self) -> Call:
        given = self.cleaned_data
        return Call(
            result=given["result"],
            answers={visit: given[name] for name, visit in self.visits.items() if given[name]},
            new_slots={v: slot for v in self.visits.values() if (slot := given[f"time_{v.pk}"])},
            barriers={kind: given[kind] for kind in Barrier.Kind.values if given[kind]},
            phone="" if self.is_inbound else self.chosen_phone(),
            call_back_at=given["call_back_at"] if given["result"] == Result.CALL_BACK else None,
            note=given["note"],
            is_inbound=self.is_inbound,
            do_not_call_again=given["do_not_call_again"],
            key=given["key"],
        )

    def _problem(self) -> Any:
        call = self.call()
        if call.result == Result.REACHED:
            if self.cleaned_data["call_back_at"]:
                return _("You gave a time to call back. Choose “Call back then”, or clear it.")
            if not (call.answers or call.barriers or call.note or call.do_not_call_again):
                return _("Choose what they said, or leave a note.")
        elif call.result == Result.CALL_BACK and self.card.entry:
            if not call.call_back_at or call.call_back_at < timezone.now():
                return _("Give a time to call back that is still to come.")
            if set(self.listed) <= call.answers.keys():
                return _("No visit is left to call back about, so save the call as reached.")
            if not self._is_in_time(call.call_back_at):
                return _("Give a time to call back that is before the visit.")
        elif call.result in ("", Result.CALL_BACK) or self.is_inbound:
            return _("Choose how the call went.")
        elif call.answers or call.barriers:
            return _("You chose something that they said, so save the call as reached.")
        return None

    def _is_in_time(self, at: datetime) -> bool:
        return any(
            at < (visit.start or first_instant(visit.day + timedelta(1), visit.clinic.timezone))
            for visit in self.listed
        )
