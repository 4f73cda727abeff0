"""What a privacy or clinical-safety review asks for, as it stands now. It names no patient."""

import json
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from privacy.governance import access, holdings, outflows, scoring
from privacy.governance.gaps import gaps_in
from privacy.governance.hazards import hazards
from scheduling import audit


def gather_facts() -> dict[str, Any]:
    facts = {
        "made_at": timezone.now(),
        "purpose": _(
            "A risk score is used only to offer a patient help to attend. Showup can't change the "
            "scheduling system's diary, and nothing in it denies, delays, double-books or "
            "discharges a patient for their score. Staff decide whether to call."
        ),
        "sources": holdings.sources(),
        "holdings": holdings.holdings(),
        "upkeep": holdings.upkeep(),
        "outflows": outflows.outflows(),
        "model": scoring.model(),
        "label_policy": scoring.label_policy(),
        "teams": scoring.teams(),
        "pilots": scoring.pilots(),
        "roles": access.roles(),
        "staff": access.staff(),
        "logging_in": access.logging_in(),
        "hazards": hazards(),
    }
    return {"gaps": list(gaps_in(facts)), **facts}


def as_document(format: str, *, by: str) -> str:
    facts = gather_facts()
    audit.record(audit.Action.EXPORTED, "Governance report", by=by)
    if format == "json":
        return json.dumps(facts, cls=DjangoJSONEncoder)
    return render_to_string("privacy/governance_report.html", facts)
