from typing import Any

from django.apps import apps
from django.db.models import Model, TextChoices
from django.utils.translation import gettext_lazy as _


class Class(TextChoices):
    """What a field says about a patient. Links between rows need no class."""

    IDENTIFYING = "identifying", _("Identifying")
    AUDIT_ONLY = "audit_only", _("For the fairness audit only")
    FREE_TEXT = "free_text", _("Free text, which can say anything")
    OPERATIONAL = "operational", _("Operational")
    # It would open the patient's page, or give away an arm. No export has it.
    CONCEALED = "concealed", _("Concealed")


class Holding(TextChoices):
    """What a table holds, if nothing in it is about one patient."""

    SETTINGS = "settings", _("Settings and directories")
    STAFF = "staff", _("Staff accounts")
    TOTALS = "totals", _("Totals, models and logs that name no patient")


class Table:
    """One with patient data. Each keyword is a class, and its value names the fields in it."""

    def __init__(self, label: str, title: Any, kept: str, **fields: str) -> None:
        self.label, self.title = label, title
        # A field of `Retention`, or one of the fixed periods in `privacy.governance.holdings`.
        self.kept = kept
        self.fields = {name: Class(of) for of, names in fields.items() for name in names.split()}

    @property
    def model(self) -> type[Model]:
        return apps.get_model(self.label)

    def named(self, of: Class) -> list[str]:
        return [name for name, its_class in self.fields.items() if its_class == of]
