from django.urls import path

from interventions.messages import views

urlpatterns = [
    path("twilio/status/<uuid:token>/", views.status, name="twilio_status"),
    path("twilio/replies/", views.reply, name="twilio_reply"),
    path("unsubscribe/<uuid:token>/", views.unsubscribe, name="unsubscribe"),
]
