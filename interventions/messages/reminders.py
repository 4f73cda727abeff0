"""The reminder that every patient gets, and the extra one for those at high risk."""

from django.utils.translation import gettext_lazy as _

from interventions.messages.kinds import Kind


class Reminder(Kind):
    label = _("Reminder")
    takes_answers = True


class ExtraReminder(Reminder):
    label = _("Extra reminder")
