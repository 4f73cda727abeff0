"""Every table, and what each field of a patient's tables holds. A test keeps it complete."""

from privacy.inventory.classes import Class, Holding, Table
from privacy.inventory.other_tables import OTHER_TABLES
from privacy.inventory.patient_tables import PATIENT_TABLES

__all__ = ["OTHER_TABLES", "PATIENT_TABLES", "Class", "Holding", "Table"]
