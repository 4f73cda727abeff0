from privacy.models.erasures import Erasure
from privacy.models.retention import Governance, Purge, Retention

__all__ = ["Erasure", "Governance", "Purge", "Retention"]
