import pytest

from interventions.calls import Call, record_unlisted_call
from interventions.models import WebhookDelivery, WebhookEndpoint
from interventions.roles import ADMINISTRATOR, SUPERVISOR
from interventions.webhooks.attempts import attempt
from scheduling.models import AuditEntry, Source
from tests.clinic import appointment, patient, send, staff, visit
from tests.partner import resolve_to

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
ENDPOINTS, LOG = "/admin/interventions/webhookendpoint/", "/admin/interventions/webhookdelivery/"


@pytest.fixture
def administrator(clock, client):
    send(visit())
    client.force_login(user := staff("admin", ADMINISTRATOR))
    return user


@pytest.fixture
def form(partner, administrator):
    source = Source.objects.get().pk
    return {
        "name": "pas",
        "source": source,
        "url": partner.origin,
        "events": "list.ready",
        "is_on": "on",
    }


def test_the_secret_is_shown_once(client, form):
    page = client.post(f"{ENDPOINTS}add/", form)
    client.post(f"{ENDPOINTS}add/", form)
    endpoint = WebhookEndpoint.objects.get()
    assert endpoint.secret in page.text
    assert "no-store" in page["Cache-Control"]
    for path in ("", *(f"{endpoint.pk}/{name}/" for name in ("change", "history", "rotate"))):
        later = client.get(ENDPOINTS + path)
        assert (later.status_code, "whsec_" in later.text) == (200, False)
    assert "whsec_" not in str(list(AuditEntry.objects.values()))


def test_an_internal_address_is_refused_but_can_still_be_switched_off(client, form, monkeypatch):
    client.post(f"{ENDPOINTS}add/", form)
    resolve_to(monkeypatch, "10.0.0.1")
    assert "not a public address" in client.post(f"{ENDPOINTS}add/", form | {"name": "b"}).text
    client.post(f"{ENDPOINTS}{WebhookEndpoint.objects.get().pk}/change/", form | {"is_on": ""})
    assert not WebhookEndpoint.objects.get().is_on


def test_switching_on_clears_gone_and_the_source_never_changes(client, partner, form):
    endpoint, other = partner.endpoint(), Source.objects.create(name="lab")
    WebhookEndpoint.objects.update(is_on=False, is_gone=True)
    client.post(f"{ENDPOINTS}{endpoint.pk}/change/", form | {"source": other.pk})
    endpoint.refresh_from_db()
    assert (endpoint.is_on, endpoint.is_gone, endpoint.source.name) == (True, False, "pas")


@pytest.mark.parametrize(("choice", "signatures"), [({}, 2), ({"stop_now": "on"}, 1)])
def test_a_reload_does_not_replace_the_secret_twice(client, partner, form, choice, signatures):
    endpoint = partner.endpoint()
    first, again = (
        client.post(f"{ENDPOINTS}{endpoint.pk}/rotate/", {"version": 1, **choice}, follow=True)
        for _ in range(2)
    )
    endpoint.refresh_from_db()
    assert (endpoint.secret in first.text, "whsec_" in again.text) == (True, False)
    assert len(endpoint.signing_secrets()) == signatures


def test_a_failed_test_shows_why_and_can_be_resent(client, partner, administrator):
    partner.answers["/pas"] = 401
    page = client.post(f"{ENDPOINTS}{partner.endpoint().pk}/test/").url
    attempt(WebhookDelivery.objects.get())
    assert "HTTP 401" in client.get(page).text
    assert WebhookDelivery.objects.get().state == "failed"
    client.post(page)
    assert WebhookDelivery.objects.due().count() == 1


def test_the_log_is_audited_and_for_administrators_only(client, partner, administrator):
    endpoint, call = partner.endpoint(), Call("reached", {appointment(): "cancel"})
    record_unlisted_call(patient(), [], call, by=administrator)
    pages = [LOG, f"{LOG}{WebhookDelivery.objects.get().pk}/change/"]
    assert all("a1" in client.get(page).text for page in pages)
    assert AuditEntry.objects.filter(action="viewed", patient_count=1).count() == 2
    client.force_login(staff("supervisor", SUPERVISOR))
    pages += [f"{ENDPOINTS}{endpoint.pk}/{name}/" for name in ("change", "test", "rotate")]
    assert {client.post(page).status_code for page in pages} == {403}
