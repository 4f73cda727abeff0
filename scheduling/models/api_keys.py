import hashlib
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from scheduling.models.appointments import Appointment, AppointmentQuerySet
from scheduling.models.clinics import Clinic
from scheduling.models.patients import Patient, PatientQuerySet
from scheduling.models.sources import Source

USUAL_LIFE = timedelta(days=365)
# Above the rate at which one sender can have single messages stored.
USUAL_REQUESTS_A_MINUTE = 6000


class Scope(models.TextChoices):
    WRITE_RECORDS = "records:write", _("Send records")
    READ_RECORDS = "records:read", _("Read records")
    READ_SCORES = "scores:read", _("Read scores")
    READ_WORKLISTS = "worklists:read", _("Read worklists")
    WRITE_CALLS = "interventions:write", _("Record calls")
    READ_WAITLIST = "waitlist:read", _("Read the waitlist")
    WRITE_WAITLIST = "waitlist:write", _("Change the waitlist")


def usual_scopes() -> list[str]:
    return [Scope.WRITE_RECORDS.value, Scope.READ_RECORDS.value, Scope.READ_SCORES.value]


def usual_expiry() -> datetime:
    return timezone.now() + USUAL_LIFE


class ApiKeyQuerySet(models.QuerySet["ApiKey"]):
    def live(self) -> Self:
        return self.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), revoked_at=None)


class ApiKey(models.Model):
    """Lets a partner's system reach one source's records, within its clinics and scopes."""

    source = models.ForeignKey(
        Source, models.CASCADE, related_name="api_keys", verbose_name=_("source")
    )
    name = models.CharField(_("name"), max_length=100, help_text=_("Who or what will use it."))
    scopes = models.JSONField(_("scopes"), default=usual_scopes)
    # Apart from `clinics`, so that a key whose last clinic is deleted gets none rather than all.
    every_clinic = models.BooleanField(_("every clinic of the source"), default=True)
    clinics = models.ManyToManyField(
        Clinic, related_name="+", blank=True, verbose_name=_("only these clinics")
    )
    requests_a_minute = models.PositiveIntegerField(
        _("rate limit"), default=USUAL_REQUESTS_A_MINUTE, validators=[MinValueValidator(1)]
    )
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True, default=usual_expiry)

    prefix = models.CharField(_("starts with"), max_length=16, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    replaces = models.OneToOneField(
        "self", models.SET_NULL, null=True, related_name="replacement", editable=False
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    created_by = models.CharField(_("created by"), max_length=200, editable=False)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)
    revoked_by = models.CharField(_("revoked by"), max_length=200, editable=False, blank=True)
    last_used_at = models.DateTimeField(_("last used"), null=True, editable=False)
    # In the minute of the clock in which it was last used.
    recent_requests = models.PositiveIntegerField(default=0, editable=False)

    objects = ApiKeyQuerySet.as_manager()

    class Meta:
        verbose_name = _("API key")

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @staticmethod
    def digest_of(token: str) -> str:
        # A token is 256 random bits, so a slow password hash would add nothing.
        return hashlib.sha256(token.encode()).hexdigest()

    @property
    def is_live(self) -> bool:
        return not self.revoked_at and not (self.expires_at and self.expires_at <= timezone.now())

    @property
    def is_replaced(self) -> bool:
        return hasattr(self, "replacement")

    @property
    def state(self) -> str:
        if self.is_live:
            return str(_("Being replaced") if self.is_replaced else _("Active"))
        return str(_("Revoked") if self.revoked_at else _("Expired"))

    @cached_property
    def only_clinics(self) -> frozenset[int] | None:
        return None if self.every_clinic else frozenset(self.clinics.values_list("pk", flat=True))

    def allows_clinic(self, clinic: int) -> bool:
        return self.only_clinics is None or clinic in self.only_clinics

    def allows(self, visit: Appointment) -> bool:
        return visit.source_id == self.source_id and self.allows_clinic(visit.clinic_id)

    def allowed(self, path: str = "") -> Q:
        """`allows` as a filter, for appointments or for whatever links to one by the path."""
        limits = {"source": self.source_id, "clinic__in": self.only_clinics}
        return Q(**{path + name: value for name, value in limits.items() if value is not None})

    def appointments(self) -> AppointmentQuerySet:
        return Appointment.objects.filter(self.allowed())

    def patients(self) -> PatientQuerySet:
        return self.records().filter(has_own_id=True)

    def records(self) -> PatientQuerySet:
        """With those made for visits that name no patient."""
        theirs = Patient.objects.filter(source=self.source_id)
        if self.every_clinic:
            return theirs
        return theirs.filter(Exists(self.appointments().filter(patient=OuterRef("pk"))))
