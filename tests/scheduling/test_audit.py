import csv
import io
from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.db import IntegrityError, connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from interventions.roles import ADMINISTRATOR, ANALYST, SUPERVISOR
from risk.models import Alert
from scheduling import audit, contact
from scheduling.admin import audit as audit_page
from scheduling.audit import Action
from scheduling.merges import merge_patients
from scheduling.models import (
    ApiKey,
    Appointment,
    AuditEntry,
    Clinic,
    ClinicCode,
    Patient,
    Rejection,
    Source,
)
from scheduling.models.audit import AuditedPatient
from tests.clinic import appointment, command, night, patient, rules, send, staff, visit

pytestmark = pytest.mark.django_db
LOG = "/admin/scheduling/auditentry/"


@pytest.fixture(autouse=True)
def two_clinics(clock):
    send(
        visit("a1", "p1", family_name="Ashwick", record_number="R-1", ethnicity="Unshown"),
        visit("a2", "p2", family_name="Brindle", clinic="South"),
    )


def browsing_as(name, role, *permissions):
    user, client = staff(name, role), Client()
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    client.force_login(user)
    return client


@pytest.fixture
def admin():
    return browsing_as("admin", ADMINISTRATOR)


@pytest.fixture
def supervisor():
    return browsing_as("supervisor", SUPERVISOR)


def latest():
    entry = AuditEntry.objects.latest("pk")
    return entry.actor, entry.action, sorted(entry.patients.values_list("external_id", flat=True))


def shown(response):
    return [entry.what for entry, _changes in response.context["rows"]]


def saw(what, *patients, by="ann", action=Action.VIEWED):
    return audit.record(action, what, by=by, patients=[patient(id).pk for id in patients])


def as_posted(response):
    """What a browser would send from this change form, untouched."""
    forms = [response.context["adminform"].form]
    for inline in response.context["inline_admin_formsets"]:
        forms += [inline.formset.management_form, *inline.formset.forms]
    values = {field.html_name: field.value() for form in forms for field in form}
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


def save(client, url, **edits):
    response = client.post(url, as_posted(client.get(url)) | edits)
    assert response.status_code == 302, response.context["errors"]
    return AuditEntry.objects.latest("pk")


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE scheduling_auditentry SET actor = 'someone else'",
        "UPDATE scheduling_auditedpatient SET patient_id = 0",
        "DELETE FROM scheduling_auditentry",
        "DELETE FROM scheduling_auditedpatient",
    ],
)
def test_the_database_refuses_to_change_the_log(statement):
    saw("Card", "p1")
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        connection.cursor().execute(statement)
    assert latest() == ("ann", "viewed", ["p1"])


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
def test_nor_can_it_be_truncated():
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        connection.cursor().execute("TRUNCATE scheduling_auditedpatient")


@pytest.mark.django_db(transaction=True)
def test_flushing_the_whole_database_leaves_the_log_protected():
    saw("Card", "p1")
    command("flush", "--no-input")
    assert not AuditEntry.objects.exists()
    saw("Card")
    with pytest.raises(IntegrityError):
        AuditEntry.objects.all().delete()


def test_a_purge_takes_only_old_entries_and_leaves_word_of_itself(clock):
    saw("Old", "p1")
    clock.advance(days=400)
    saw("Recent", "p2")
    assert audit.purge(timezone.now() - timedelta(365), by="retention") == 1
    assert audit.purge(timezone.now() - timedelta(365), by="retention") == 0
    kept = AuditEntry.objects.order_by("pk")
    assert [(e.actor, e.action) for e in kept] == [("ann", "viewed"), ("retention", "deleted")]
    assert AuditedPatient.objects.get().patient == patient("p2")
    for entry in kept:
        with pytest.raises(IntegrityError), transaction.atomic():
            entry.delete()
    with pytest.raises(IntegrityError), transaction.atomic():
        AuditEntry.objects.create(purged_up_to=10**9)


