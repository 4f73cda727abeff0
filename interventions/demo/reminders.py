"""Both channels in preview. The server fills the outbox when it is first asked for a page."""

from datetime import time

from django.utils import timezone

from interventions.models import Channel, ClinicRules, MessageTemplate
from interventions.models.channels import Medium

# So that there is something to see if the demo is started in the evening or at night.
DAYTIME = range(8, 18)
HARDLY_QUIET = {"quiet_from": time(3), "quiet_until": time(3, 1)}
SPANISH = {
    "text": "Hola {given_name}, le recordamos su cita en {clinic}: {when}. Más datos: {link}",
    "neutral_text": "Hola {given_name}, le recordamos su cita: {when}. Más datos: {link}",
    "cost_line": "Una cita perdida cuesta al servicio unos {cost}.",
    "reply_line": "Responda 1 para confirmar, 2 para cancelar o STOP para darse de baja.",
    "subject": "Su cita: {day}",
    "unsubscribe_line": "Para no recibir estos correos: {unsubscribe}",
}


def preview_reminders() -> None:
    for medium in Medium:
        Channel.objects.create(medium=medium, mode=Channel.Mode.PREVIEW, needs_consent=False)
    for kind in "reminder", "extra_reminder":
        MessageTemplate.objects.create(kind=kind, language="es", **SPANISH)
    rules = ClinicRules.objects.all()
    if timezone.localtime().hour not in DAYTIME:
        rules.update(**HARDLY_QUIET)
    rules.exclude(pk=rules.latest("pk").pk).update(is_sensitive=False)
