from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from interventions.views import home

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", admin.site.admin_view(home)),
    path("admin/", include("accounts.urls")),
    path("admin/", admin.site.urls),
    path("", include("showup.urls")),
]
