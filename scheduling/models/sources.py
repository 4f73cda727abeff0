from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from scheduling.hl7.positions import validate_positions
from scheduling.places import default_zone, zone_choices
from scheduling.status_maps import built_in_statuses, status_map_choices
from scheduling.statuses import MEANINGS

# For a file that names none.
DEFAULT_SOURCE = "default"


def validate_status_map(statuses: object) -> None:
    if not isinstance(statuses, dict) or any(
        not isinstance(meaning, str) or meaning not in MEANINGS for meaning in statuses.values()
    ):
        raise ValidationError(
            _('Write it like {"DNA": "no_show"}, using these meanings: %s.') % ", ".join(MEANINGS)
        )


class Source(models.Model):
    """A system that feeds us. Its ids mean nothing outside it."""

    class DateOrder(models.TextChoices):
        DAY_FIRST = "dmy", _("Day first")
        MONTH_FIRST = "mdy", _("Month first")

    class ClockChange(models.TextChoices):
        BEFORE = "before", _("Read them on the clock before the change")
        AFTER = "after", _("Read them on the clock after the change")

    name = models.CharField(_("name"), max_length=100, unique=True)
    timezone = models.CharField(
        _("time zone"),
        max_length=64,
        choices=zone_choices,
        default=default_zone,
        help_text=_("Given to the clinics that this source creates."),
    )
    date_order = models.CharField(
        _("date order"),
        max_length=3,
        choices=DateOrder,
        blank=True,
        help_text=_("For dates like 03/09/2027 in its files. If blank, each file must show which."),
    )
    clock_change = models.CharField(
        _("times in a clock change"),
        max_length=6,
        choices=ClockChange,
        blank=True,
        help_text=_("For local times that are skipped or repeated. If blank, they are rejected."),
    )
    status_map = models.CharField(
        _("built-in status map"),
        max_length=40,
        choices=status_map_choices,
        blank=True,
        help_text=_("The source's own status map adds to this one, and overrules it."),
    )
    statuses = models.JSONField(
        _("status map"),
        default=dict,
        blank=True,
        validators=[validate_status_map],
        help_text=_('What its own status values mean, for example {"DNA": "no_show"}.'),
    )
    hl7_positions = models.JSONField(
        _("HL7 field positions"),
        default=dict,
        blank=True,
        validators=[validate_positions],
        help_text=_('Only those that are unusual, for example {"appointment_id": "PV1-19"}.'),
    )
    # Holds another source's test messages. Nobody in it is ever contacted.
    is_test = models.BooleanField(_("test messages"), default=False, editable=False)
    is_simulated = models.BooleanField(_("simulated"), default=False, editable=False)
    first_loaded_at = models.DateTimeField(_("first loaded"), null=True, editable=False)

    class Meta:
        ordering = ["name"]
        verbose_name = _("source")

    def __str__(self) -> str:
        return self.name

    @property
    def all_statuses(self) -> dict[str, str]:
        return {**built_in_statuses(self.status_map), **self.statuses}

    def clean(self) -> None:
        self.statuses, self.hl7_positions = self.statuses or {}, self.hl7_positions or {}


class ReceivedMessage(models.Model):
    """Remembers that an HL7 message was applied, so that a resend changes nothing."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    batch = models.ForeignKey("Batch", models.CASCADE, related_name="+", db_index=False)
    received_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["digest", "source"], name="message_is_applied_once")
        ]

    def __str__(self) -> str:
        return self.digest
