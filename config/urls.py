from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from interventions.self_service.links import PREFIX
from interventions.views import home
from scheduling.fhir.views import Anything
from scheduling.hl7.views import Messages

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", admin.site.admin_view(home)),
    path("admin/", include("accounts.urls")),
    path("admin/", admin.site.urls),
    path("api/v1/", include("scheduling.api.urls")),
    path("api/v1/", include("risk.api.urls")),
    path("api/v1/", include("interventions.api.urls")),
    path("fhir/", include("risk.fhir")),
    path("fhir/", include("scheduling.fhir.urls")),
    path("fhir", Anything.as_view()),
    path("", include("interventions.messages.urls")),
    path(PREFIX, include("interventions.self_service.urls")),
    path("hl7/", Messages.as_view()),
]
