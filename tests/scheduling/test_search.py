import pytest
from hypothesis import given
from hypothesis import strategies as st

from scheduling.models import Patient
from scheduling.search import find_patients
from tests.clinic import rolled_back, send, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def found(query):
    return sorted(find_patients(query, Patient.objects.all()).values_list("external_id", flat=True))


@pytest.fixture
def people(clock):
    send(
        visit(
            given_name="Zoë",
            family_name="O'Hara-Løkke",
            birth_date="1980-03-04",
            record_number="MRN-0042",
            phone="+44 (0)20 7946 0123 ext. 12",
            other_phone="07700900111/07700 900222",
        ),
        visit("a2", "p2", given_name="Zoe", family_name="van der Berg", record_number="000777"),
        visit("a3", "p3", family_name="Berger", carer_phone="020 7946 0123 (mum)"),
        visit("a4", "p4", family_name="王", phone="0113 496 0123", other_phone="030/123456"),
    )


def test_each_way_of_typing_finds_the_right_people(people):
    expected = {
        "02079460123": ["p1", "p3"],
        "+442079460123": ["p1", "p3"],
        "0044 20-7946-0123": ["p1", "p3"],
        "(020) 7946.0123": ["p1", "p3"],
        "tel: 020\u20117946\u20110123": ["p1", "p3"],
        "460123": ["p1", "p3"],
        "020 8846 0123": [],
        "+44 7700 900111": ["p1"],
        "07700900222": ["p1"],
        "+49 30 123456": ["p4"],
        "mrn 0042": ["p1"],
        "777": ["p2"],
        " p3 ": ["p3"],
        "zoe": ["p1", "p2"],
        "ZOË ohara": ["p1"],
        "Lokke, Z": ["p1"],
        "o\u2019hara-løkke": ["p1"],
        "berg": ["p2", "p3"],
        "vanderberg": ["p2"],
        "王": ["p4"],
        "zoe 4/3/1980": ["p1"],
        "zoe 03.04.80": ["p1"],
        "zoe 1980-03-04": ["p1"],
        "zoe 5/3/1980": [],
        "z": [],
        "%": [],
        "z_e": [],
        "": [],
    }
    assert {query: found(query) for query in expected} == expected


def test_a_new_name_or_number_replaces_the_old(people):
    send({"appointment_id": "a3", "family_name": "Quill", "carer_phone": "020 7946 0999"})
    assert (found("berger"), found("020 7946 0123")) == ([], ["p1"])
    assert found("quill") == found("02079460999") == ["p3"]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30))
def test_nothing_typed_is_an_error(query):
    assert found(query) == []


@pytest.mark.slow
@given(st.lists(st.sampled_from(["", " ", "-", ".", ") "]), min_size=10, max_size=10))
def test_a_number_is_found_however_it_was_punctuated(gaps):
    with rolled_back():
        send(visit(phone="0" + "".join(map("".join, zip(gaps, "2079460123", strict=True)))))
        assert found("+44 20 7946 0123") == ["p1"]
