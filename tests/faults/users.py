"""Callers and a partner's feed, over HTTP."""

import json
import re
import uuid
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

from django.conf import settings
from django.test import Client
from django.urls import reverse

from tests.api_client import Partner
from tests.clinic import staff, team
from tests.faults.site import HOST

CSRF = "c" * 32


def fetch(site, path, body=None, **headers):
    """As the HTTPS proxy would pass it on. Returns the response, with its `text`."""
    headers |= {"Host": HOST, "Origin": f"https://{HOST}", "X-Forwarded-Proto": "https"}
    with closing(HTTPConnection("127.0.0.1", site.port, timeout=300)) as server:
        server.request("GET" if body is None else "POST", path, body, headers)
        response = server.getresponse()
        response.text = response.read().decode()
    return response


class Caller:
    """Any answer but the expected one fails the test."""

    def __init__(self, site, name):
        self.site, self.user, self.team = site, staff(name), team()
        client = Client()
        client.force_login(self.user)
        session = f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"
        self.cookies = f"{session}; {settings.CSRF_COOKIE_NAME}={CSRF}"

    def opens(self, page, *args):
        response = fetch(self.site, _url(page, *args), Cookie=self.cookies)
        assert response.status == 200
        return response.text

    def presses(self, page, *args, **form):
        """Returns where it leads."""
        body = urlencode(form | {"csrfmiddlewaretoken": CSRF})
        headers = {"Cookie": self.cookies, "Content-Type": "application/x-www-form-urlencoded"}
        response = fetch(self.site, _url(page, *args), body, **headers)
        assert response.status == 302, response.text
        return response.headers["Location"]

    def takes_next(self):
        card = self.presses("next", self.team.pk, "outreach")
        item = int(re.fullmatch(r".*/workitem/(\d+)/", card)[1])
        self.opens("change", item)
        return item

    def gets_no_answer(self, item):
        self.presses("change", item, key=uuid.uuid4(), result="no_answer")
        return item

    def makes_a_call(self):
        return self.gets_no_answer(self.takes_next())


class Feed:
    def __init__(self, site):
        self.site, self.token = site, Partner().token

    def post(self, records):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return fetch(self.site, "/api/v1/appointments/", json.dumps(records), **headers)

    def sends(self, records):
        response = self.post(records)
        assert response.status == 200, response.text
        assert json.loads(response.text)["rejected"] == 0


def _url(page, *args):
    return reverse(f"admin:interventions_workitem_{page}", args=args)
