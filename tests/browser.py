import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def signed_in(address, username, password):
    """A page in a real browser. A script error or a failed request fails the test."""
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(base_url=address)
        page.on("pageerror", faults.append)
        page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
        page.goto("/")
        page.get_by_label("Username").fill(username)
        page.locator("[name=password]").fill(password)
        page.get_by_role("button", name="Log in").click()
        yield page
    assert faults == []


class Administrator:
    def __init__(self, page):
        self.page = page

    def opens(self, name):
        self.page.locator("#content").get_by_role("link", name=name).first.click()

    def presses(self, name):
        self.page.get_by_role("button", name=name, exact=True).dblclick()

    def sees(self, text):
        expect(self.page.locator("#main")).to_contain_text(text, timeout=120_000)

    def meets_no_barrier(self):
        self.page.wait_for_load_state()
        violations = Axe().run(self.page, context="#content").response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
