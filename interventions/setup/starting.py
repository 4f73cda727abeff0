from typing import Any
from uuid import UUID

from django.core.exceptions import BadRequest
from django.http import HttpRequest

from scheduling.admin.base import actor
from scheduling.jobs import Background, Busy


def start(request: HttpRequest, work: Background, **arguments: Any) -> bool:
    """Starts what a button asks for. False if someone else's is under way already."""
    try:
        key = UUID(request.POST.get("key", ""))
    except ValueError:
        raise BadRequest from None
    try:
        work.start(by=actor(request), key=key, **arguments)
    except Busy:
        return False
    return True
