"""What partners and patients call. Staff pages are in the admin."""

from collections.abc import Iterable, Iterator

from django.contrib.auth.decorators import login_not_required
from django.db.transaction import non_atomic_requests
from django.urls import URLPattern, URLResolver, include, path

from interventions.self_service.links import PREFIX
from scheduling.fhir.views import Anything
from scheduling.hl7.views import Messages

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", include("scheduling.api.urls")),
    path("api/v1/", include("risk.api.urls")),
    path("api/v1/", include("interventions.api.urls")),
    path("fhir/", include("risk.fhir")),
    path("fhir/", include("scheduling.fhir.urls")),
    path("fhir", Anything.as_view()),
    path("hl7/", Messages.as_view()),
    path("", include("interventions.messages.urls")),
    path(PREFIX, include("interventions.self_service.urls")),
]


def routes_in(patterns: Iterable[URLPattern | URLResolver]) -> Iterator[URLPattern]:
    for each in patterns:
        yield from routes_in(each.url_patterns) if isinstance(each, URLResolver) else [each]


# Whatever a project does by default, these check their own keys and make their own transactions.
for route in routes_in(urlpatterns):
    login_not_required(non_atomic_requests(route.callback))
