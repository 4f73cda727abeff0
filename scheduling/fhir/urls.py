from django.urls import path, re_path

from scheduling.fhir import views

urlpatterns = [
    path("", views.Anything.as_view()),
    path("$process-message", views.Anything.as_view()),
    re_path(r"^(?P<type>[A-Za-z]+)(?:/(?P<id>[^/]+))?/?$", views.OneResource.as_view()),
]