def test_a_patient_can_be_erased_without_touching_the_log(admin):
    gone = Patient.objects.create(source=Source.objects.get(), external_id="x", family_name="Gone")
    admin.get(f"/admin/scheduling/patient/{gone.pk}/change/")
    entry = AuditEntry.objects.get(action="viewed")
    gone.delete()
    page = admin.get(f"{LOG}{entry.pk}/").text
    assert "1 patient has since been erased" in page
    assert "Gone" not in page


def test_a_change_is_kept_with_old_and_new_values_and_shown_in_the_history(admin):
    url = f"/admin/scheduling/clinic/{appointment().clinic_id}/"
    closure = {"closures-0-first_day": "2027-12-24", "closures-0-last_day": "2027-12-27"}
    entry = save(
        admin,
        url + "change/",
        notice_hours=48,
        weekdays=["1", "2"],
        phone="<b>1</b>",
        **{"closures-TOTAL_FORMS": 1, **closure},
    )
    assert (entry.actor, entry.what) == ("admin", "Clinic: North")
    assert entry.changes == {
        "notice_hours": ["24", "48"],
        "weekdays": ["Monday, Tuesday, Wednesday, Thursday, Friday", "Monday, Tuesday"],
        "phone": ["", "<b>1</b>"],
        "scheduling.closure:0": ["", "First day: 2027-12-24; Last day: 2027-12-27"],
    }
    assert save(admin, url + "change/") == entry
    removed = save(admin, url + "change/", **{"closures-0-DELETE": "on"})
    assert removed.changes == {"scheduling.closure:0": entry.changes["scheduling.closure:0"][::-1]}

    history = admin.get(url + "history/").text
    assert all(text in history for text in ("Notice period", "<del>24</del>", "&lt;b&gt;"))
    assert not LogEntry.objects.exists()


def test_links_to_other_records_are_kept_by_name(admin):
    send(visit("a3", visit_type="Home"))
    url = f"/admin/interventions/clinicrules/{rules().pk}/change/"
    home = appointment("a3").visit_type_id
    entry = save(admin, url, excluded_visit_types=[home])
    assert entry.changes == {"excluded_visit_types": ["", "Home"]}
    assert save(admin, url, excluded_visit_types=[]).changes == {
        "excluded_visit_types": ["Home", ""]
    }


def test_history_keeps_to_the_readers_clinics_and_role(admin, supervisor):
    north, south = (f"/admin/scheduling/clinic/{clinic.pk}/" for clinic in Clinic.objects.all())
    save(admin, north + "change/", notice_hours=48, **{"codes-0-code": "NTH-7"})
    assert "NTH-7" in admin.get(north + "history/").text
    history = supervisor.get(north + "history/").text
    assert "<ins>48</ins>" in history
    assert "NTH-7" not in history
    assert supervisor.get(south + "history/").status_code == 404
    assert supervisor.get(f"/admin/scheduling/patient/{patient().pk}/history/").status_code == 403


def test_views_of_patient_data_are_logged_with_the_patients_shown(admin, supervisor):
    night()
    merge = merge_patients(patient("p1"), patient("p2"), by="test")
    send(visit("a9", "p2", status="Mislaid"))
    for path, patients in {
        "scheduling/patient/": ["p1", "p2"],
        "scheduling/patient/?q=Brin": ["p2"],
        "scheduling/patient/?_popup=1": ["p1", "p2"],
        f"scheduling/patient/{patient().pk}/change/": ["p1"],
        "scheduling/appointment/": ["p1", "p2"],
        f"scheduling/appointment/{appointment().pk}/change/": ["p1"],
        "scheduling/rejection/": ["p2"],
        f"scheduling/rejection/{Rejection.objects.get().pk}/change/": ["p2"],
        "scheduling/patientmerge/": ["p1", "p2"],
        f"scheduling/patientmerge/{merge.pk}/change/": ["p1", "p2"],
        "interventions/decision/": ["p1"],
    }.items():
        saw("Something else")
        admin.get(f"/admin/{path}")
        assert latest() == ("admin", "viewed", patients), path
    supervisor.get("/admin/scheduling/patient/")
    assert latest() == ("supervisor", "viewed", ["p1"])
    assert "Ashwick" not in str(list(AuditEntry.objects.values()))


