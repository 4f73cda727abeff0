from typing import Any

from django.core.management.base import CommandParser

from scheduling.console import ShowupCommand
from scheduling.models import ApiKey


class Command(ShowupCommand):
    help = "Lists the API keys, with their access and when each was last used."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        keys = ApiKey.objects.select_related("source", "replacement").prefetch_related("clinics")
        facts = [_facts(key) for key in keys.order_by("source__name", "pk")]
        text = "\n".join(map(_in_words, facts)) or "There are no keys."
        self.report({"keys": facts}, text, options["json"])


def _facts(key: ApiKey) -> dict[str, Any]:
    times = {name: getattr(key, name) for name in ("expires_at", "last_used_at")}
    return {
        "starts_with": key.prefix,
        "name": key.name,
        "source": key.source.name,
        "state": key.state,
        "scopes": key.scopes,
        "clinics": None if key.every_clinic else [clinic.name for clinic in key.clinics.all()],
        **{name: at and at.isoformat(timespec="seconds") for name, at in times.items()},
    }


def _in_words(key: dict[str, Any]) -> str:
    clinics = "every clinic" if key["clinics"] is None else ", ".join(key["clinics"]) or "no clinic"
    return (
        f"{key['starts_with']}  {key['name']}, for {key['source']}: {key['state']}\n"
        f"  {', '.join(key['scopes'])} at {clinics}\n"
        f"  Last used: {key['last_used_at'] or 'never'}. Expires: {key['expires_at'] or 'never'}."
    )
