"""What staff, patients and operators open."""

import os
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.text import capfirst

from benchmarks.speed.timing import CheckedClient, Figures, Work, in_ms, p95, peak_memory
from interventions.models import WorkItem
from interventions.self_service.links import link_for
from interventions.worklists import entry_for
from risk.models import RiskModel


def measure() -> Figures:
    client, item = CheckedClient(), WorkItem.objects.unfinished().earliest("pk")
    client.force_login(User.objects.create_superuser("administrator"))

    def get(url: str, **options: Any) -> Work:
        return partial(client.get, url, follow=True, **options)

    def page(name: str, *args: object) -> Work:
        return get(reverse(f"admin:{name}", args=args))

    def search(text: str) -> None:
        client.post(reverse("admin:interventions_patientsearch_changelist"), {"q": text})
        client.get(reverse("admin:interventions_patientsearch_changelist") + "?results")

    any_page: Any = client.get(reverse("admin:password_change"))
    listed = (page for app in any_page.context_data["available_apps"] for page in app["models"])
    token = {"Authorization": f"Bearer {os.environ['METRICS_TOKEN']}"}
    probes: dict[str, Work] = {
        **{capfirst(str(each["name"])): get(each["admin_url"]) for each in listed},
        "Call card": page("interventions_workitem_change", item.pk),
        "Search by name": partial(search, item.patient.family_name),
        "Search by phone": partial(search, item.patient.phone),
        "A model's evidence": page("risk_riskmodel_change", RiskModel.objects.get().pk),
        "Pilot planner": page("interventions_pilot_planner"),
        "A patient's own page": get(link_for(item.patient, [entry_for(item).lead.appointment])),
        "/readyz": get("/readyz"),
        "/metrics": get("/metrics", headers=token),
    }
    for title, probe in probes.items():
        yield f"Page: {title}", in_ms(p95(probe))
    yield "Peak memory, serving those pages", peak_memory()