def test_a_rejected_row_about_a_stranger_is_still_logged(admin):
    send(visit("a9", "p9", status="Mislaid"))
    admin.get("/admin/scheduling/rejection/")
    assert latest() == ("admin", "viewed", [])


def test_changes_to_patients_and_keys_are_logged_without_names(admin):
    contact.opt_out(patient(), by="test")
    lift = {"action": "allow_calls", "_selected_action": patient().pk}
    admin.post("/admin/scheduling/patient/", lift)
    assert latest() == ("admin", "changed", ["p1"])
    pair = {"duplicate": patient().pk, "survivor": patient("p2").pk}
    admin.post("/admin/scheduling/patientmerge/add/", pair)
    assert latest() == ("admin", "added", ["p1", "p2"])
    admin.post(f"/admin/scheduling/appointment/{appointment().pk}/change/", {"status": "cancelled"})
    assert audit.history_of(appointment()).get().changes == {"status": ["Booked", "Cancelled"]}

    keys = "/admin/scheduling/apikey/"
    form = {"name": "Feed", "scopes": "scores:read", "every_clinic": "on", "requests_a_minute": 9}
    made = admin.post(keys + "add/", {"source": Source.objects.get().pk, **form})
    key = ApiKey.objects.get()
    admin.post(keys, {"action": "revoke", "_selected_action": key.pk})
    assert [entry.action for entry in audit.history_of(key)] == ["changed", "added"]
    everything = str(list(AuditEntry.objects.values()))
    assert "Ashwick" not in everything
    assert made.context["token"] not in everything


def test_exports_and_api_reads_are_logged(client):
    command("export_appointments")
    assert latest()[1:] == ("exported", ["p1", "p2"])
    night()
    token = command("create_api_key", "Feed", "--source", "pas").strip()
    assert latest()[1] == "added"
    for path, patients in (("scores/", ["p1"]), ("appointments/a2/", ["p2"])):
        client.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})
        assert latest() == (str(ApiKey.objects.get()), "viewed", patients)


def test_who_saw_this_patient(admin):
    saw("Their card", "p1"), saw("Their other record", "p2"), saw("Nobody's")
    found = admin.post(LOG, {"patient": "R-1"}, follow=True)
    assert shown(found) == ["Their card"]
    assert "R-1" not in found.redirect_chain[0][0]
    assert latest() == ("admin", "viewed", ["p1"])
    merge_patients(patient("p2"), patient("p1"), by="test")
    merged = admin.post(LOG, {"patient": "p1", "who": "ann"}, follow=True)
    assert shown(merged) == ["Their other record", "Their card"]
    assert "No patient has this id" in admin.post(LOG, {"patient": "p7"}).text


def test_the_log_is_filtered_and_paged(admin, clock, monkeypatch):
    monkeypatch.setattr(audit_page, "PAGE_ROWS", 2)
    saw("First"), saw("Second", by="bob"), saw("Third", action=Action.EXPORTED)
    assert shown(admin.get(LOG, {"who": "bob"})) == ["Second"]
    assert shown(admin.get(LOG, {"action": "exported"})) == ["Third"]
    assert shown(admin.get(LOG, {"since": "2027-03-11"})) == []
    assert shown(admin.get(LOG, {"until": "2027-03-09"})) == []
    page = admin.get(LOG, {"since": "2027-03-10", "until": "2027-03-10"})
    assert shown(page) == ["Third", "Second"]
    assert shown(admin.get(LOG, {"after": page.context["last"].pk})) == [
        "First",
        "Password accepted",
    ]
    for nonsense in ({"until": "9999-12-31"}, {"after": "x"}, {"record": 10**30}, {"who": "\0"}):
        assert admin.get(LOG, nonsense).context["form"].errors


