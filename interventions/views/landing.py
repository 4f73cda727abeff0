from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from interventions.setup import starts_with_set_up

# Where each role's day starts. The first that a user may open is theirs.
LANDING_PAGES = ("workitem", "daysheet", "dashboard")


def home(request: HttpRequest) -> HttpResponse:
    if starts_with_set_up(request.user):
        return redirect("admin:interventions_gettingstarted_changelist")
    for page in LANDING_PAGES:
        if request.user.has_perm(f"interventions.view_{page}"):
            return redirect(f"admin:interventions_{page}_changelist")
    return admin.site.index(request)
