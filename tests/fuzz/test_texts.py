"""Twilio's callbacks, patients' replies, and the wording that staff write."""

import pytest
from django.forms import modelform_factory
from hypothesis import given
from hypothesis import strategies as st

from interventions.messages.checking import blanks_by_field, samples
from interventions.messages.forms import TemplateForm
from interventions.messages.kinds import KINDS
from interventions.messages.wording import standard_template
from interventions.models import MessageTemplate, OwnAnswer, Reply
from scheduling.ingest import Refused
from tests.carriers import PUBLIC_URL
from tests.fuzz.damage import cases, reworded, texts
from tests.fuzz.promises import accounted_for_or_refused
from tests.reminding import ANN, book, booking, round_at

REPLY = {"MessageSid": "SM1", "From": ANN, "Body": "1", "OptOutType": ""}
REPORT = {"MessageSid": "SM1", "MessageStatus": "undelivered", "ErrorCode": "30005"}
WORDS = st.sampled_from(["STOP", "START", "cancel.", "2", "٢", "①", "failed", "21610"])
REPLIES = f"{PUBLIC_URL}/twilio/replies/"


@pytest.fixture
def reminder(twilio, clock):
    book(booking())
    round_at(clock, "2027-03-10 10:00")
    [text] = twilio.texts
    return text


def damaged(form):
    changes = st.dictionaries(st.sampled_from(list(form)), texts | WORDS, max_size=2)
    return changes.map(lambda changed: form | changed)


def call(twilio, url, form):
    response = twilio.call(url, form)
    if response.status_code == 400:
        raise Refused(response.text)
    assert response.status_code in (200, 204)


@pytest.mark.parametrize("name", ["MessageSid", "From"])
def test_an_id_or_number_that_cannot_be_stored_is_refused(twilio, name):
    for value in ["", "a\0b", "x" * 101]:
        assert twilio.call(REPLIES, REPLY | {name: value}).status_code == 400


@cases(15)
@given(damaged(REPLY))
def test_a_reply_is_kept_once_or_refused(twilio, reminder, form):
    with accounted_for_or_refused():
        call(twilio, REPLIES, form)
        call(twilio, REPLIES, form)
        result = Reply.objects.get().result
        assert OwnAnswer.objects.exists() == (result in ("confirmed", "cancel"))


@cases(15)
@given(damaged(REPORT))
def test_a_damaged_delivery_report(twilio, reminder, form):
    with accounted_for_or_refused():
        call(twilio, reminder["StatusCallback"], form)


@cases(15)
@given(st.sampled_from(list(KINDS)), st.data())
def test_wording_is_refused_or_makes_a_message_with_no_blank_left(diary, kind, data):
    template = standard_template(kind)
    sent = {name: getattr(template, name) for name in ("kind", "language", *blanks_by_field(kind))}
    name = data.draw(st.sampled_from([name for name in sent if sent[name]]))
    others = texts | st.sampled_from(["{", "}", "{link}", "{0.a}", "zh", "es-", "sr-latn-x"])
    sent[name] = data.draw(reworded(sent[name], r"\w+|[{}]", others))
    form = modelform_factory(MessageTemplate, TemplateForm, fields=list(sent))(sent)
    with accounted_for_or_refused():
        if not form.is_valid():
            raise Refused(form.errors.as_text()[:200])
        for sample in samples(form.save()):
            assert not {"{", "}", "\n", "\r"} & set(sample.words.subject)
            assert not {"{", "}"} & set(sample.words.text)
