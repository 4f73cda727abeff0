from scheduling.ingest.delivery import Delivery, Reading, Receipt, Refused
from scheduling.ingest.pipeline import ingest

__all__ = ["Delivery", "Reading", "Receipt", "Refused", "ingest"]
