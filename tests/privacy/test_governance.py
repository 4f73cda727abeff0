import pytest
from django.contrib.auth.models import User

from interventions.models import WebhookEndpoint
from privacy.models import Retention
from privacy.retention.purging import set_periods
from risk.models import RiskModel
from scheduling.models import ApiKey, AuditEntry, Clinic
from tests import piloting
from tests.carriers import channel
from tests.clinic import command, load_simulated, send, staff, team, visit
from tests.privacy.planting import HERS, HIS, plant
from tests.privacy.searching import has_any

PAGE = "/admin/privacy/governance/"


def facts():
    return command("governance", "--json")


def gaps():
    return {gap["code"] for gap in facts()["gaps"]}


@pytest.mark.slow
def test_it_names_no_patient_and_no_secret(clock, twilio, partner, inbox, administrator):
    plant(clock, twilio, partner, inbox, administrator)
    WebhookEndpoint.objects.update(url="http://me:hunter2@pas.test/in?token=hunter2")
    piloting.running()
    secrets = ["hunter2", WebhookEndpoint.objects.get().secret, ApiKey.objects.get().digest]
    download = administrator.get(f"{PAGE}download/").text
    for document in (administrator.get(PAGE).text, download, str(facts())):
        assert has_any(document, HERS + HIS + secrets) == []
        assert has_any(document, shown := ["pas.test", "R-17", "API key: PAS", "caller"]) == shown
    assert has_any(download, ["<link", "<script", "src="]) == []
    assert AuditEntry.objects.filter(what="Governance report").count() == 2


def test_a_new_installation_sends_nothing_and_has_its_gaps():
    assert facts()["outflows"] == []
    assert gaps() == {
        *("visits_kept", "notes_kept", "audit_kept", "purge_late"),
        *("two_factor", "no_https", "no_model", "no_pilot"),
    }


def test_gaps_close_as_they_are_put_right(settings):
    send(visit())
    set_periods(Retention(visit_months=96, audit_months=96), by="ada")
    command("purge")
    piloting.running()
    settings.REQUIRE_TWO_FACTOR = settings.SECURE_SSL_REDIRECT = True
    assert gaps() == {"no_model"}
    assert facts()["holdings"][0]["kept"] == "96 months after the visit"


def test_it_follows_where_data_is_sent(settings):
    send(visit())
    channel("sms", "preview")
    assert facts()["outflows"] == []
    channel("sms")
    Clinic.objects.update(latitude=51.5, longitude=0)
    settings.TWILIO_URL, settings.OPEN_METEO_URL = "http://sms.test", "https://weather.test/v1"
    sent = [(each["to"], each["has_patient_data"]) for each in facts()["outflows"]]
    assert sent == [("sms.test", True), ("weather.test", False)]
    assert {"unencrypted", "no_consent", "none_sensitive"} <= gaps()


def test_it_follows_who_has_access(clock):
    send(visit())
    team(is_shadow=True)
    staff("cal"), staff("gone"), User.objects.create_superuser("root")
    User.objects.filter(username="gone").update(is_active=False)
    clock.advance(days=91)
    cal, root = facts()["staff"]
    assert (cal["roles"], cal["clinics"], cal["every_clinic"]) == (["Caller"], ["North"], False)
    assert root["every_clinic"]
    assert not cal["has_two_factor"]
    assert {"superusers", "dormant"} <= gaps()
    assert [(t["ranked_by"], t["is_shadow"]) for t in facts()["teams"]] == [("Risk", True)]


@pytest.mark.slow
def test_it_shows_the_model_in_use_and_its_fairness_audit(administrator):
    load_simulated()
    command("train")
    model, shown = RiskModel.objects.get(), facts()["model"]
    assert (shown["number"], shown["inputs"]) == (model.pk, model.evidence["inputs"])
    assert "age" in [table["audit"] for table in shown["fairness"]]
    assert "Share of calls" in administrator.get(PAGE).text
    assert not {"no_model", "stale_model", "other_policy"} & gaps()
