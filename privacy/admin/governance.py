from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from privacy.governance import as_document, gather_facts
from scheduling.admin.base import actor, admin_page


def page(request: HttpRequest) -> HttpResponse:
    return admin_page(request, "privacy/governance.html", _("Governance"), **gather_facts())


def download(request: HttpRequest) -> HttpResponse:
    saved_as = content_disposition_header(True, "showup-governance.html") or ""
    document = as_document("html", by=actor(request))
    return HttpResponse(document, headers={"Content-Disposition": saved_as})
