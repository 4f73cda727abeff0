import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse

from interventions.messages.sending import send_messages
from interventions.models import Channel, Message, MessageTemplate, ReminderRules, Reply
from interventions.roles import ADMINISTRATOR, SUPERVISOR
from scheduling.models import AuditEntry, Source
from tests.admin_forms import page_of, refusal, save, submit, values_on
from tests.browser import needs_browser, signed_in
from tests.carriers import ACCOUNT, OUR_NUMBER, TOKEN, channel
from tests.clinic import patient, rules, staff
from tests.reminding import ANN, BOB, book, booking, round_at

ADD = reverse("admin:interventions_messagetemplate_add")


@pytest.fixture
def admin(client):
    client.force_login(staff("admin", ADMINISTRATOR))
    return client


class TestChannels:
    def test_they_start_off_and_say_what_going_live_needs(self, admin, settings):
        settings.PUBLIC_URL = "http://127.0.0.1:8000"
        admin.get(reverse("admin:interventions_channel_changelist"))
        sms, email = Channel.objects.filter(mode="off", needs_consent=True)
        said = refusal(admin, sms, mode="live")
        assert all(word in said for word in ("TWILIO_AUTH_TOKEN", "PUBLIC_URL", "needs this"))
        assert "EMAIL_URL" in refusal(admin, email, mode="live")
        assert "short code" in refusal(admin, sms, sender="MyClinic")
        assert save(admin, sms, mode="preview").mode == "preview"

    def test_going_live_sends_what_was_previewed_and_shows_no_secret(self, admin, twilio, clock):
        sms = channel(mode="preview", account="", sender="")
        book(booking())
        round_at(clock, "2027-03-10 10:00")
        assert "AC and 32" in refusal(admin, sms, account=TOKEN)
        save(admin, sms, mode="live", account=ACCOUNT, sender="+44 7700 900000")
        send_messages()
        assert [(text["From"], text["To"]) for text in twilio.texts] == [(OUR_NUMBER, ANN)]
        log = str(list(AuditEntry.objects.values()))
        assert ACCOUNT in log
        assert TOKEN not in log + admin.get(page_of(sms)).text

    def test_a_test_goes_at_once_and_says_how_it_went(self, admin, twilio, smtp):
        def said(medium, address):
            url = page_of(channel(medium, mode="off"), "test")
            return admin.post(url, {"address": address}, follow=True).text

        twilio.refusals = [(400, 21606)]
        assert "The test failed. Twilio error 21606." in said("sms", BOB)
        assert "with its + and country" in said("sms", "07700 900222")
        assert "accepted" in said("sms", BOB)
        assert "accepted" in said("email", "me@example.org")
        assert (twilio.numbers(), smtp.mails[0]["To"]) == ([BOB], "me@example.org")


class TestWording:
    @pytest.mark.parametrize(
        ("change", "said"),
        [
            ({"text": "See {doctor}"}, "{doctor} can&#x27;t be used here"),
            ({"text": "See you {when"}, "bracket"),
            ({"neutral_text": "At {clinic}"}, "{clinic} can&#x27;t be used here"),
            ({"subject": "North: your visit"}, "Leave out “North”"),
            ({"reply_line": "Reply CANCEL to cancel"}, "Ask for 1 or 2"),
            ({"unsubscribe_line": "Thank you"}, "must have {unsubscribe}"),
        ],
    )
    def test_a_fault_is_shown_in_the_preview_and_refused(self, admin, change, said):
        book(booking())
        preview = reverse("admin:interventions_messagetemplate_preview")
        assert said in admin.post(preview, values_on(admin, ADD) | change).text
        assert said in submit(admin, ADD, **change).text
        assert not MessageTemplate.objects.exists()

    def test_a_language_has_one_wording_however_it_is_named(self, admin):
        submit(admin, f"{ADD}?kind=extra_reminder", language="Spanish", text="Hola\r\n{link}")
        again = submit(admin, f"{ADD}?kind=extra_reminder", language="ES")
        assert "already has wording" in again.text
        assert list(MessageTemplate.objects.values_list("kind", "language", "text")) == [
            ("extra_reminder", "es", "Hola\n{link}")
        ]


def test_a_supervisor_sets_a_schedule_that_makes_sense(client):
    book(booking())
    schedule = ReminderRules.objects.get(pk=rules().pk)
    client.force_login(staff("supervisor", SUPERVISOR))
    assert "nearer to the visit" in refusal(client, schedule, extra_remind_days=3)
    assert "end when they begin" in refusal(client, schedule, quiet_until="20:00")
    assert save(client, schedule, remind_days=1, extra_remind_days="").extra_remind_days is None


def test_staff_see_the_words_and_replies_but_never_the_link(admin, twilio, reminded):
    twilio.reply(ANN, "<b>Can I bring my son?</b>")
    secret = reminded["Body"].split("/v/")[1][:16]
    message, card = Message.objects.get(), "admin:interventions_patientsearch_change"
    for url in page_of(message), reverse(card, args=[patient().pk]):
        page = admin.get(url).text
        assert "Confirm or change: [link]" in page
        assert "&lt;b&gt;Can I bring my son?" in page
        assert secret not in page
        assert str(message.token) not in page
    assert AuditEntry.objects.filter(action="viewed", what="Message").exists()
    assert admin.post(page_of(message)).status_code == 404
    Source.objects.update(is_simulated=True)
    assert admin.post(page_of(message))["Location"].startswith("/v/")


def test_an_administrator_reads_a_strangers_text(admin, twilio):
    twilio.reply(BOB, "Who is this?")
    url = reverse("admin:interventions_reply_changelist")
    assert "Who is this?" in admin.get(url, {"unread": "yes"}).text
    admin.post(url, {"action": "mark_read", "_selected_action": Reply.objects.get().pk})
    assert "Who is this?" not in admin.get(url, {"unread": "yes"}).text


@needs_browser
@pytest.mark.django_db(transaction=True)
def test_the_preview_follows_the_typing(live_server):
    staff("admin", ADMINISTRATOR)
    with signed_in(live_server.url, "admin", "pass") as page:
        page.goto(ADD)
        page.locator("#id_text").fill("Olá {given_name}")
        page.get_by_text("UCS-2, because of á").wait_for()
        assert page.locator("#samples .su-bubble").first.inner_text().startswith("Olá Alex")
        found = Axe().run(page, context="#content")
        assert not found.violations_count, found.generate_report()
