import pytest
from axes.models import AccessAttempt
from django.core import mail
from django.test import Client

from tests.accounts.logging_in import (
    LIST,
    LOGIN,
    NEW_PASSWORD,
    PASSWORD,
    choose_password,
    lands_on,
    link_in,
    log_in,
    logged,
)
from tests.clinic import staff

FORGOTTEN, CHANGE = "/admin/forgotten/", "/admin/password_change/"


@pytest.fixture
def usual_limits(settings):
    settings.IDLE_MINUTES, settings.SESSION_COOKIE_AGE = 15, 12 * 3600


def test_five_wrong_passwords_lock_that_account_alone_for_a_quarter_of_an_hour(caller, clock):
    staff("dmitri")
    answers = [
        log_in(password="guess", headers={"User-Agent": f"{n}", "X-Forwarded-For": f"10.0.0.{n}"})
        for n in range(5)
    ]
    assert [browser.answer.status_code for browser in answers] == [200] * 4 + [429]
    assert ("carys", "locked_out", "Too many wrong passwords") in logged()
    assert lands_on(log_in("dmitri", "pass")) == LIST
    clock.advance(minutes=14)
    assert "locked for up to 15 minutes" in log_in().answer.text
    clock.advance(minutes=2)
    assert lands_on(log_in()) == LIST


def test_a_good_login_forgives_earlier_slips(caller):
    for password in ["slip"] * 4 + [PASSWORD] + ["slip"] * 4:
        log_in(password=password)
    assert lands_on(log_in()) == LIST


def test_logins_are_audited_but_not_a_password_typed_as_a_username(caller, caplog):
    log_in(PASSWORD, "x")
    log_in(password="slip")
    log_in().post("/admin/logout/")
    assert logged() == [
        ("Unknown username", "login_failed", "Password not accepted"),
        ("carys", "login_failed", "Password not accepted"),
        ("carys", "logged_in", "Password accepted"),
        ("carys", "logged_out", "Chose to log out"),
    ]
    assert PASSWORD not in caplog.text


def test_an_idle_session_ends_and_the_login_leads_back(caller, clock, usual_limits):
    browser = log_in()
    for _ in range(3):
        clock.advance(minutes=14)
        assert browser.get("/admin/session/still-here/").status_code == 204
    clock.advance(minutes=17)
    page = browser.get(LIST, follow=True)
    assert page.redirect_chain == [(f"{LOGIN}?next={LIST}", 302)]
    assert "Your session ran out" in page.text
    assert logged()[-1] == ("carys", "logged_out", "Session ran out")


def test_a_page_that_polls_keeps_nobody_logged_in(caller, clock, usual_limits):
    browser = log_in()
    for _ in range(2):
        clock.advance(minutes=9)
        browser.get(LIST, headers={"HX-Request": "true"})
    assert lands_on(browser) == LOGIN


def test_even_a_busy_session_ends_after_twelve_hours(caller, clock, usual_limits):
    browser, answers = log_in(), []
    for _ in range(53):
        clock.advance(minutes=14)
        answers.append(browser.get("/admin/session/still-here/").status_code)
    assert answers == [204] * 51 + [401] * 2


@pytest.mark.parametrize("asked", ["https://example.org/", "//example.org", "/\\example.org", "x"])
def test_the_way_back_never_leads_off_the_site(caller, asked):
    answer = log_in().get("/admin/two-factor/code/", {"next": asked})
    assert answer.url == "/admin/"


def test_changing_a_password_takes_the_old_one_and_ends_other_sessions(caller):
    here, elsewhere = log_in(), log_in()
    new = {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    assert "not your password" in here.post(CHANGE, new | {"password": "guess"}).text
    here.post(CHANGE, new | {"password": PASSWORD})
    assert (lands_on(here), lands_on(elsewhere)) == (LIST, LOGIN)
    assert lands_on(log_in(password=NEW_PASSWORD)) == LIST


def test_guesses_at_an_unattended_desk_count_towards_the_lockout(caller):
    browser = log_in()
    assert [browser.post(CHANGE, {"password": "guess"}).status_code for _ in range(5)][-1] == 429


def test_a_slip_while_changing_a_password_does_not_store_the_new_one(caller):
    new = {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    log_in().post(CHANGE, new | {"password": "slip"})
    assert NEW_PASSWORD not in AccessAttempt.objects.get().post_data


def test_a_forgotten_password_is_replaced_by_e_mail(caller, settings):
    settings.EMAIL_IS_SET_UP, settings.PUBLIC_URL = True, "https://showup.example.org"
    pages = [
        Client().post(FORGOTTEN, {"email": email}, follow=True).text
        for email in ("Carys@example.org", "carys@example.org", "nobody@example.org")
    ]
    assert all("a link is on its way" in page for page in pages)
    [message] = mail.outbox
    assert message.to == ["carys@example.org"]
    assert f"https://showup.example.org{link_in(message.body)}" in message.body
    choose_password(link_in(message.body))
    assert lands_on(log_in(password=NEW_PASSWORD)) == LIST


def test_asking_for_someones_link_does_not_shut_them_out(caller, settings):
    settings.EMAIL_IS_SET_UP = True
    Client().post(FORGOTTEN, {"email": caller.email})
    assert lands_on(log_in()) == LIST


def test_without_e_mail_the_page_says_whom_to_ask(caller):
    assert "Ask an administrator" in Client().post(FORGOTTEN, {"email": caller.email}).text
    assert mail.outbox == []


def test_pages_forbid_inline_scripts_frames_and_caching(caller):
    headers = log_in().get(LIST).headers
    assert "script-src 'self' 'unsafe-eval';" in headers["Content-Security-Policy"] + ";"
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert "no-store" in headers["Cache-Control"]
