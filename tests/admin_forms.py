"""Fills in the admin's forms from the page itself, as a browser would."""

from bs4 import BeautifulSoup
from django.urls import reverse


def page_of(row, name="change"):
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_{name}", args=[row.pk])


def values_on(client, url):
    form = BeautifulSoup(client.get(url).text, "html.parser").select_one(
        "#content form[method=post]"
    )
    values = {}
    for box in form.select("input[name], textarea[name], select[name]"):
        if box.get("type") in ("checkbox", "radio"):
            given = [box.get("value", "on")] if box.has_attr("checked") else []
        elif box.name == "select":
            given = [option["value"] for option in box.select("[selected]")]
        elif box.name == "textarea":
            given = [box.text.removeprefix("\n").replace("\n", "\r\n")]
        else:
            given = [box.get("value", "")]
        values.setdefault(box["name"], []).extend(given)
    return values


def submit(client, url, **changes):
    return client.post(url, values_on(client, url) | changes)


def save(client, row, **changes):
    response = submit(client, page_of(row), **changes)
    assert response.status_code == 302, response.context["errors"]
    row.refresh_from_db()
    return row


def refusal(client, row, **changes):
    return str(submit(client, page_of(row), **changes).context["errors"])
