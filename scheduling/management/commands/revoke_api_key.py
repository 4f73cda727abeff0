from typing import Any

from scheduling.api_keys import revoke_keys
from scheduling.management.keys import KeyCommand
from scheduling.models import ApiKey


class Command(KeyCommand):
    help = "Stops an API key from working, at once and for good."

    def handle(self, *args: Any, **options: Any) -> None:
        key = self.key(options)
        revoke_keys(ApiKey.objects.filter(pk=key.pk), by=self.actor)
        self.stdout.write(f"{key} is revoked.")
