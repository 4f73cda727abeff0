"""Every way in which data leaves without a member of staff. No address is shown past its host."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from interventions.models import Channel, WebhookEndpoint
from interventions.models.channels import Medium
from interventions.models.webhooks import Event
from risk.weather.open_meteo import with_coordinates
from scheduling.models import ApiKey, Clinic
from scheduling.models.api_keys import Scope


def outflows() -> list[dict[str, Any]]:
    return [*_channels(), *_webhooks(), *_keys(), *_weather(), *_staff_mail()]


def _outflow(kind: str, name: Any, to: str, what: str, **more: Any) -> dict[str, Any]:
    usual = {"has_patient_data": True, "is_encrypted": None}
    return {"kind": kind, "name": name, "to": to, "what": what, **usual, **more}


def _channels() -> Iterator[dict[str, Any]]:
    for channel in Channel.objects.filter(mode=Channel.Mode.LIVE):
        what = _("Their number or address and given name, the visit's time and place, and a link.")
        consent = (
            _("Only with recorded consent.")
            if channel.needs_consent
            else _("To all who have not refused.")
        )
        route = _at(settings.TWILIO_URL) if channel.medium == Medium.SMS else _mail_server()
        yield _outflow(
            "channel",
            str(channel),
            what=f"{what} {consent}",
            needs_consent=channel.needs_consent,
            **route,
        )


def _webhooks() -> Iterator[dict[str, Any]]:
    for endpoint in WebhookEndpoint.objects.filter(is_on=True).select_related("source"):
        events = ", ".join(str(Event(event).label) for event in endpoint.events)
        what = _("By %(source)s's own ids, with no names: %(events)s.")
        yield _outflow(
            "webhook",
            _("Webhook: %s") % endpoint.name,
            what=what % {"source": endpoint.source, "events": events},
            **_at(endpoint.url),
        )


def _keys() -> Iterator[dict[str, Any]]:
    for key in ApiKey.objects.live().select_related("source").order_by("name"):
        clinics = _("every clinic") if key.every_clinic else ", ".join(map(str, key.clinics.all()))
        scopes = ", ".join(str(Scope(scope).label) for scope in key.scopes)
        yield _outflow(
            "api_key",
            _("API key: %s") % key.name,
            _("Whoever holds the key"),
            f"{scopes} ({key.source}; {clinics}).",
            scopes=key.scopes,
            expires_at=key.expires_at,
            last_used_at=key.last_used_at,
        )


def _weather() -> Iterator[dict[str, Any]]:
    if clinics := with_coordinates(Clinic.objects.all()).count():
        yield _outflow(
            "weather",
            _("Weather forecasts"),
            what=_("Clinics whose coordinates are sent: %d.") % clinics,
            has_patient_data=False,
            **_at(settings.OPEN_METEO_URL),
        )


def _staff_mail() -> Iterator[dict[str, Any]]:
    if settings.EMAIL_IS_SET_UP:
        what = _("Invitations, password links and monitoring's alerts.")
        yield _outflow(
            "staff_mail", _("E-mail to staff"), what=what, has_patient_data=False, **_mail_server()
        )


def _at(url: str) -> dict[str, Any]:
    parts = urlsplit(url)
    return {"to": parts.hostname or "", "is_encrypted": parts.scheme == "https"}


def _mail_server() -> dict[str, Any]:
    is_encrypted = bool(settings.EMAIL_USE_TLS or settings.EMAIL_USE_SSL)
    return {"to": settings.EMAIL_HOST, "is_encrypted": is_encrypted}
