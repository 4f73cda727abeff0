import pytest
from hypothesis import given
from hypothesis import strategies as st

from interventions.messages.checking import faults_in
from interventions.messages.kinds import KINDS
from interventions.messages.segments import measure
from interventions.messages.wording import compose, standard_template
from interventions.models import MessageTemplate
from scheduling.models import Clinic
from tests.clinic import rules
from tests.reminding import ANN, book, booking, round_at

TEN = "2027-03-10 10:00"


@pytest.mark.parametrize(
    ("text", "encoding", "segments"),
    [
        ("é" * 160, "GSM-7", 1),
        ("a" * 161, "GSM-7", 2),
        ("a" * 306, "GSM-7", 2),
        ("a" * 307, "GSM-7", 3),
        ("a" * 159 + "€", "GSM-7", 2),
        ("a" * 152 + "€" + "a" * 152, "GSM-7", 3),
        ("á" * 70, "UCS-2", 1),
        ("a" * 70 + "“", "UCS-2", 2),
        ("a" * 69 + "🙂", "UCS-2", 2),
        ("a" * 66 + "🙂" + "a" * 66, "UCS-2", 3),
    ],
)
def test_segments(text, encoding, segments):
    assert (measure(text).encoding, measure(text).segments) == (encoding, segments)


@pytest.mark.parametrize("kind", KINDS)
def test_the_standard_wording_passes_its_own_checks_and_needs_no_ucs2(kind):
    template = standard_template(kind)
    assert list(faults_in(kind, vars(template))) == []
    assert measure(template.text + template.neutral_text + template.reply_line).encoding == "GSM-7"


@given(st.lists(st.sampled_from(["{link}", "{clinic}", "\r\n", "Bcc:", "\\1", "\u202e", "é"])))
def test_a_patients_name_stays_one_line_of_text(parts):
    template = MessageTemplate(kind="reminder", neutral_text="{given_name}", subject="{given_name}")
    blanks = {"given_name": "".join(parts), "link": "SECRET", "clinic": "SECRET"}
    words = compose(template, blanks, "email", is_neutral=True)
    assert words.text == words.subject
    assert words.text.isprintable()
    assert "SECRET" not in words.text


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("Spanish", "es sáb 13 de marzo, 14:30"),
        ("ESPAÑOL", "es sáb 13 de marzo, 14:30"),
        ("es_MX", "es sáb 13 de marzo, 14:30"),
        ("spa", "es sáb 13 de marzo, 14:30"),
        ("Somali", "somali Sat 13 March, 14:30"),
        ("Polish", "en Sat 13 March, 14:30"),
        ("", "en Sat 13 March, 14:30"),
    ],
)
def test_the_patients_language_chooses_the_wording_and_its_dates(twilio, clock, language, expected):
    for code, others in ("es", "SPA, castellano"), ("somali", ""), ("en", ""):
        MessageTemplate.objects.create(
            kind="reminder", language=code, also_called=others, neutral_text=code + " {when}"
        )
    book(booking(start="2027-03-13 14:30", language=language))
    round_at(clock, TEN)
    assert twilio.texts[0]["Body"].lower() == expected.lower()


def test_a_clinics_country_and_cost_shape_the_text(twilio, clock):
    book(booking(start="2027-03-13 14:30", given_name="", phone=ANN))
    Clinic.objects.update(country="US")
    rules(missed_visit_cost="$200", is_sensitive=False)
    round_at(clock, TEN)
    first, cost, _ = twilio.texts[0]["Body"].splitlines()
    assert first.startswith(
        "Hello, a reminder that you are booked at North on Sat March 13, 2:30 p"
    )
    assert ".. " not in first
    assert cost == "A missed appointment costs the service about $200."
