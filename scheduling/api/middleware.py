import json

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from scheduling.api import errors
from scheduling.api.access import PartnerView
from scheduling.fhir import answers
from scheduling.middleware import View

FOR_PARTNERS = ("api", "fhir", "hl7")
EXPLAINED = {
    400: ("bad_request", "The request can't be read, or names a host that is not ours."),
    404: ("not_found", "There is nothing at this address. Those under /api/v1/ end in a slash."),
    500: ("server_error", "The fault is ours, and has been logged. It is safe to send this again."),
}


def answer_partners_in_json(get_response: View) -> View:
    """For the errors that Django answers by itself, with a page meant for a person."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_page = response.get("Content-Type", "").startswith("text/html")
        if response.status_code >= 400 and is_page and (root := _partners_root(request)):
            explained = EXPLAINED.get(response.status_code, ("error", response.reason_phrase))
            body, kind = errors.problem(response.status_code, *explained), errors.MEDIA_TYPE
            if root == "fhir":
                body, kind = answers.refusal(body), answers.MEDIA_TYPE
            response.content = json.dumps(body).encode()
            response["Content-Type"], response["Content-Length"] = kind, len(response.content)
        return response

    return middleware


def _partners_root(request: HttpRequest) -> str | None:
    """None for a page, and for a view that the project has put beside ours."""
    match = request.resolver_match
    if match and not issubclass(getattr(match.func, "view_class", object), PartnerView):
        return None
    base = reverse("showup_schema").removesuffix("api/v1/schema/")
    root = request.path.removeprefix(base).lstrip("/").partition("/")[0]
    return root if request.path.startswith(base) and root in FOR_PARTNERS else None