def test_the_logs_own_export_is_logged_and_safe_in_a_spreadsheet(admin, monkeypatch):
    monkeypatch.setattr(audit_page, "BLOCK_ROWS", 2)
    saw("=SUM(A1)", "p1", "p2"), saw("Second"), saw("Third")
    body = admin.post(LOG, {"export": ""}).getvalue().decode()
    assert body.startswith("\N{BYTE ORDER MARK}entry,")  # Or Excel garbles accents and arrows.
    rows = [(row["what"], row["patients"]) for row in csv.DictReader(io.StringIO(body))]
    assert rows[:4] == [
        ("Audit log (all)", "0"),
        ("Third", "0"),
        ("Second", "0"),
        ("'=SUM(A1)", "2"),
    ]
    assert latest() == ("admin", "exported", [])


@pytest.mark.parametrize("url", [LOG, "/admin/scheduling/appointment/"])
def test_queries_do_not_grow_with_the_page(admin, url):
    def queries():
        with CaptureQueriesContext(connection) as made:
            admin.get(url)
        return len(made)

    saw("Card", "p1")
    queries()
    few = queries()
    send(*(visit(f"b{n}", f"q{n}") for n in range(20)))
    for n in range(20):
        saw("Card", f"q{n}")
    assert queries() == few


def test_pages_about_every_clinic_need_every_clinic():
    Alert.objects.create(check_name="Feeds", message="South is late", raised_at=timezone.now())
    local = browsing_as("local", ANALYST, "view_auditentry", "view_batch", "change_patientmerge")
    for page in ("risk/riskmodel", "risk/training", "risk/alert", "scheduling/batch"):
        assert local.get(f"/admin/{page}/").status_code == 403
    for page in (LOG, "/admin/scheduling/patientmerge/"):
        assert local.get(page).status_code == 403
    assert "South" not in local.get("/admin/", follow=True).text
    central = browsing_as("central", ANALYST, "see_every_clinic")
    assert "South is late" in central.get("/admin/risk/alert/").text


def test_the_admins_side_doors_name_no_patient(supervisor):
    analyst = browsing_as("analyst", ANALYST, "see_every_clinic")
    autocomplete = "autocomplete/?app_label=scheduling&model_name=appointment&field_name="
    for path in (
        *("", "scheduling/", "interventions/", "search/?s=brin&extended=1"),
        *(autocomplete + "patient", "scheduling/patient/?_popup=1&q=Brin"),
        f"scheduling/appointment/?patient={patient('p2').pk}",
        f"scheduling/patient/{patient('p2').pk}/history/",
        f"scheduling/patientmerge/add/?duplicate={patient('p2').pk}",
    ):
        for client in (supervisor, analyst):
            assert "Brindle" not in client.get(f"/admin/{path}", follow=True).text, path
    assert supervisor.get(f"/admin/{autocomplete}patient").json()["results"] == []
    assert "South" not in supervisor.get(f"/admin/{autocomplete}clinic").text


@pytest.mark.parametrize("lookup", ["ethnicity__startswith=U", "appointments__clinic__name=South"])
def test_a_list_is_filtered_only_by_what_it_offers(supervisor, lookup):
    assert supervisor.get(f"/admin/scheduling/patient/?{lookup}").status_code == 400


def test_booking_another_clinics_patient_is_no_way_to_their_record(supervisor):
    def book(patient_id):
        form = {"appointment_id": "new", "patient_id": patient_id, "start": "2027-03-12T10:00"}
        form["clinic"] = ClinicCode.objects.get(code="North").pk
        return supervisor.post("/admin/scheduling/appointment/add/", form)

    assert "An administrator has to" in book("p2").text
    assert not Appointment.objects.filter(external_id="new").exists()
    assert book("p1").status_code == 302
    assert latest() == ("supervisor", "added", ["p1"])
