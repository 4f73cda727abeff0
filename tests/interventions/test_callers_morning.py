"""Staff stories in a real browser."""

from datetime import timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.utils import timezone
from playwright.sync_api import expect

from interventions.models import FollowUp, Intervention
from scheduling.models import Clinic
from tests.browser import needs_browser, signed_in
from tests.clinic import appointment, night, send, staff, visit

pytestmark = [needs_browser, pytest.mark.usefixtures("transactional_db")]


class Keyboard:
    """Someone with no mouse."""

    def __init__(self, page):
        self.page = page

    def presses(self, *keys):
        self.page.wait_for_function("() => document.activeElement !== document.body")
        for key in keys:
            self.page.keyboard.press(key)

    def sends(self, *keys):
        with self.page.expect_navigation():
            self.presses(*keys)

    def tabs_to(self, control, key="Tab"):
        for _ in range(60):
            if control.evaluate("control => control === document.activeElement"):
                return
            self.page.keyboard.press(key)
        pytest.fail(f"{control} can't be reached by keyboard")

    def follows(self, role, name, key="Tab"):
        self.tabs_to(self.page.get_by_role(role, name=name).first, key)
        self.sends("Enter")

    def takes_next_call(self, name):
        expect(self.page.get_by_role("button", name="Next patient")).to_be_focused()
        self.sends("Enter")
        expect(self.page.get_by_role("heading", name=name, level=2)).to_be_visible()

    def sees(self, text):
        expect(self.page.locator("#content")).to_contain_text(text)

    def meets_no_barrier(self):
        violations = Axe().run(self.page).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []


def test_a_callers_morning_by_keyboard_alone(live_server):
    soon = str(timezone.localdate() + timedelta(days=2))
    booked = {"start": f"{soon} 10:00", "booked_at": "2026-01-05"}
    send(
        visit("a1", "p1", family_name="Ashwick", phone="020 7946 0001", **booked),
        visit("a2", "p1", **booked | {"start": f"{soon} 14:00"}),
        visit("b", "p2", family_name="Brindle", phone="020 7946 0002", **booked),
        visit("c", "p3", family_name="Corvane", phone="0111", other_phone="0222", **booked),
        visit("d", "p4", family_name="Dunmoor", **booked),
    )
    Clinic.objects.update(weekdays="1234567", country="")
    night()
    staff()

    with signed_in(live_server.url, "caller", "pass") as page:
        caller = Keyboard(page)
        caller.sees("0 of 4 done")
        caller.meets_no_barrier()

        caller.takes_next_call("Ashwick")
        expect(page.locator("[data-answer] :checked")).to_have_count(0)
        caller.presses("c", "m", "h", "End")
        caller.meets_no_barrier()
        caller.tabs_to(page.get_by_label("Note"))
        page.keyboard.type("No car now; never on a Wednesday")
        caller.sends("Control+Enter")
        caller.sees("2 follow-ups")

        caller.takes_next_call("Brindle")
        caller.sends("n")
        expect(page.get_by_role("button", name="Next patient")).to_be_focused()
        caller.follows("button", "Undo")
        caller.sends("v")

        caller.takes_next_call("Corvane")
        caller.sends("w")
        caller.takes_next_call("Corvane")
        expect(page.get_by_role("radio", name="0222")).to_be_checked()
        caller.sends("x", "Enter")

        caller.takes_next_call("Dunmoor")
        caller.sends("b", "Enter")
        caller.sees("Nobody to call until")

        caller.follows("link", "Find a patient")
        expect(page.get_by_role("searchbox", name="Find a patient")).to_be_focused()
        page.keyboard.type("+44 (20) 7946-0002")
        caller.sends("Enter")
        caller.meets_no_barrier()
        caller.follows("link", "Brindle")
        caller.sees("Left a voicemail")
        caller.meets_no_barrier()
        caller.tabs_to(page.get_by_role("radio", name="Confirmed"))
        caller.sends("c", "Enter")

        caller.follows("link", "Follow-ups")
        caller.meets_no_barrier()
        caller.follows("button", "Done")
        caller.follows("link", "Worklist")
        caller.sees("3 of 4 done")

    calls = Intervention.objects.standing().values_list("patient__family_name", "result", "phone")
    assert list(calls) == [
        ("Ashwick", "reached", "020 7946 0001"),
        ("Brindle", "voicemail", "020 7946 0002"),
        ("Corvane", "wrong_number", "0111"),
        ("Corvane", "reached", "0222"),
        ("Dunmoor", "call_back", ""),
        ("Brindle", "reached", ""),
    ]
    assert Intervention.objects.first().note == "No car now; never on a Wednesday"
    assert sorted(FollowUp.objects.open().values_list("kind", flat=True)) == ["cancel", "transport"]


def test_the_front_desk_marks_yesterday_and_rebooks_a_miss(live_server):
    day = timezone.localdate() - timedelta(days=2)
    booked = {"start": f"{day} 10:00", "booked_at": "2026-01-05"}
    send(visit(family_name="Ashwick", **booked), visit("a2", "p2", family_name="Brindle", **booked))
    staff("desk", "Front desk")

    with signed_in(live_server.url, "desk", "pass") as page:
        desk = Keyboard(page)
        desk.sees("No visits on this day")
        page.get_by_label("Day", exact=True).fill(str(day))
        page.get_by_role("button", name="Show").click()
        page.get_by_role("group", name="Ashwick").get_by_role("button", name="Late").click()
        desk.sees("1 to mark")
        page.get_by_label("Filter by name").fill("brin")
        expect(page.get_by_role("link", name="Ashwick")).to_be_hidden()
        missed = page.get_by_role("button", name="Missed")
        missed.click()
        expect(missed).to_have_attribute("aria-pressed", "true")
        expect(missed).to_be_focused()
        # The rest of a double click, arriving after the mark has been saved.
        sent = []
        page.on("request", lambda request: sent.append(request.method))
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        desk.meets_no_barrier()
        page.get_by_role("link", name="To rebook").click()
        desk.sees("Brindle")
        assert "POST" not in sent
        desk.meets_no_barrier()

    assert (appointment().status, appointment("a2").status) == ("attended_late", "no_show")
