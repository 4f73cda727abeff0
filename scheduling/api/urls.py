from django.urls import path

from scheduling.api import views

urlpatterns = [
    path("appointments/", views.Appointments.as_view()),
    path("appointments/<path:appointment_id>/", views.AppointmentDetail.as_view()),
    path("outcomes/", views.Outcomes.as_view()),
]
