import asyncio
import socket
import threading
from contextlib import contextmanager
from ipaddress import ip_network

import hl7
import pytest
from django.core.management import CommandError
from django.db import OperationalError, connection
from hl7.client import MLLPClient
from hypothesis import given, settings
from hypothesis import strategies as st

from scheduling.hl7 import listener
from scheduling.hl7.acks import acknowledge
from scheduling.hl7.message import split_messages
from scheduling.hl7.receiving import receive
from scheduling.messages.delivering import Sender
from scheduling.models import Appointment, Clinic, Outcome, Patient, Rejection, Source
from tests.api_client import Partner
from tests.clinic import appointment, at, command, exported, patient, rolled_back, send, visit
from tests.messages import message

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
LATER = "20270309120000"


@pytest.fixture
def post(clock):
    client = Partner()

    def post(text):
        """The acknowledgement, or None."""
        body = client.generic("POST", "/hl7/", text, "application/hl7-v2").content
        return hl7.parse(body) if body else None

    return post


def code(ack):
    return ack and ack["MSA.1"]


def test_a_booking_is_stored_and_acknowledged(post):
    ack = post(message(SCH={8: "REV^Review"}, AIP={3: "12^Okoro^Ada"}))
    assert [ack[at] for at in ("MSA.1", "MSA.2", "MSH.3", "MSH.5", "MSH.6")] == [
        "AA",
        "M1",
        "SHOWUP",
        "PAS",
        "TRUST",
    ]
    assert exported()["a1"] == {
        **{"appointment_id": "a1", "patient_id": "p1", "clinic": "North", "status": "booked"},
        **{"start": "2027-03-11T10:00:00+00:00", "duration_minutes": "20"},
        **dict.fromkeys(["booked_at", "updated_at"], "2027-01-04T09:00:00+00:00"),
        **{"provider": "Ada Okoro", "visit_type": "Review", "record_number": "p1"},
        **{"given_name": "Nia", "family_name": "Ashwick"},
    }


@pytest.mark.parametrize(
    ("event", "fields", "status", "by"),
    [
        ("S14", {25: "Arrived"}, "attended", None),
        ("S14", {}, "booked", None),
        ("S14", {25: "Confirmed"}, "booked", None),
        ("S15", {25: "Booked"}, "cancelled", None),
        ("S15", {25: "Deleted"}, "cancelled", None),
        ("S15", {25: "NOSHOW"}, "no_show", None),
        ("S15", {6: "PT^Patient rang"}, "cancelled", "patient"),
        ("S15", {6: "NS"}, "no_show", None),
        ("S17", {25: "Booked"}, "entered_in_error", None),
        ("S26", {25: "Booked"}, "no_show", None),
    ],
)
@pytest.mark.parametrize("was_booked", [True, False])
def test_what_each_event_means(post, event, fields, status, by, was_booked):
    Source.objects.update(statuses={"reason:PT": "cancelled_by_patient", "reason:NS": "no_show"})
    if was_booked:
        post(message())
    assert code(post(message(f"SIU^{event}", LATER, SCH=fields))) == "AA"
    row = exported()["a1"]
    assert (row["status"], row.get("changed_by")) == (status, by)
    assert ("changed_at" in row, "booked_at" in row) == (status == "cancelled", was_booked)


def test_a_move_takes_the_new_time_and_not_that_of_a_deleted_group(post):
    post(message())
    groups = {
        "RGS": {1: "1", 2: "D"},
        "AIS": {4: "202703111000"},
        "RGS_": {1: "2", 2: "A"},
        "AIS_": {4: "202703181430"},
    }
    post(message("SIU^S13", LATER, SCH={11: "", 25: "Rescheduled"}, **groups))
    assert (appointment().start, appointment().status) == (at("2027-03-18 14:30"), "booked")
    assert Outcome.objects.get().changed_at == at("2027-03-09 12:00")


def test_a_backload_does_not_invent_a_booking_time(post):
    post(message(SCH={11: "^^^202601051000"}))
    assert appointment().booked_at is None


@pytest.mark.parametrize(
    ("fields", "minutes"),
    [
        ({9: "1800", 10: ""}, 30),
        ({9: "45", 10: ""}, 45),
        ({9: "1.5", 10: "h"}, 90),
        ({9: "900", 10: "s"}, 15),
        ({9: "", 11: "^^M40^202703111000"}, 40),
        ({11: "^^^202703111000^202703111025"}, 25),
        ({11: "^^^202703111000^202803111025"}, 20),
        ({9: "soon"}, None),
    ],
)
def test_lengths(post, fields, minutes):
    post(message(SCH=fields))
    assert appointment().duration_minutes == minutes


