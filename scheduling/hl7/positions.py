"""Where in a message each value is looked for. A source can name other places."""

import re
from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from scheduling.columns import NAMES

POSITION = re.compile(r"([A-Z][A-Z0-9]{2})-([1-9]\d?)(?:\.([1-9]\d?))?(?:\.([1-9]\d?))?")
# The first of each list that has a value is used.
USUAL = {
    "appointment_id": ["SCH-2", "SCH-1"],
    "start": ["TQ1-7", "SCH-11.4", "AIS-4", "AIG-8", "AIL-6", "AIP-6"],
    "status": ["SCH-25", "AIS-10"],
    "reason": ["SCH-6"],
    "clinic": ["AIL-3.1", "PV1-3.1", "AIL-3.4", "PV1-3.4"],
    "provider": ["AIP-3", "PV1-7", "AIG-3"],
    "visit_type": ["SCH-8.2", "SCH-8.1", "SCH-7.2", "SCH-7.1", "AIS-3.2", "AIS-3.1"],
    "patient_id": ["PID-3", "PID-2"],
    "family_name": ["PID-5.1"],
    "given_name": ["PID-5.2"],
    "birth_date": ["PID-7"],
    "sex": ["PID-8"],
    "ethnicity": ["PID-10.2", "PID-22.2", "PID-22.1"],
    "postcode": ["PID-11.5"],
    "language": ["PID-15.2", "PID-15.1"],
    "deceased": ["PID-30"],
}


def as_lists(positions: Mapping[str, str | list[str]]) -> dict[str, list[str]]:
    return {name: [at] if isinstance(at, str) else at for name, at in positions.items()}


def validate_positions(positions: object) -> None:
    example = _('Write it like {"appointment_id": "PV1-19", "status": ["AIS-10", "SCH-25"]}.')
    if not isinstance(positions, dict):
        raise ValidationError(example)
    for name, places in as_lists(positions).items():
        if name not in (*NAMES, "reason"):
            raise ValidationError(_("“%(name)s” is not a standard column."), params={"name": name})
        if not isinstance(places, list) or not all(POSITION.fullmatch(str(at)) for at in places):
            raise ValidationError(example)
