"""Adding a table, or a field to a patient's table, fails here until it has been classified."""

import pytest
from django.apps import apps

from privacy.governance.holdings import periods_in_words
from privacy.inventory import OTHER_TABLES, PATIENT_TABLES, Class
from privacy.inventory.other_tables import MAY_QUOTE
from privacy.models import Retention
from privacy.removal import _goes_too
from risk.features import FEATURES
from scheduling.links import keys_to
from scheduling.models import Patient

MODELS = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


def test_every_table_is_classified_once():
    classified = [*(table.label for table in PATIENT_TABLES), *OTHER_TABLES]
    assert set(classified) == {model._meta.label for model in MODELS}, "See privacy/inventory/."
    assert len(classified) == len(MODELS)


@pytest.mark.parametrize("table", PATIENT_TABLES, ids=lambda table: table.label)
def test_every_field_about_a_patient_is_classified(table):
    fields = table.model._meta.concrete_fields
    assert set(table.fields) == {f.name for f in fields if not (f.is_relation or f.primary_key)}
    assert table.kept in periods_in_words(Retention())


def test_no_other_table_links_to_a_patients():
    linking = {key.model._meta.label for table in PATIENT_TABLES for key in keys_to(table.model)}
    assert linking & set(OTHER_TABLES) == set()


def test_erasure_knows_every_table_that_no_link_leads_to():
    reached, waiting = set(), [Patient]
    while waiting:
        reached.add(model := waiting.pop())
        waiting += {key.model for key in keys_to(model) if _goes_too(key)} - reached
    unlinked = {table.model.__name__ for table in PATIENT_TABLES if table.model not in reached}
    # Each has its own step in privacy/requests/, and a marker in test_erasure.py.
    cleared = {"Silence", "Rejection", "ReceivedMessage", "Footprint", "Upload", "UploadPiece"}
    cleared |= {"FolderFile", "Session", "Participant"}
    assert unlinked == cleared | {"AuditEntry", "AuditedPatient", "Tombstone"}


def test_fields_that_may_quote_a_patient_exist():
    for label, names in MAY_QUOTE.items():
        assert set(names) <= {field.name for field in apps.get_model(label)._meta.fields}


def test_no_model_input_is_identifying_or_for_the_audit_only():
    (patients,) = (table for table in PATIENT_TABLES if table.model is Patient)
    barred = {*patients.named(Class.IDENTIFYING), *patients.named(Class.AUDIT_ONLY)}
    assert {name for name, feature in FEATURES.items() if feature.is_input} & barred == set()
