import json
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from scheduling.api import errors
from scheduling.fhir import answers

View = Callable[[HttpRequest], HttpResponse]
FOR_PARTNERS = ("api", "fhir", "hl7")
EXPLAINED = {
    400: ("bad_request", "The request can't be read, or names a host that is not ours."),
    404: ("not_found", "There is nothing at this address. Those under /api/v1/ end in a slash."),
    500: ("server_error", "The fault is ours, and has been logged. It is safe to send this again."),
}


def answer_partners_in_json(get_response: View) -> View:
    """For the errors that Django answers by itself, with a page meant for a person."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response, root = get_response(request), request.path_info.lstrip("/").partition("/")[0]
        is_page = response.get("Content-Type", "").startswith("text/html")
        if root in FOR_PARTNERS and response.status_code >= 400 and is_page:
            explained = EXPLAINED.get(response.status_code, ("error", response.reason_phrase))
            body, kind = errors.problem(response.status_code, *explained), errors.MEDIA_TYPE
            if root == "fhir":
                body, kind = answers.refusal(body), answers.MEDIA_TYPE
            response.content = json.dumps(body).encode()
            response["Content-Type"], response["Content-Length"] = kind, len(response.content)
        return response

    return middleware
