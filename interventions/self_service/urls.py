from django.urls import path

from interventions.self_service import offer_views, views

app_name = "own"
urlpatterns = [
    path("<str:secret>", views.page, name="page"),
    path("<str:secret>/offer", offer_views.answer, name="offer"),
    path("<str:secret>/<int:pk>/confirm", views.confirm, name="confirm"),
    path("<str:secret>/<int:pk>/cancel", views.cancel, name="cancel"),
    path("<str:secret>/<int:pk>/move", views.move, name="move"),
    path("<str:secret>/<int:pk>/help", views.help, name="help"),
    path("<str:secret>/<int:pk>/appointment.ics", views.calendar, name="calendar"),
]
