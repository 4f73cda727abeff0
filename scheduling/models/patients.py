from collections.abc import Iterable
from typing import Any, Self

from django.apps import apps
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from scheduling.bulk import Among
from scheduling.models.batches import Batch
from scheduling.models.clinics import EVERY_CLINIC
from scheduling.models.facts import UNCHECKED, Fact
from scheduling.models.sources import Source
from scheduling.models.stamps import Stamped, StampedQuerySet

PHONES = ("phone", "other_phone", "carer_phone")


class DatedDetails(models.Model):
    """The details that can feed a score or decide who may be called."""

    birth_date = models.DateField(_("birth date"), null=True, blank=True)
    sex = models.CharField(_("sex"), max_length=200, blank=True)
    language = models.CharField(_("language"), max_length=200, blank=True)
    interpreter = models.BooleanField(_("needs an interpreter"), null=True, blank=True)
    insurance = models.CharField(_("insurance"), max_length=200, blank=True)
    postcode = models.CharField(_("postcode"), max_length=200, blank=True)
    ethnicity = models.CharField(_("ethnicity"), max_length=200, blank=True)
    deprivation = models.PositiveSmallIntegerField(_("deprivation decile"), null=True, blank=True)
    household_id = models.CharField(_("household id"), max_length=200, blank=True)
    usual_provider = models.CharField(_("usual provider"), max_length=200, blank=True)
    admitted = models.BooleanField(_("in hospital"), null=True, blank=True)
    deceased = models.BooleanField(_("deceased"), null=True, blank=True)
    do_not_contact = models.BooleanField(_("do not contact"), null=True, blank=True)

    class Meta:
        abstract = True


class PatientQuerySet(StampedQuerySet["Patient"]):
    def visible_to(self, user: Any) -> Self:
        if user.has_perm(EVERY_CLINIC):
            return self
        visits = apps.get_model("scheduling.Appointment").objects.filter(patient=OuterRef("pk"))
        return self.filter(Exists(visits.filter(clinic__staff=user)))

    def of_people(self, people: Iterable[int]) -> Self:
        """Every record of each `person_id`."""
        people = list(people)
        return self.filter(Q(Among("pk", people)) | Q(Among("survivor", people)))


class Patient(Stamped, DatedDetails):
    """One source's record of a person, as it stands now. Merges join a person's records."""

    source = models.ForeignKey(Source, models.PROTECT, **UNCHECKED)
    external_id = models.CharField(_("patient id"), max_length=200)
    # A visit that names no patient gets a record of its own, under the appointment's id.
    has_own_id = models.BooleanField(default=True, editable=False)
    record_number = models.CharField(_("record number"), max_length=200, blank=True)
    given_name = models.CharField(_("given name"), max_length=200, blank=True)
    family_name = models.CharField(_("family name"), max_length=200, blank=True)
    phone = models.CharField(_("phone"), max_length=200, blank=True)
    other_phone = models.CharField(_("other phone"), max_length=200, blank=True)
    carer_name = models.CharField(_("carer or guardian"), max_length=200, blank=True)
    carer_phone = models.CharField(_("carer's phone"), max_length=200, blank=True)
    email = models.CharField(_("e-mail"), max_length=200, blank=True)
    preferred_channel = models.CharField(_("preferred channel"), max_length=200, blank=True)
    sms_consent = models.BooleanField(_("agrees to texts"), null=True, blank=True)
    email_consent = models.BooleanField(_("agrees to e-mails"), null=True, blank=True)
    portal_login_at = models.DateTimeField(_("last portal login"), null=True, blank=True)
    bounced_at = models.DateTimeField(_("last failed message"), null=True, blank=True)
    as_of = models.DateTimeField(null=True, editable=False)
    # When we heard that they had died or must not be contacted.
    stopped_at = models.DateTimeField(null=True, editable=False)
    # Where the current merges lead, kept here so that lists need no recursive query.
    survivor = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", db_index=False, editable=False
    )

    objects = PatientQuerySet.as_manager()

    class Meta:
        verbose_name = _("patient")
        indexes = [
            models.Index(
                fields=["survivor"], condition=Q(survivor__isnull=False), name="merged_patients"
            )
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["external_id", "source", "has_own_id"], name="patient_is_unique_in_source"
            )
        ]

    def __str__(self) -> str:
        if name := f"{self.given_name} {self.family_name}".strip():
            return name
        if self.has_own_id or self.record_number:
            return _("Patient %s") % (self.record_number or self.external_id)
        return _("Patient of appointment %s") % self.external_id

    @property
    def person_id(self) -> int:
        """The same for all of a person's merged records."""
        return self.survivor_id or self.pk

    def records(self) -> PatientQuerySet:
        """Every record of this person."""
        return Patient.objects.filter(Q(pk=self.person_id) | Q(survivor=self.person_id))


class SearchKey(models.Model):
    """A word or number that finds a patient. Ingest keeps these in step with the record."""

    patient = models.ForeignKey(
        Patient, models.CASCADE, related_name="search_keys", db_constraint=False
    )
    key = models.CharField(max_length=40)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["key"], name="keys_by_start", opclasses=["varchar_pattern_ops"])
        ]

    def __str__(self) -> str:
        return f"Search key {self.pk}"


class PatientRevision(Fact, DatedDetails):
    """A patient's dated details over one period, the present one included."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="revisions")
    batch = models.ForeignKey(Batch, models.PROTECT, **UNCHECKED)

    class Meta(Fact.Meta):
        indexes = [models.Index(fields=["household_id"], name="households")]

    def __str__(self) -> str:
        return f"Details from {self.known_from}"


class PatientMerge(Fact):
    duplicate = models.ForeignKey(Patient, models.PROTECT, related_name="+")
    survivor = models.ForeignKey(Patient, models.PROTECT, related_name="+")
    merged_by = models.CharField(_("merged by"), max_length=200)
    undone_by = models.CharField(_("undone by"), max_length=200, blank=True)

    class Meta(Fact.Meta):
        verbose_name = _("patient merge")
        constraints = [
            *Fact.Meta.constraints,
            models.CheckConstraint(
                condition=~Q(duplicate=F("survivor")), name="merge_joins_two_records"
            ),
            models.UniqueConstraint(
                fields=["duplicate"], condition=Q(known_until=None), name="record_is_merged_once"
            ),
        ]

    def __str__(self) -> str:
        return _("Merge %s") % self.pk


class OptOut(Fact):
    """Told to our own staff. Kept apart from `do_not_contact`, so that no import can lift it."""

    patient = models.ForeignKey(Patient, models.CASCADE, related_name="opt_outs")
    taken_by = models.CharField(_("taken by"), max_length=200)
    lifted_by = models.CharField(_("lifted by"), max_length=200, blank=True)

    def __str__(self) -> str:
        return f"Opted out from {self.known_from}"
