from django.urls import path

from interventions.api import attendance, calls, waitlist, worklists

urlpatterns = [
    path("worklists/", worklists.Worklists.as_view()),
    path("worklists/<int:team>/", worklists.OneWorklist.as_view()),
    path("work-items/<int:item>/claim/", calls.Claim.as_view()),
    path("work-items/<int:item>/release/", calls.Release.as_view()),
    path("interventions/", calls.Interventions.as_view()),
    path("expected-attendance/", attendance.ExpectedAttendance.as_view()),
    path("waitlist/", waitlist.Entries.as_view()),
    path("waitlist/<int:id>/", waitlist.OneEntry.as_view()),
    path("waitlist/<int:id>/remove/", waitlist.Remove.as_view()),
]
