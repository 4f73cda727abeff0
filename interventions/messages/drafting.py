"""Settles, at the moment of sending, whether each message goes, where to and in what words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.db.models import Prefetch, QuerySet
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from interventions.eligibility import contact_stops
from interventions.messages.kinds import Obstacle, kind_named
from interventions.messages.languages import locale_for
from interventions.messages.recipients import AddressBook, Recipient, Route
from interventions.messages.wording import Templates, Words, compose
from interventions.models import Channel, Message, MessageTemplate
from scheduling.models import Appointment, Clinic

EXPIRED = Obstacle(_("It was too late to send"))
QUIET = _("Quiet hours")
RESTING = _("The channel is resting after trouble")
WITHOUT_LINKS = {"link": "[link]", "unsubscribe": "[link]"}


@dataclass(frozen=True)
class Draft:
    message: Message
    route: Route
    recipient: Recipient
    template: MessageTemplate

    @property
    def is_preview(self) -> bool:
        is_simulated = any(visit.source.is_simulated for visit in self.message.to_mention)
        return is_simulated or self.recipient.is_made_up or not self.route.channel.is_live

    def for_the_record(self) -> Words:
        return self._words(WITHOUT_LINKS)

    def for_the_patient(self) -> Words:
        message, has_link = (
            self.message,
            "{link}" in self.template.text + self.template.neutral_text,
        )
        link = kind_named(message.kind).link(message, message.to_mention) if has_link else ""
        return self._words({"link": link, "unsubscribe": unsubscribe_url(message)})

    def _words(self, links: Mapping[str, str]) -> Words:
        message = self.message
        with translation.override(locale_for(self.template.language, message.clinic.country)):
            blanks = kind_named(message.kind).blanks(message, message.to_mention)
        return compose(
            self.template,
            {**blanks, "cost": _clinics(message)[0].rules.missed_visit_cost, **links},
            self.route.channel.medium,
            is_neutral=any(clinic.rules.is_sensitive for clinic in _clinics(message)),
        )


def review(some: QuerySet[Message]) -> list[tuple[Message, Draft | Obstacle]]:
    """Takes the same few queries for one message as for hundreds."""
    now, messages = timezone.now(), _with_visits(some)
    if not messages:
        return []
    obstacles = _obstacles(messages, now)
    book = AddressBook(message for message in messages if message.pk not in obstacles)
    channels, templates = list(Channel.objects.in_use()), Templates()

    def verdict(message: Message) -> Draft | Obstacle:
        route = obstacles.get(message.pk) or book.route(message, channels)
        if isinstance(route, Obstacle):
            return route
        recipient = book.recipients[message.pk]
        template = templates.best(message.kind, recipient.detail("language"))
        draft = Draft(message, route, recipient, template)
        return _wait(draft, now) or draft

    return [(message, verdict(message)) for message in messages]


def unsubscribe_url(message: Message) -> str:
    return settings.PUBLIC_URL + reverse("unsubscribe", args=[message.token])


def _with_visits(some: QuerySet[Message]) -> list[Message]:
    visits = Appointment.objects.select_related("patient", "source", "clinic__rules__team")
    mentioned: Any = Prefetch("visits", visits.order_by("day", "start", "pk"), "to_mention")
    return list(some.select_related("patient", "clinic__rules").prefetch_related(mentioned))


def _obstacles(messages: Iterable[Message], now: datetime) -> dict[int, Obstacle]:
    found: dict[int, Obstacle] = {}
    by_kind = attrgetter("kind")
    for kind, theirs in groupby(sorted(messages, key=by_kind), by_kind):
        found |= kind_named(kind).obstacles(list(theirs), now)
    stops = contact_stops({message.patient.person_id for message in messages}, now)
    for message in messages:
        if stop := stops.get(message.patient.person_id):
            found[message.pk] = Obstacle(stop.label)
        elif message.expires_at <= now:
            found[message.pk] = EXPIRED
    return found


def _wait(draft: Draft, now: datetime) -> Obstacle | None:
    ends = (c.rules.end_of_quiet(now, c.timezone) for c in _clinics(draft.message))
    if end := max(filter(None, ends), default=None):
        return Obstacle(QUIET, may_pass=True, until=end)
    rest = draft.route.channel.resting_until
    if rest and rest > now and not draft.is_preview:
        return Obstacle(RESTING, may_pass=True, until=rest)
    return None


def _clinics(message: Message) -> list[Clinic]:
    return [message.clinic, *(visit.clinic for visit in message.to_mention)]
