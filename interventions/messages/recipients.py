"""Where each patient's messages may go: their consent, their preference and their addresses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from phonenumbers import (
    Leniency,
    PhoneNumberFormat,
    PhoneNumberMatcher,
    PhoneNumberType,
    ValidationResult,
    format_number,
    is_possible_number_with_reason,
    number_type,
)

from interventions.messages.kinds import Obstacle
from interventions.messages.silences import silences_of
from interventions.models import Channel, Message
from interventions.models.channels import Medium
from interventions.phones import Number, numbers_by_person
from scheduling.models import Patient

DEAD_ADDRESS_RESTS = timedelta(days=30)
EMAIL_WORDS = {"email", "e-mail", "e mail"}
NO_TEXTS = {PhoneNumberType.FIXED_LINE, PhoneNumberType.PREMIUM_RATE, PhoneNumberType.TOLL_FREE}
NO_ADDRESS = {Medium.SMS: _("No usable mobile number"), Medium.EMAIL: _("No usable e-mail address")}
REFUSED = {Medium.SMS: _("Has refused texts"), Medium.EMAIL: _("Has refused e-mails")}
NO_CONSENT = {Medium.SMS: _("No consent to texts"), Medium.EMAIL: _("No consent to e-mails")}
NO_COUNTRY = _("No usable mobile number: the clinic has no country by which to read local ones")


@dataclass(frozen=True)
class Route:
    channel: Channel
    address: str


@dataclass(frozen=True)
class Recipient:
    # Merged records, the surviving one first.
    records: list[Patient]
    addresses: Mapping[str, list[str]]
    lacks_country: bool

    def detail(self, name: str) -> str:
        return next(filter(None, (getattr(record, name) for record in self.records)), "")

    def consents(self, medium: str) -> bool | None:
        """Among a person's merged records, the stricter wins."""
        said = {getattr(record, f"{medium}_consent") for record in self.records} - {None}
        return all(said) if said else None

    @property
    def is_made_up(self) -> bool:
        return any(record.source.is_simulated or record.source.is_test for record in self.records)


class AddressBook:
    """What is known of the patients of some messages, read all at once."""

    def __init__(self, messages: Iterable[Message]) -> None:
        messages = list(messages)
        people = [message.patient for message in messages]
        records, numbers = defaultdict(list), numbers_by_person(people)
        everyone = Patient.objects.of_people(patient.person_id for patient in people)
        for record in sorted(everyone.select_related("source"), key=_survivor_first):
            records[record.person_id].append(record)
        self.recipients = {
            message.pk: _recipient(records[person], numbers[person], message.clinic.country)
            for message in messages
            for person in [message.patient.person_id]
        }
        each = (found for one in self.recipients.values() for found in one.addresses.values())
        addresses = {address for found in each for address in found}
        self._silences = silences_of(addresses)
        lately = Message.objects.filter(sent_at__gt=timezone.now() - DEAD_ADDRESS_RESTS)
        dead = lately.filter(address__in=addresses, address_is_dead=True)
        self._dead = set(dead.values_list("address", flat=True))

    def route(self, message: Message, channels: Iterable[Channel]) -> Route | Obstacle:
        """A live channel comes before one in preview, and then the patient's choice, or texts."""
        recipient = self.recipients[message.pk]
        likes_email = recipient.detail("preferred_channel").casefold() in EMAIL_WORDS
        liked = Medium.EMAIL if likes_email else Medium.SMS
        reasons = []
        for channel in sorted(channels, key=lambda one: (not one.is_live, one.medium != liked)):
            if isinstance(found := self._by(channel, recipient), Route):
                return found
            reasons.append(str(found))
        return Obstacle(". ".join(reasons) or _("Every channel is off"), may_pass=True)

    def _by(self, channel: Channel, recipient: Recipient) -> Route | object:
        """Or else the reason why not."""
        medium = Medium(channel.medium)
        consent = recipient.consents(medium)
        if consent is False:
            return REFUSED[medium]
        if consent is None and channel.needs_consent:
            return NO_CONSENT[medium]
        working = [address for address in recipient.addresses[medium] if address not in self._dead]
        if not working:
            return (
                NO_COUNTRY
                if medium == Medium.SMS and recipient.lacks_country
                else NO_ADDRESS[medium]
            )
        # Someone who has said STOP does not want to be tried on their other phone.
        silences = (self._silences.get(address) for address in recipient.addresses[medium])
        return next(filter(None, silences), None) or Route(channel, working[0])


def went_to_their_address(message: Message) -> bool:
    """False once the source has replaced it, or a caller has found that it is someone else's."""
    return (
        message.address in AddressBook([message]).recipients[message.pk].addresses[message.medium]
    )


def mobiles_in(text: str, country: str) -> list[str]:
    """In E.164. Without a country, only a number written with its + can be read."""
    found = (match.number for match in PhoneNumberMatcher(text, country or None, Leniency.POSSIBLE))
    return [
        format_number(number, PhoneNumberFormat.E164)
        for number in found
        if is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE
        and number_type(number) not in NO_TEXTS
        and not number.extension
    ]


def _recipient(records: list[Patient], numbers: list[Number], country: str) -> Recipient:
    # A carer is written to only for a patient with no phone of their own.
    theirs = [number for number in numbers if not number.is_carers] or numbers
    wrong = {
        one for number in numbers if number.is_wrong for one in mobiles_in(number.text, country)
    }
    mobiles = [one for number in theirs for one in mobiles_in(number.text, country)]
    addresses: dict[str, list[str]] = {
        Medium.SMS: [mobile for mobile in mobiles if mobile not in wrong],
        Medium.EMAIL: [record.email.lower() for record in records if _is_email(record.email)],
    }
    is_local = any(not number.text.startswith("+") for number in theirs)
    return Recipient(records, addresses, lacks_country=is_local and not country)


def _is_email(text: str) -> bool:
    try:
        validate_email(text)
    except ValidationError:
        return False
    return True


def _survivor_first(record: Patient) -> tuple[bool, int]:
    return record.pk != record.person_id, record.pk
