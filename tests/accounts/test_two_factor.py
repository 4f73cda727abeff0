import pytest

from tests.accounts.logging_in import (
    CODE,
    LIST,
    LOGIN,
    PASSWORD,
    SET_UP,
    code_from,
    lands_on,
    log_in,
    logged,
    set_up_two_factor,
)

SETTINGS = "/admin/two-factor/"


@pytest.fixture
def phone(caller, clock):
    key_and_codes = set_up_two_factor(log_in())
    clock.advance(minutes=1)
    return key_and_codes


def entering(code):
    browser = log_in()
    browser.answer = browser.post(CODE, {"code": code})
    return browser


def test_where_it_is_required_nothing_opens_until_it_is_set_up(caller, settings):
    settings.REQUIRE_TWO_FACTOR = True
    browser = log_in()
    assert lands_on(browser) == SET_UP
    assert "code is wrong" in browser.post(SET_UP, {"code": "no"}).text
    assert lands_on(browser) == SET_UP
    browser = log_in()
    set_up_two_factor(browser)
    assert lands_on(browser) == LIST
    browser.post(SETTINGS, {"password": PASSWORD})
    assert "Two-factor is on" in browser.get(SETTINGS).text


def test_a_password_alone_opens_nothing_and_cannot_replace_the_phone(phone):
    browser = log_in()
    for url in (LIST, SET_UP, SETTINGS, "/admin/password_change/"):
        assert lands_on(browser, url) == CODE
    browser.post("/admin/logout/")
    assert lands_on(browser) == LOGIN


def test_a_code_leads_to_the_page_asked_for_in_a_fresh_session_and_works_once(phone):
    browser, code = log_in(), code_from(phone[0])
    before = browser.session.session_key
    answer = browser.post(browser.get(LIST).url, {"code": f"{code[:3]} {code[3:]}"})
    assert answer.url == lands_on(browser) == LIST
    assert browser.session.session_key != before
    assert lands_on(entering(code)) == CODE
    assert logged()[-1] == ("carys", "login_failed", "Two-factor code not accepted")


def test_wrong_codes_bring_a_growing_wait_that_a_new_login_does_not_clear(phone, clock):
    for wrong in range(8):
        clock.advance(seconds=2**wrong)
        assert "code is wrong" in entering("00000x").answer.text
    assert "Too many wrong codes" in entering(code_from(phone[0])).answer.text
    clock.advance(seconds=129)
    assert lands_on(entering(code_from(phone[0]))) == LIST


def test_a_recovery_code_works_once(phone):
    code = phone[1][0]
    assert "Recovery codes left: 7" in entering(code.upper()).get(LIST).text
    assert lands_on(entering(code)) == CODE


def test_a_new_phone_takes_the_password_and_replaces_the_old_one_and_its_codes(phone, clock):
    browser = entering(code_from(phone[0]))
    key = browser.get(SET_UP).context["key"]
    assert (
        "not your password" in browser.post(SET_UP, {"code": code_from(key), "password": "x"}).text
    )
    clock.advance(minutes=1)
    assert set_up_two_factor(browser, password=PASSWORD)[0] == key
    for code, page in [(phone[0], CODE), (key, LIST)]:
        clock.advance(minutes=1)
        assert lands_on(entering(code_from(code))) == page
    assert lands_on(entering(phone[1][0])) == CODE


def test_a_key_that_was_shown_in_one_session_is_not_offered_in_another(caller):
    first, second = log_in(), log_in()
    key = first.get(SET_UP).context["key"]
    assert first.get(SET_UP).context["key"] == key != second.get(SET_UP).context["key"]


def test_where_it_is_optional_the_password_turns_it_off(phone):
    browser = entering(code_from(phone[0]))
    browser.post(SETTINGS, {"password": "guess"})
    assert lands_on(log_in()) == CODE
    elsewhere = log_in()
    browser.post(SETTINGS, {"password": PASSWORD})
    assert lands_on(browser) == lands_on(log_in()) == LIST
    assert lands_on(elsewhere) == LOGIN
