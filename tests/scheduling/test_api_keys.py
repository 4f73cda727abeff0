import re

import pytest
from django.core.management import CommandError
from django.test import Client
from django.utils import timezone

from risk.monitoring.keys import check_keys
from scheduling.api_keys import count_request, find_key, rotate_key
from scheduling.models import ApiKey, Clinic, Source
from tests.api_client import Partner
from tests.clinic import command, send, staff, visit
from tests.processes import together

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
KEYS = "/admin/scheduling/apikey/"


def ask(token):
    return Client().get("/api/v1/key/", headers={"Authorization": f"Bearer {token.strip()}"})


def test_a_key_is_made_rotated_and_revoked_by_command(clock):
    send(visit())
    limits = ["--scope", "scores:read", "--clinic", "North", "--days", "90"]
    old = command("create_api_key", "Portal", "--source", "pas", *limits)
    assert old.strip()[14:] not in str(ApiKey.objects.values().get())
    clock.advance(days=80)
    before = ask(old).json()
    assert (before["scopes"], before["clinics"]) == (["scores:read"], ["North"])

    new = command("rotate_api_key", old[:13], "--overlap-days", "2")
    after = ask(new).json()
    assert after["expires_at"].startswith("2027-08-27")
    assert after | {"expires_at": None} == before | {"expires_at": None}
    assert ask(old).status_code == 200
    with pytest.raises(CommandError, match="replaced already"):
        command("rotate_api_key", old[:13])
    clock.advance(days=2, seconds=1)
    assert (ask(old).json()["code"], ask(new).status_code) == ("key_expired", 200)

    command("revoke_api_key", new[:13])
    assert ask(new).status_code == 401
    keys = command("list_api_keys", "--json")["keys"]
    assert [(key["state"], key["last_used_at"][:10]) for key in keys] == [
        ("Expired", "2027-05-29"),
        ("Revoked", "2027-05-31"),
    ]


@pytest.mark.parametrize("mistake", [["--clinic", "Nroth"], ["--timezone", "Asia/Tokyo"]])
def test_a_mistake_makes_no_key(mistake):
    send(visit())
    with pytest.raises(CommandError):
        command("create_api_key", "Feed", "--source", "pas", *mistake)
    assert not ApiKey.objects.exists()


def test_a_key_is_made_narrowed_rotated_and_revoked_in_the_admin(client):
    send(visit(), visit("a2", clinic="South"))
    client.force_login(staff("admin", "Administrator"))
    form = {"source": Source.objects.get().pk, "name": "Feed", "requests_a_minute": 60}
    form |= {"scopes": ["records:read"]}
    assert "Choose at least one" in client.post(KEYS + "add/", form).text
    token = client.post(KEYS + "add/", form | {"every_clinic": "on"}).context["token"]
    assert "already has a key" in client.post(KEYS + "add/", form | {"every_clinic": "on"}).text
    assert ask(token).json()["every_clinic"]
    assert token not in client.get(KEYS).text

    pk = find_key(token).pk
    client.post(f"{KEYS}{pk}/change/", form | {"clinics": Clinic.objects.get(name="South").pk})
    page = client.post(f"{KEYS}{pk}/rotate/", {"overlap_days": 0})
    new = re.search(r"showup_[\w-]{40,}", page.text)[0]
    assert ask(token).status_code == 401
    assert ask(new).json().items() >= {"every_clinic": False, "clinics": ["South"]}.items()
    assert client.post(f"{KEYS}{pk}/rotate/", {"overlap_days": 0}).status_code == 302
    client.post(KEYS, {"action": "revoke", "_selected_action": find_key(new).pk})
    assert (ask(new).status_code, ApiKey.objects.count()) == (401, 2)


def test_a_key_whose_last_clinic_has_gone_sees_none():
    send(visit())
    Clinic.objects.create(name="Closed")
    partner = Partner(clinics=["Closed"])
    Clinic.objects.filter(name="Closed").delete()
    assert partner.listed("appointments") == []


def test_a_key_in_use_raises_an_alert_before_it_expires(clock):
    partner, _unused = Partner(), Partner()
    clock.advance(days=330)
    partner.read("key")
    assert check_keys(timezone.now()) == []
    clock.advance(days=10)
    assert [finding.message.count("showup_") for finding in check_keys(timezone.now())] == [1]
    token = rotate_key(partner.key, by="test")[1]
    assert check_keys(timezone.now())
    ask(token)
    assert check_keys(timezone.now()) == []


def test_the_rate_limit_is_one_for_every_route_and_says_how_long_to_wait(clock):
    partner, other = Partner(requests_a_minute=2), Partner(requests_a_minute=2)
    clock.move_to("2027-03-10 06:00:20")
    assert [partner.get("/api/v1/key/").status_code for _ in "12"] == [200, 200]
    refused = [partner.get("/api/v1/key/"), partner.post("/fhir/"), partner.post("/hl7/")]
    assert [response.status_code for response in refused] == [429] * 3
    assert (refused[0].json()["code"], refused[1].json()["issue"][0]["code"]) == ("throttled",) * 2
    assert other.get("/api/v1/key/").status_code == 200
    wait = int(refused[2]["Retry-After"])
    assert 0 < wait <= 40
    clock.advance(seconds=wait)
    assert partner.get("/api/v1/key/").status_code == 200


@pytest.mark.django_db(transaction=True)
def test_the_rate_limit_holds_across_connections():
    key = Partner(requests_a_minute=7).key
    waits = together(*[lambda: [count_request(key) for _ in range(5)]] * 4)
    assert sum(some.count(None) for some in waits) == 7
