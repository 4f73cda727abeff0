import pytest

from tests.accounts.logging_in import PASSWORD, logged
from tests.browser import needs_browser, signed_in
from tests.clinic import command, send, staff, team, visit

pytestmark = [needs_browser, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def address(live_server, clock, settings):
    settings.IDLE_MINUTES = 15
    send(visit(family_name="Ashwick"))
    command("nightly")
    caller = staff("carys")
    caller.set_password(PASSWORD)
    caller.save()
    return live_server.url


def test_an_unattended_screen_warns_and_then_clears_itself(address):
    with signed_in(address, "carys", PASSWORD) as page:
        page.get_by_text("Ashwick").wait_for()
        page.clock.install()
        page.reload()
        page.clock.fast_forward("14:10")
        page.get_by_role("button", name="Stay logged in").click()
        page.clock.fast_forward("14:10")
        page.get_by_text("Are you still there?").wait_for()
        page.clock.fast_forward("01:00")
        page.get_by_text("Your session ran out").wait_for()
        assert "next=/admin/interventions/workitem/" in page.url
        page.go_back()
        assert "Ashwick" not in page.content()
    assert logged()[-1] == ("carys", "logged_out", "Session ran out")


def test_logging_out_clears_a_list_that_was_opened_for_printing(address):
    sheet = f"/admin/interventions/workitem/sheet/{team().pk}/print/"
    with signed_in(address, "carys", PASSWORD) as page:
        page.get_by_text("Ashwick").wait_for()
        with page.expect_popup() as opened:
            page.evaluate("address => { open(address) }", sheet)
        opened.value.get_by_text("Ashwick").wait_for()
        opened.value.wait_for_load_state()
        page.locator("#logout-form").evaluate("form => form.requestSubmit()")
        opened.value.get_by_label("Username").wait_for()
        assert "Ashwick" not in opened.value.content()