def test_a_source_can_name_its_own_positions(post):
    Source.objects.update(hl7_positions={"appointment_id": "PV1-19", "insurance": ["IN1-4"]})
    post(message(PV1={19: "csn9"}, IN1={4: "Mutual"}))
    assert appointment("csn9").patient.insurance == "Mutual"
    assert "no appointment id in PV1-19" in post(message(sent=LATER))["MSA.3"]


def test_updates_clear_only_what_they_say_and_merges_join(post):
    phones = "0111^PRN^PH~^NET^Internet^nia@example.org~^PRN^CP^^44^7700^900111~0999^^FX"
    kin = {
        "NK1": {2: "Else^Some", 3: "FND", 5: "0444"},
        "NK1_": {2: "Ashwick^Ola", 3: "MTH", 5: "0555"},
    }
    post(message(PID={5: "O\\T\\Hara\\XC3A9\\^Nia", 7: "1980", 13: phones, 15: "cy^Welsh"}, **kin))
    nia = patient()
    assert (nia.family_name, nia.phone, nia.other_phone) == ("O&Haraé", "+44 7700 900111", "0111")
    assert (nia.email, nia.carer_name, nia.carer_phone) == (
        "nia@example.org",
        "Ola Ashwick",
        "0555",
    )

    post(message("ADT^A08", LATER, PID={7: '""', 13: '""', 29: "20270308"}))
    assert (patient().phone, patient().language, patient().deceased) == ("", "Welsh", True)
    post(message("ADT^A40", LATER, PID={3: "p2^^^TRUST"}, MRG={1: "x^^^ELSEWHERE~p1^^^TRUST"}))
    assert patient().survivor == patient("p2")


def test_a_resend_changes_nothing_even_within_the_same_second(post):
    first, second = message(AIL={3: "North"}), message("SIU^S14", AIL={3: "South"})
    assert [code(post(text)) for text in (first, second, first)] == ["AA"] * 3
    assert appointment().clinic.name == "South"


def test_a_test_message_touches_no_real_record_and_lists_nobody(post):
    Clinic.objects.create(name="East")
    post(message())
    post(message("SIU^S15", LATER, {11: "T"}, PID={13: "0999"}))
    post(message(msh={11: "D"}, SCH={2: "a2"}, PID={3: "p2"}, AIL={3: "East"}))
    real = Appointment.objects.get(source__name="pas")
    assert (real.status, real.patient.phone) == ("booked", "")
    assert appointment("a2").clinic.name == "East (test)"
    totals = command("nightly", "--json")
    assert (totals["scored"], totals["outreach"]) == (2, 1)


@pytest.mark.parametrize(
    ("text", "expected", "error"),
    [
        (message(SCH=None), "AE", "102"),
        (message(SCH={11: "^^^20271345"}), "AE", "102"),
        (message("ADT^A40"), "AE", "102"),
        (message("ORU^R01"), "AR", "200"),
        ("PID|1||p1\r", "AR", "100"),
        (message("SIU^S23"), "AA", None),
        (message("ADT^A02"), "AA", None),
        (message(SCH={25: "Blocked"}), "AA", None),
    ],
    ids=range(8),
)
def test_what_is_not_stored_is_still_answered(post, text, expected, error):
    ack = post(text)
    assert (code(ack), ack["ERR.3"] if error else None) == (expected, error)
    assert (Appointment.objects.count(), Patient.objects.count()) == (0, 0)
    assert Rejection.objects.count() == (error in ("100", "102"))


@pytest.mark.parametrize(
    ("accept", "application", "when_good", "when_bad"),
    [
        ("AL", "NE", "CA", "CE"),
        ("AL", "AL", "CA", "CE"),
        ("NE", "AL", "AA", "AE"),
        ("NE", "NE", None, None),
        ("ER", "NE", None, "CE"),
        ("SU", "NE", "CA", None),
        ("NE", "ER", None, "AE"),
    ],
)
def test_acknowledgement_modes(post, accept, application, when_good, when_bad):
    mode = {15: accept, 16: application}
    assert code(post(message(msh=mode))) == when_good
    assert code(post(message(msh=mode, SCH=None))) == when_bad


