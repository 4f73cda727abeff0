"""A partner's system, with a key of its own."""

import json

from django.test import Client

from scheduling.api_keys import issue_key
from scheduling.models import Clinic, Source
from scheduling.models.api_keys import Scope
from tests.clinic import ZONE


class Partner(Client):
    def __init__(self, source="pas", clinics=None, scopes=Scope.values, **limits):
        owner, _ = Source.objects.get_or_create(name=source, defaults={"timezone": ZONE})
        only = clinics and list(Clinic.objects.filter(name__in=clinics))
        self.key, self.token = issue_key(
            owner, "Feed", by="test", clinics=only, scopes=scopes, **limits
        )
        super().__init__(headers={"Authorization": f"Bearer {self.token}"})

    def send(self, resource, body, **query):
        text = body if isinstance(body, str | bytes) else json.dumps(body)
        return self.post(f"/api/v1/{resource}/", text, "application/json", query_params=query)

    def read(self, resource, **query):
        response = self.get(f"/api/v1/{resource}/", query)
        assert response.status_code == 200, response.text
        return response.json()

    def listed(self, resource, field="appointment_id", **query):
        """The field of every row, from page to page. Keeps the time to ask from next."""
        pages = [self.read(resource, **query)]
        while pages[-1]["next"]:
            pages.append(self.get(pages[-1]["next"]).json())
        self.since = pages[-1]["next_updated_since"]
        return [row[field] for page in pages for row in page["results"]]
