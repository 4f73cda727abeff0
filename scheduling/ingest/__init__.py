from scheduling.ingest.delivery import Delivery, Reading, Receipt, Refused
from scheduling.ingest.pipeline import ingest, wait_for_open_chunks

__all__ = ["Delivery", "Reading", "Receipt", "Refused", "ingest", "wait_for_open_chunks"]
