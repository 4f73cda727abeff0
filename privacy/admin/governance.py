from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from privacy.governance import as_document, gather_facts
from scheduling.admin.base import actor, admin_page
from scheduling.downloads import attachment


def page(request: HttpRequest) -> HttpResponse:
    return admin_page(request, "privacy/governance.html", _("Governance"), **gather_facts())


def download(request: HttpRequest) -> HttpResponse:
    return attachment(as_document("html", by=actor(request)), "showup-governance.html")
