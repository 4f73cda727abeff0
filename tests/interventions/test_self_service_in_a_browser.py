"""A patient's pages on a small phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from scheduling.models import Clinic
from tests.browser import CHROMIUM, QUIET, needs_browser
from tests.clinic import rules, send
from tests.waiting import Phone, booking, cancel, offered, to_do, waits

pytestmark = [needs_browser, pytest.mark.usefixtures("transactional_db")]
SMALL = {"width": 360, "height": 740}


def test_a_patient_answers_with_no_script_and_every_page_is_accessible(live_server, clock):
    clock.move_to("2027-03-10 10:00")
    send(booking(given_name="Ada"), booking("a2", "p2", "2027-03-16 10:00"))
    rules(is_sensitive=False)
    Clinic.objects.update(phone="020 7946 0000")
    waits("w1")
    cancel("a2")
    offered()
    reminder, offer = Phone.about().home, Phone.offered_to("w1").home

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(base_url=live_server.url, viewport=SMALL, java_script_enabled=False)
        # Axe is a script, so it looks at the same address in a second tab.
        inspector = browser.new_page(viewport=SMALL)
        schemes = iter(["light", "dark"] * 5)

        def sees(text):
            expect(page.get_by_text(text).first).to_be_visible()
            inspector.emulate_media(color_scheme=next(schemes))
            inspector.goto(page.url)
            assert Axe().run(inspector).response["violations"] == []
            assert inspector.evaluate("document.documentElement.scrollWidth") <= SMALL["width"]
            for control in page.locator("button:visible, .button").all():
                assert control.bounding_box()["height"] >= 44

        def taps(name):
            page.get_by_text(name, exact=True).click()

        page.goto(reminder)
        sees("Monday 15 March")
        taps("Ask for help to come")
        sees("What would you like help with?")
        page.get_by_label("Getting there").check()
        taps("Send to the clinic")
        taps("Yes, I will come")
        sees("We will expect you")
        with page.expect_download() as download:
            taps("Add to my calendar")
        assert download.value.suggested_filename == "appointment.ics"
        taps("Cancel this appointment")
        sees("No new appointment will be made")
        taps("Ask for another time")
        page.get_by_label("Which days and times suit you?").fill("Fridays")
        taps("Send to the clinic")
        sees("You have asked for another time")

        page.goto(offer)
        sees("A time has come free")
        taps("Yes, I want this time")
        expect(page.get_by_text("You were first to say yes")).to_be_visible()
    assert to_do() == [("book", "w1"), ("move", "p1"), ("transport", "p1")]
