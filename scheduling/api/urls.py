from django.urls import path, register_converter
from django.urls.converters import StringConverter

from scheduling.api import about, appointments, events, open_slots, patients


class PartnersId(StringConverter):
    """Any text that the database can hold, slashes included."""

    regex = r"[^\x00]+"


register_converter(PartnersId, "id")
urlpatterns = [
    path("appointments/", appointments.Appointments.as_view()),
    path("appointments/<id:appointment_id>/", appointments.OneAppointment.as_view()),
    path("outcomes/", appointments.Outcomes.as_view()),
    path("patients/", patients.Patients.as_view()),
    path("patients/<id:patient_id>/", patients.OnePatient.as_view()),
    path("merges/", patients.Merges.as_view()),
    path("events/", events.Events.as_view()),
    path("open-slots/", open_slots.OpenSlots.as_view()),
    path("key/", about.OwnKey.as_view()),
    path("schema/", about.Schema.as_view(), name="showup_schema"),
    path("docs/", about.Docs.as_view(), name="api_docs"),
]
