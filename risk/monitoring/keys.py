from datetime import datetime, timedelta

from risk.monitoring.findings import Finding
from scheduling.models import ApiKey

NOTICE = timedelta(days=30)


def check_keys(now: datetime) -> list[Finding]:
    """A feed stops on the day that its key expires, so that must not come as a surprise."""
    in_use = ApiKey.objects.live().filter(last_used_at__gt=now - NOTICE)
    # One that has been rotated matters only while the partner has yet to use the new key.
    ending = in_use.filter(expires_at__lt=now + NOTICE, replacement__last_used_at=None)
    names = [f"{key} on {key.expires_at:%Y-%m-%d}" for key in ending.order_by("expires_at")]
    message = f"In use and about to expire: {', '.join(names)}. Give each partner a new key."
    return [Finding("API keys", message, is_fine=False)] if names else []
