"""What a reviewer would want to ask about, found in the live configuration."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from interventions.models import ClinicRules
from privacy.models import Erasure
from risk.models import Alert

Facts = dict[str, Any]
# A code that stays the same, what was found, and the words for it. Nothing found is no gap.
Check = tuple[str, Any, str]
DORMANT_AFTER, PURGE_IS_LATE_AFTER = timedelta(days=90), timedelta(days=2)
STALE_AFTER = timedelta(days=92)


def gaps_in(facts: Facts) -> Iterator[dict[str, str]]:
    for checks in (_retention, _access, _outflows, _model):
        for code, found, words in checks(facts):
            if found:
                shown = ", ".join(map(str, found)) if isinstance(found, list) else found
                yield {"code": code, "text": words % {"found": shown}}


def _retention(facts: Facts) -> Iterator[Check]:
    upkeep = facts["upkeep"]
    periods, last = upkeep["periods"], upkeep["last_purge"]
    yield "visits_kept", not periods["visit_months"], _("Patients and visits are kept for ever.")
    notes_stay = not (periods["note_months"] or periods["visit_months"])
    yield "notes_kept", notes_stay, _("Free-text notes are kept for ever.")
    yield "audit_kept", not periods["audit_months"], _("The audit log is kept for ever.")
    held_back = _("The pilot “%(found)s” keeps visits for longer than their period.")
    yield "held_back", upkeep["held_back_by"], held_back
    is_late = not last or last < timezone.now() - PURGE_IS_LATE_AFTER
    yield "purge_late", is_late, _("No purge has finished in the last two days.")
    yield "files_left", upkeep["files_left"], _("Old files that can't be deleted: %(found)s.")
    lost = _("Erasures that a change of secret key has left unguarded: %(found)s.")
    yield "lost_key", Erasure.objects.under_a_lost_key().count(), lost


def _access(facts: Facts) -> Iterator[Check]:
    staff, rules = facts["staff"], facts["logging_in"]
    since = timezone.now() - DORMANT_AFTER
    dormant = [s["username"] for s in staff if (s["last_login"] or s["joined_at"]) < since]
    optional = _("Two-factor is optional. Accounts without it: %(found)s.")
    without = str(sum(not each["has_two_factor"] for each in staff))
    yield "two_factor", not rules["requires_two_factor"] and without, optional
    yield "no_https", not rules["requires_https"], _("Pages can be opened without HTTPS.")
    superusers = [each["username"] for each in staff if each["is_superuser"]]
    yield "superusers", superusers, _("Superusers, whom no role limits: %(found)s.")
    yield "dormant", dormant, _("Accounts that nobody has used for 90 days: %(found)s.")


def _outflows(facts: Facts) -> Iterator[Check]:
    def named(**wanted: Any) -> list[str]:
        return [each["name"] for each in facts["outflows"] if wanted.items() <= each.items()]

    plain = named(has_patient_data=True, is_encrypted=False)
    yield "unencrypted", plain, _("Patient data leaves unencrypted by: %(found)s.")
    yield "no_consent", named(needs_consent=False), _("Used with no recorded consent: %(found)s.")
    yield "lasting_keys", named(expires_at=None), _("These never expire: %(found)s.")
    is_frank = named(kind="channel") and not ClinicRules.objects.filter(is_sensitive=True).exists()
    frank = _("No clinic is marked as sensitive, so every message names its clinic.")
    yield "none_sensitive", is_frank, frank


def _model(facts: Facts) -> Iterator[Check]:
    alerts = Alert.objects.filter(cleared_at=None).values_list("check_name", flat=True)
    yield "alerts", list(alerts), _("Monitoring has open alerts: %(found)s.")
    is_untried = not any(pilot["started_at"] for pilot in facts["pilots"])
    yield "no_pilot", is_untried, _("No pilot has measured whether calls help here.")
    if not (model := facts["model"]):
        yield "no_model", True, _("No model is in use, so there has been no fairness audit.")
        return
    is_stale = model["trained_at"] < timezone.now() - STALE_AFTER
    yield "stale_model", is_stale, _("The model and its fairness audit are over three months old.")
    is_outdated = model["policy"] != facts["label_policy"]["key"]
    yield "other_policy", is_outdated, _("The model learned another label policy than today's.")
    audited = {table["audit"] for table in model["fairness"] if table["groups"]}
    wanted = {"age": _("age"), "sex": _("sex"), "ethnicity": _("ethnicity")}
    wanted["deprivation"] = _("deprivation")
    missing = [words for audit, words in wanted.items() if audit not in audited]
    yield "unaudited", missing, _("There is too little data to audit fairness by: %(found)s.")
    extras = _("The model uses a source's own columns, which may stand for anything: %(found)s.")
    yield "extra_inputs", model["extra_inputs"], extras
