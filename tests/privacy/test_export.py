import json

import pytest
from django.core.management import CommandError

from interventions.models import Message, PatientLink
from privacy.requests.exporting import export
from privacy.requests.person import Person
from scheduling.models import AuditEntry
from tests.clinic import command, night, past_visits, patient, send, visit
from tests.privacy.planting import HER_NUMBER, HERS, HIS, plant
from tests.privacy.searching import has_any
from tests.reminding import ANN, book, booking, round_at


def exports(id):
    return [export(Person.of(patient(id)), format, by="ada") for format in ("json", "html")]


@pytest.mark.slow
def test_it_has_all_that_is_hers_and_nothing_of_his(clock, twilio, partner, inbox, administrator):
    plant(clock, twilio, partner, inbox, administrator)
    twilio.reply(HER_NUMBER, "STOP")
    said = ["zq-id-note", "zq-id-rang-back", "zq-id-reason", "zq-id-waiting", "zq-words"]
    said += ["zq-stray", "zq-twin-visit", "zq-extra", "zq-held", "zq-not-a-time", "zq-insurer"]
    secrets = [str(token) for token in Message.objects.values_list("token", flat=True)]
    secrets += PatientLink.objects.values_list("digest", flat=True)
    for document in exports("zq-id"):
        assert has_any(document, said) == said
        assert has_any(document, [*HIS, *secrets, "household_excess", "household excess"]) == []
    for document in exports("xo-id"):
        assert has_any(document, HERS) == []

    tables = json.loads(exports("zq-twin")[0])["tables"]
    assert [each["source"] for each in tables["scheduling.Patient"]] == ["pas", "other"]
    news = [each["body"]["type"] for each in tables["interventions.WebhookDelivery"]]
    assert news.count("waitlist.offer_accepted") == 1
    assert [each["slot"] for each in tables["interventions.Offer"]] == [
        "Tue 16 Mar 2027, 10:00, North"
    ]
    assert tables["interventions.Silence"][0]["address"] == HER_NUMBER
    assert {"ada", "caller"} <= {each["actor"] for each in tables["scheduling.AuditEntry"]}


def test_a_text_from_a_shared_phone_is_withheld(clock, twilio):
    book(booking(), booking("a2", "p2", phone="07700 900111"))
    round_at(clock, "2027-03-10 13:00")
    twilio.reply(ANN, "This is Bob, about my rash")
    for document in exports("p1"):
        assert "rash" not in document
        assert "withheld" in document


def test_a_booking_that_changed_hands_shows_each_patient_their_own_part(clock):
    send(*past_visits("p1", "no_show"), visit("a1", "p1", extra_needs="hers"))
    night()
    clock.advance(minutes=5)
    send(visit("a1", "p2", extra_needs="his"))
    hers, his = (json.loads(exports(id)[0])["tables"] for id in ("p1", "p2"))
    assert len(hers["risk.Score"]) == 1
    assert hers["scheduling.AppointmentRevision"][0]["extras"] == {"needs": "hers"}
    assert "risk.Score" not in his
    assert "hers" not in json.dumps(his)


def test_the_page_is_readable_and_keeps_text_as_text():
    send(visit(given_name="<script>", family_name="Lee", interpreter="yes"))
    page = exports("p1")[1]
    assert "<dt>Needs an interpreter</dt><dd>Yes</dd>" in page
    assert "<dt>Status</dt><dd>Booked</dd>" in page
    assert "<script" not in page
    assert "<link" not in page


def test_the_command_is_audited_and_writes_a_private_file(tmp_path):
    send(visit())
    assert (
        command("export_patient", "p1", "--json")["tables"]["scheduling.Patient"][0]["external_id"]
        == "p1"
    )
    entry = AuditEntry.objects.get(action="exported")
    assert entry.patients.get() == patient()
    command("export_patient", "p1", "--output", path := tmp_path / "p1.html")
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(CommandError, match="Nothing is held"):
        command("export_patient", "nobody")


def test_details_that_were_always_known_have_no_made_up_date(db, clock):
    send(visit("a1", "p1"))
    page = exports("p1")[1]
    assert "The start" in page
    assert not any(day in page for day in ("Dec 1899", "Jan 1900"))