@pytest.mark.parametrize(
    ("ending", "encoding", "declared"),
    [
        ("\n", "utf-8-sig", ""),
        ("\r\n", "cp1252", "ASCII"),
        ("\r", "iso-8859-2", "8859/2"),
        ("\r\n", "utf-16", ""),
    ],
)
def test_a_file_as_it_is_saved(tmp_path, ending, encoding, declared):
    name = "Dvořák" if declared == "8859/2" else "Müller"
    one, two = (message(msh={18: declared}, SCH={2: id}, PID={5: name}) for id in ("a1", "a2"))
    batch = "FHS|^~\\&\rBHS|^~\\&\r" + one + "\r" + two + "BTS|2\rFTS|1\r"
    (path := tmp_path / "feed.hl7").write_bytes(batch.replace("\r", ending).encode(encoding))
    assert command("import_messages", path, "--json")["created"] == 2
    assert patient().family_name == name


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.integers(0, 400), st.sampled_from([*"|^~\\&\r\0é9 ", '""', "", "MSH"])),
        min_size=1,
        max_size=8,
    )
)
def test_no_damaged_message_is_an_error(damage):
    text = message(
        PID={7: "19800309", 13: "0111^PRN^CP"}, TQ1={7: "202703111000+0100", 8: "2027031111"}
    )
    for place, junk in damage:
        text = text[: place % len(text)] + junk + text[place % len(text) + 1 :]
    with rolled_back():
        for reception in receive([*split_messages(text.encode())], Sender("pas", "hl7", "test")):
            assert "\rMSA" in (acknowledge(reception) or "\rMSA")
            assert all(record.result for record in reception.records)


@contextmanager
def listening(allowed="127.0.0.0/8"):
    ear, loop = listener.Listener("pas", [ip_network(allowed)]), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    server = asyncio.run_coroutine_threadsafe(ear.start("127.0.0.1", 0), loop).result()
    try:
        yield server.sockets[0].getsockname()
    finally:
        ear.storing.submit(lambda: connection.close()).result()
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()


def answer(sock):
    received = b""
    while not received.endswith(b"\x1c\r") and (more := sock.recv(1)):
        received += more
    return hl7.parse(received.strip(b"\x0b\x1c\r")) if received else None


@pytest.mark.django_db(transaction=True)
class TestMllp:
    def test_a_real_client_is_acknowledged_after_each_message_is_stored(self):
        with listening() as address, MLLPClient(*address) as client:
            for id in ("a1", "a2"):
                ack = client.send_message(message(msh={10: id}, SCH={2: id}))
                assert f"MSA|AA|{id}".encode() in ack
                assert appointment(id).batch.actor == "MLLP from 127.0.0.1"

    def test_frames_may_be_split_joined_padded_or_too_long(self):
        one, two = (b"\x0b" + message(SCH={2: id}).encode() + b"\x1c\r" for id in ("a1", "a2"))
        with listening() as address, socket.create_connection(address, 20) as sock:
            sock.sendall(one + b"\n" + two[:30])
            assert code(answer(sock)) == "AA"
            sock.sendall(two[30:] + b"\x0bnonsense\x1c\r")
            assert [code(answer(sock)), code(answer(sock))] == ["AA", "AR"]
            sock.sendall(b"\x0b" + b"x" * (2**20 + 2))
            assert "over 1 MB" in answer(sock)["MSA.3"]

    def test_a_message_that_could_not_be_stored_is_not_accepted(self, monkeypatch):
        def fail(*args):
            raise OperationalError

        monkeypatch.setattr(listener, "receive", fail)
        with listening() as address, MLLPClient(*address) as client:
            assert b"MSA|AR|M1" in client.send_message(message())

    def test_a_sender_that_is_not_allowed_gets_nothing(self):
        with listening("192.0.2.0/24") as address, socket.create_connection(address, 20) as sock:
            assert answer(sock) is None
        with pytest.raises(CommandError, match="name the senders"):
            command("listen_hl7", "--host", "192.0.2.1")


def test_a_booking_made_while_the_clocks_go_back_is_not_lost(post):
    sent = "20261025013000"
    assert code(post(message(sent=sent))) == "AA"
    assert f"{appointment().booked_on:%Y%m%d}" == sent[:8]
    assert code(post(message("SIU^S15", sent))) == "AA"
    assert appointment().status == "cancelled"


def test_a_test_message_never_reaches_a_real_source_with_the_test_sources_name(post):
    send(visit(), source="pas (test)")
    assert code(post(message("SIU^S15", "20270310060500", msh={11: "T"}))) == "AE"
    assert Appointment.objects.get(source__is_test=False).status == "booked"


def test_too_many_segments_are_refused(post):
    assert "over 2,000 segments" in post(message() + "NTE|1\r" * 2000)["MSA.3"]


@pytest.mark.parametrize(("born", "expected"), [("1980", "AA"), ("UNK", "AA"), ("9/3/1980", "AE")])
def test_a_misspelt_birth_date_is_never_silently_dropped(post, born, expected):
    assert code(post(message(PID={7: born}))) == expected
