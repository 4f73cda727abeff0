import datetime
import uuid

import django.core.validators
import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import scheduling.hl7.positions
import scheduling.models.api_keys
import scheduling.models.folders
import scheduling.models.sources
import scheduling.places
import scheduling.status_maps


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="when"),
                ),
                ("actor", models.CharField(max_length=200, verbose_name="who")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("viewed", "Viewed"),
                            ("exported", "Exported"),
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("deleted", "Deleted"),
                            ("logged_in", "Logged in"),
                            ("logged_out", "Logged out"),
                            ("login_failed", "Login failed"),
                            ("locked_out", "Locked out"),
                        ],
                        max_length=20,
                        verbose_name="action",
                    ),
                ),
                ("what", models.CharField(max_length=300, verbose_name="what")),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("changes", models.JSONField(default=dict, verbose_name="changes")),
                ("patient_count", models.PositiveIntegerField(default=0, verbose_name="patients")),
                ("purged_up_to", models.BigIntegerField(null=True)),
            ],
            options={
                "verbose_name": "audit entry",
                "verbose_name_plural": "audit log",
                "default_permissions": ["view"],
            },
        ),
        migrations.CreateModel(
            name="ImportProfile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.SlugField(
                        help_text="As in --profile NAME.",
                        max_length=100,
                        unique=True,
                        verbose_name="name",
                    ),
                ),
                ("text", models.TextField(verbose_name="mapping")),
                ("updated_at", models.DateTimeField(auto_now=True, verbose_name="last changed")),
            ],
            options={
                "verbose_name": "import profile",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(blank=True, max_length=200, verbose_name="code")),
            ],
            options={
                "verbose_name": "provider",
                "ordering": ["code"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                (
                    "timezone",
                    models.CharField(
                        choices=scheduling.places.zone_choices,
                        default=scheduling.places.default_zone,
                        help_text="Given to the clinics that this source creates.",
                        max_length=64,
                        verbose_name="time zone",
                    ),
                ),
                (
                    "date_order",
                    models.CharField(
                        blank=True,
                        choices=[("dmy", "Day first"), ("mdy", "Month first")],
                        help_text="For dates like 03/09/2027 in its files. If blank, each file must show which.",
                        max_length=3,
                        verbose_name="date order",
                    ),
                ),
                (
                    "clock_change",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("before", "Read them on the clock before the change"),
                            ("after", "Read them on the clock after the change"),
                        ],
                        help_text="For local times that are skipped or repeated. If blank, they are rejected.",
                        max_length=6,
                        verbose_name="times in a clock change",
                    ),
                ),
                (
                    "status_map",
                    models.CharField(
                        blank=True,
                        choices=scheduling.status_maps.status_map_choices,
                        help_text="The source's own status map adds to this one, and overrules it.",
                        max_length=40,
                        verbose_name="built-in status map",
                    ),
                ),
                (
                    "statuses",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='What its own status values mean, for example {"DNA": "no_show"}.',
                        validators=[scheduling.models.sources.validate_status_map],
                        verbose_name="status map",
                    ),
                ),
                (
                    "hl7_positions",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text='Only those that are unusual, for example {"appointment_id": "PV1-19"}.',
                        validators=[scheduling.hl7.positions.validate_positions],
                        verbose_name="HL7 field positions",
                    ),
                ),
                (
                    "is_test",
                    models.BooleanField(
                        default=False, editable=False, verbose_name="test messages"
                    ),
                ),
                (
                    "is_simulated",
                    models.BooleanField(default=False, editable=False, verbose_name="simulated"),
                ),
                (
                    "first_loaded_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="first loaded"),
                ),
            ],
            options={
                "verbose_name": "source",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Specialty",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True, verbose_name="name")),
            ],
            options={
                "verbose_name": "specialty",
                "verbose_name_plural": "specialties",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="AuditedPatient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="links",
                        to="scheduling.auditentry",
                    ),
                ),
            ],
            options={
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("appointments", "Appointments"),
                            ("patients", "Patients"),
                            ("events", "Engagement events"),
                        ],
                        default="appointments",
                        max_length=20,
                        verbose_name="records",
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("file", "File"),
                            ("api", "API"),
                            ("fhir", "FHIR"),
                            ("hl7", "HL7 v2"),
                            ("admin", "Admin form"),
                        ],
                        max_length=10,
                        verbose_name="channel",
                    ),
                ),
                ("actor", models.CharField(max_length=200, verbose_name="by")),
                ("file_name", models.CharField(blank=True, max_length=255, verbose_name="file")),
                ("is_history", models.BooleanField(verbose_name="history")),
                ("extracted_at", models.DateTimeField(null=True, verbose_name="extracted")),
                ("started_at", models.DateTimeField(verbose_name="started")),
                (
                    "progressed_at",
                    models.DateTimeField(db_index=True, verbose_name="last progress"),
                ),
                ("finished_at", models.DateTimeField(null=True, verbose_name="finished")),
                ("rows", models.PositiveIntegerField(verbose_name="rows")),
                ("created", models.PositiveIntegerField(default=0, verbose_name="created")),
                ("updated", models.PositiveIntegerField(default=0, verbose_name="updated")),
                ("unchanged", models.PositiveIntegerField(default=0, verbose_name="unchanged")),
                ("rejected", models.PositiveIntegerField(default=0, verbose_name="rejected")),
                ("skipped", models.PositiveIntegerField(default=0, verbose_name="skipped")),
                ("quality", models.JSONField(default=dict)),
                ("vanished", models.PositiveIntegerField(null=True)),
                ("vanished_en_masse", models.PositiveIntegerField(default=0)),
                ("reading", models.JSONField(default=dict)),
                ("only_clinics", models.JSONField(null=True)),
                ("undone_at", models.DateTimeField(null=True, verbose_name="undone")),
                (
                    "undone_by",
                    models.CharField(blank=True, max_length=200, verbose_name="undone by"),
                ),
                (
                    "replay_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replays",
                        to="scheduling.batch",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="batches",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "verbose_name": "import",
                "permissions": [("undo_batch", "Can undo an import")],
            },
        ),
        migrations.CreateModel(
            name="Clinic",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "notice_hours",
                    models.PositiveSmallIntegerField(
                        default=24,
                        help_text="A cancellation or move with less notice than this counts as a lost slot.",
                        verbose_name="notice period",
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                (
                    "timezone",
                    models.CharField(
                        choices=scheduling.places.zone_choices,
                        default=scheduling.places.default_zone,
                        max_length=64,
                        verbose_name="time zone",
                    ),
                ),
                (
                    "country",
                    models.CharField(
                        blank=True,
                        choices=scheduling.places.country_choices,
                        help_text="Decides public holidays and how local phone numbers are read.",
                        max_length=2,
                        verbose_name="country",
                    ),
                ),
                (
                    "region",
                    models.CharField(
                        blank=True,
                        help_text="Where public holidays differ inside the country, for example NY or SCT.",
                        max_length=40,
                        verbose_name="state or region",
                    ),
                ),
                (
                    "weekdays",
                    models.CharField(default="12345", max_length=7, verbose_name="working days"),
                ),
                (
                    "phone",
                    models.CharField(
                        blank=True,
                        help_text="The number that patients ring back.",
                        max_length=40,
                        verbose_name="phone",
                    ),
                ),
                (
                    "observes_ramadan",
                    models.BooleanField(
                        default=False,
                        help_text="Lets the model learn whether attendance differs during Ramadan.",
                        verbose_name="allow for Ramadan",
                    ),
                ),
                (
                    "latitude",
                    models.FloatField(
                        blank=True,
                        help_text="With both coordinates set, they are sent to Open-Meteo for a daily forecast.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-90),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="latitude",
                    ),
                ),
                (
                    "longitude",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-180),
                            django.core.validators.MaxValueValidator(180),
                        ],
                        verbose_name="longitude",
                    ),
                ),
                (
                    "staff",
                    models.ManyToManyField(
                        blank=True,
                        related_name="clinics",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="staff",
                    ),
                ),
                (
                    "specialty",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="scheduling.specialty",
                        verbose_name="specialty",
                    ),
                ),
            ],
            options={
                "verbose_name": "clinic",
                "ordering": ["name"],
                "permissions": [("see_every_clinic", "Can see every clinic's patients")],
            },
        ),
        migrations.CreateModel(
            name="Appointment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stored_at", models.DateTimeField(auto_now=True, db_index=True)),
                ("day", models.DateField(verbose_name="day")),
                ("start", models.DateTimeField(null=True, verbose_name="start")),
                ("booked_on", models.DateField(null=True, verbose_name="booked on")),
                ("booked_at", models.DateTimeField(null=True, verbose_name="booked at")),
                (
                    "booked_via",
                    models.CharField(blank=True, max_length=200, verbose_name="booked via"),
                ),
                (
                    "duration_minutes",
                    models.PositiveSmallIntegerField(null=True, verbose_name="minutes"),
                ),
                (
                    "rescheduled_from",
                    models.CharField(blank=True, max_length=200, verbose_name="rescheduled from"),
                ),
                ("walk_in", models.BooleanField(null=True, verbose_name="walk-in")),
                ("age", models.PositiveSmallIntegerField(null=True, verbose_name="age")),
                ("first_visit", models.BooleanField(null=True, verbose_name="first visit")),
                ("video", models.BooleanField(null=True, verbose_name="video")),
                ("copay", models.FloatField(null=True, verbose_name="copay")),
                ("distance_km", models.FloatField(null=True, verbose_name="distance (km)")),
                ("extras", models.JSONField(null=True, verbose_name="extra columns")),
                ("external_id", models.CharField(max_length=200, verbose_name="appointment id")),
                ("is_current", models.BooleanField(default=True, verbose_name="current slot")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("booked", "Booked"),
                            ("attended", "Attended"),
                            ("attended_late", "Attended late"),
                            ("late_not_seen", "Too late to be seen"),
                            ("left_unseen", "Left before being seen"),
                            ("no_show", "No-show"),
                            ("cancelled", "Cancelled"),
                            ("rescheduled", "Rescheduled"),
                            ("entered_in_error", "Entered in error"),
                        ],
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                ("confirmed_at", models.DateTimeField(null=True, verbose_name="confirmed at")),
                ("updated_at", models.DateTimeField(null=True, verbose_name="updated in source")),
                ("as_of", models.DateTimeField(null=True)),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "previous",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
                (
                    "clinic",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="scheduling.clinic",
                    ),
                ),
            ],
            options={
                "verbose_name": "appointment",
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="ClinicCode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(blank=True, max_length=200, verbose_name="code")),
                (
                    "clinic",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="codes",
                        to="scheduling.clinic",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "verbose_name": "source code",
                "ordering": ["code"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DiaryChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DiaryStart",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(default=1, primary_key=True, serialize=False),
                ),
                ("first_day", models.DateField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="diary_starts_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Footprint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=40)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("restated", "Restated"),
                        ],
                        max_length=10,
                    ),
                ),
                ("ids", models.BinaryField()),
                ("before", models.BinaryField(null=True)),
                ("made_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="footprints",
                        to="scheduling.batch",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("kind", models.CharField(max_length=200)),
                ("arguments", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("started_by", models.CharField(max_length=200)),
                ("heard_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("steps", models.PositiveIntegerField(default=0)),
                ("steps_done", models.PositiveIntegerField(default=0)),
                ("result", models.JSONField(default=dict)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ["waiting", "running"])),
                        fields=("kind",),
                        name="one_job_of_a_kind_runs_at_a_time",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Patient",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stored_at", models.DateTimeField(auto_now=True, db_index=True)),
                ("birth_date", models.DateField(blank=True, null=True, verbose_name="birth date")),
                ("sex", models.CharField(blank=True, max_length=200, verbose_name="sex")),
                ("language", models.CharField(blank=True, max_length=200, verbose_name="language")),
                (
                    "interpreter",
                    models.BooleanField(blank=True, null=True, verbose_name="needs an interpreter"),
                ),
                (
                    "insurance",
                    models.CharField(blank=True, max_length=200, verbose_name="insurance"),
                ),
                ("postcode", models.CharField(blank=True, max_length=200, verbose_name="postcode")),
                (
                    "ethnicity",
                    models.CharField(blank=True, max_length=200, verbose_name="ethnicity"),
                ),
                (
                    "deprivation",
                    models.PositiveSmallIntegerField(
                        blank=True, null=True, verbose_name="deprivation decile"
                    ),
                ),
                (
                    "household_id",
                    models.CharField(blank=True, max_length=200, verbose_name="household id"),
                ),
                (
                    "usual_provider",
                    models.CharField(blank=True, max_length=200, verbose_name="usual provider"),
                ),
                (
                    "admitted",
                    models.BooleanField(blank=True, null=True, verbose_name="in hospital"),
                ),
                ("deceased", models.BooleanField(blank=True, null=True, verbose_name="deceased")),
                (
                    "do_not_contact",
                    models.BooleanField(blank=True, null=True, verbose_name="do not contact"),
                ),
                ("external_id", models.CharField(max_length=200, verbose_name="patient id")),
                ("has_own_id", models.BooleanField(default=True, editable=False)),
                (
                    "record_number",
                    models.CharField(blank=True, max_length=200, verbose_name="record number"),
                ),
                (
                    "given_name",
                    models.CharField(blank=True, max_length=200, verbose_name="given name"),
                ),
                (
                    "family_name",
                    models.CharField(blank=True, max_length=200, verbose_name="family name"),
                ),
                ("phone", models.CharField(blank=True, max_length=200, verbose_name="phone")),
                (
                    "other_phone",
                    models.CharField(blank=True, max_length=200, verbose_name="other phone"),
                ),
                (
                    "carer_name",
                    models.CharField(blank=True, max_length=200, verbose_name="carer or guardian"),
                ),
                (
                    "carer_phone",
                    models.CharField(blank=True, max_length=200, verbose_name="carer's phone"),
                ),
                ("email", models.CharField(blank=True, max_length=200, verbose_name="e-mail")),
                (
                    "preferred_channel",
                    models.CharField(blank=True, max_length=200, verbose_name="preferred channel"),
                ),
                (
                    "sms_consent",
                    models.BooleanField(blank=True, null=True, verbose_name="agrees to texts"),
                ),
                (
                    "email_consent",
                    models.BooleanField(blank=True, null=True, verbose_name="agrees to e-mails"),
                ),
                (
                    "portal_login_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="last portal login"),
                ),
                (
                    "bounced_at",
                    models.DateTimeField(blank=True, null=True, verbose_name="last failed message"),
                ),
                ("as_of", models.DateTimeField(editable=False, null=True)),
                ("stopped_at", models.DateTimeField(editable=False, null=True)),
                (
                    "survivor",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.patient",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "verbose_name": "patient",
            },
        ),
        migrations.AddField(
            model_name="auditentry",
            name="patients",
            field=models.ManyToManyField(
                related_name="+", through="scheduling.AuditedPatient", to="scheduling.patient"
            ),
        ),
        migrations.AddField(
            model_name="auditedpatient",
            name="patient",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="scheduling.patient",
            ),
        ),
        migrations.AddField(
            model_name="appointment",
            name="patient",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="%(class)ss",
                to="scheduling.patient",
            ),
        ),
        migrations.CreateModel(
            name="PatientMerge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "known_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="known until"),
                ),
                ("merged_by", models.CharField(max_length=200, verbose_name="merged by")),
                (
                    "undone_by",
                    models.CharField(blank=True, max_length=200, verbose_name="undone by"),
                ),
                (
                    "duplicate",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.patient",
                    ),
                ),
                (
                    "survivor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.patient",
                    ),
                ),
            ],
            options={
                "verbose_name": "patient merge",
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PatientRevision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "known_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="known until"),
                ),
                ("birth_date", models.DateField(blank=True, null=True, verbose_name="birth date")),
                ("sex", models.CharField(blank=True, max_length=200, verbose_name="sex")),
                ("language", models.CharField(blank=True, max_length=200, verbose_name="language")),
                (
                    "interpreter",
                    models.BooleanField(blank=True, null=True, verbose_name="needs an interpreter"),
                ),
                (
                    "insurance",
                    models.CharField(blank=True, max_length=200, verbose_name="insurance"),
                ),
                ("postcode", models.CharField(blank=True, max_length=200, verbose_name="postcode")),
                (
                    "ethnicity",
                    models.CharField(blank=True, max_length=200, verbose_name="ethnicity"),
                ),
                (
                    "deprivation",
                    models.PositiveSmallIntegerField(
                        blank=True, null=True, verbose_name="deprivation decile"
                    ),
                ),
                (
                    "household_id",
                    models.CharField(blank=True, max_length=200, verbose_name="household id"),
                ),
                (
                    "usual_provider",
                    models.CharField(blank=True, max_length=200, verbose_name="usual provider"),
                ),
                (
                    "admitted",
                    models.BooleanField(blank=True, null=True, verbose_name="in hospital"),
                ),
                ("deceased", models.BooleanField(blank=True, null=True, verbose_name="deceased")),
                (
                    "do_not_contact",
                    models.BooleanField(blank=True, null=True, verbose_name="do not contact"),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="scheduling.patient",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="appointment",
            name="provider",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scheduling.provider",
            ),
        ),
        migrations.CreateModel(
            name="Rejection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.PositiveIntegerField(verbose_name="line")),
                ("cause", models.TextField(verbose_name="cause")),
                ("row", models.JSONField(verbose_name="row")),
                (
                    "is_held",
                    models.BooleanField(
                        help_text="Readable, but its status is unknown or it is at odds with what we hold.",
                        verbose_name="held for review",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "About to be replayed"),
                            ("replayed", "Replayed"),
                            ("dismissed", "Dismissed"),
                            ("superseded", "Superseded by a later row"),
                            ("withdrawn", "Its import was undone"),
                        ],
                        max_length=10,
                        verbose_name="review",
                    ),
                ),
                (
                    "external_id",
                    models.CharField(blank=True, max_length=200, verbose_name="appointment id"),
                ),
                (
                    "unknown_status",
                    models.CharField(blank=True, max_length=200, verbose_name="unknown status"),
                ),
                ("digest", models.CharField(blank=True, max_length=32)),
                ("written_at", models.DateTimeField(null=True)),
                ("overtaken_at", models.DateTimeField(null=True)),
                ("settled_at", models.DateTimeField(null=True, verbose_name="settled")),
                (
                    "settled_by",
                    models.CharField(blank=True, max_length=200, verbose_name="settled by"),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rejections",
                        to="scheduling.batch",
                    ),
                ),
            ],
            options={
                "verbose_name": "rejected row",
            },
        ),
        migrations.CreateModel(
            name="HeldRow",
            fields=[],
            options={
                "verbose_name": "held row",
                "proxy": True,
                "default_permissions": ("view", "change"),
                "indexes": [],
                "constraints": [],
            },
            bases=("scheduling.rejection",),
        ),
        migrations.CreateModel(
            name="SearchKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=40)),
                (
                    "patient",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="search_keys",
                        to="scheduling.patient",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ReceivedMessage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("received_at", models.DateTimeField(auto_now_add=True)),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="provider",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scheduling.source",
            ),
        ),
        migrations.AddField(
            model_name="appointment",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scheduling.source",
            ),
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Who or what will use it.", max_length=100, verbose_name="name"
                    ),
                ),
                (
                    "scopes",
                    models.JSONField(
                        default=scheduling.models.api_keys.usual_scopes, verbose_name="scopes"
                    ),
                ),
                (
                    "every_clinic",
                    models.BooleanField(default=True, verbose_name="every clinic of the source"),
                ),
                (
                    "requests_a_minute",
                    models.PositiveIntegerField(
                        default=6000,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="rate limit",
                    ),
                ),
                (
                    "expires_at",
                    models.DateTimeField(
                        blank=True,
                        default=scheduling.models.api_keys.usual_expiry,
                        null=True,
                        verbose_name="expires",
                    ),
                ),
                (
                    "prefix",
                    models.CharField(editable=False, max_length=16, verbose_name="starts with"),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "created_by",
                    models.CharField(editable=False, max_length=200, verbose_name="created by"),
                ),
                (
                    "revoked_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="revoked"),
                ),
                (
                    "revoked_by",
                    models.CharField(
                        blank=True, editable=False, max_length=200, verbose_name="revoked by"
                    ),
                ),
                (
                    "last_used_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="last used"),
                ),
                ("recent_requests", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "replaces",
                    models.OneToOneField(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="replacement",
                        to="scheduling.apikey",
                    ),
                ),
                (
                    "clinics",
                    models.ManyToManyField(
                        blank=True,
                        related_name="+",
                        to="scheduling.clinic",
                        verbose_name="only these clinics",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_keys",
                        to="scheduling.source",
                        verbose_name="source",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(db_index=True, max_length=32)),
                ("erasure", models.BigIntegerField(db_index=True, null=True)),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("sent_by", models.CharField(max_length=200)),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("file_name", models.CharField(max_length=255)),
                ("is_history", models.BooleanField(default=False)),
                ("mapping", models.JSONField()),
                ("profile_name", models.CharField(blank=True, max_length=100)),
                ("sheets", models.JSONField(default=list)),
                ("headers", models.JSONField(default=list)),
                ("sample", models.JSONField(default=list)),
                ("statuses", models.JSONField(default=dict)),
                ("dry_run", models.JSONField(default=dict)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UploadPiece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="scheduling.upload",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="VisitType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(blank=True, max_length=200, verbose_name="code")),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "verbose_name": "visit type",
                "ordering": ["code"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AppointmentRevision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "known_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="known until"),
                ),
                ("day", models.DateField(verbose_name="day")),
                ("start", models.DateTimeField(null=True, verbose_name="start")),
                ("booked_on", models.DateField(null=True, verbose_name="booked on")),
                ("booked_at", models.DateTimeField(null=True, verbose_name="booked at")),
                (
                    "booked_via",
                    models.CharField(blank=True, max_length=200, verbose_name="booked via"),
                ),
                (
                    "duration_minutes",
                    models.PositiveSmallIntegerField(null=True, verbose_name="minutes"),
                ),
                (
                    "rescheduled_from",
                    models.CharField(blank=True, max_length=200, verbose_name="rescheduled from"),
                ),
                ("walk_in", models.BooleanField(null=True, verbose_name="walk-in")),
                ("age", models.PositiveSmallIntegerField(null=True, verbose_name="age")),
                ("first_visit", models.BooleanField(null=True, verbose_name="first visit")),
                ("video", models.BooleanField(null=True, verbose_name="video")),
                ("copay", models.FloatField(null=True, verbose_name="copay")),
                ("distance_km", models.FloatField(null=True, verbose_name="distance (km)")),
                ("extras", models.JSONField(null=True, verbose_name="extra columns")),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
                (
                    "clinic",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="scheduling.clinic",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="%(class)ss",
                        to="scheduling.patient",
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.provider",
                    ),
                ),
                (
                    "visit_type",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.visittype",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="appointment",
            name="visit_type",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scheduling.visittype",
            ),
        ),
        migrations.CreateModel(
            name="WatchedFolder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Inside the root that whoever runs the server has set.",
                        max_length=200,
                        unique=True,
                        validators=[scheduling.models.folders.validate_folder],
                        verbose_name="folder",
                    ),
                ),
                (
                    "pattern",
                    models.CharField(
                        default="*.csv",
                        help_text="* stands for any text. Other files are left alone.",
                        max_length=200,
                        validators=[scheduling.models.folders.validate_pattern],
                        verbose_name="file pattern",
                    ),
                ),
                (
                    "profile",
                    models.CharField(blank=True, max_length=100, verbose_name="import profile"),
                ),
                (
                    "expected_from",
                    models.TimeField(
                        default=datetime.time(18, 0),
                        help_text="A file written since this time counts as the night's.",
                        verbose_name="expected from",
                    ),
                ),
                (
                    "deadline",
                    models.TimeField(
                        default=datetime.time(6, 0),
                        help_text="Lists wait for the night's file until this time, on the source's clock.",
                        verbose_name="deadline",
                    ),
                ),
                ("is_on", models.BooleanField(default=True, verbose_name="watch this folder")),
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="folder",
                        to="scheduling.source",
                    ),
                ),
            ],
            options={
                "verbose_name": "watched folder",
            },
        ),
        migrations.CreateModel(
            name="FolderFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, verbose_name="file")),
                ("written_at", models.DateTimeField(verbose_name="written")),
                ("size", models.PositiveBigIntegerField(verbose_name="bytes")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("reading", "Being read"),
                            ("imported", "Imported"),
                            ("refused", "Refused"),
                        ],
                        default="reading",
                        max_length=10,
                        verbose_name="result",
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("finished_at", models.DateTimeField(null=True, verbose_name="read")),
                ("is_moved", models.BooleanField(default=False, verbose_name="moved aside")),
                ("error", models.TextField(blank=True, verbose_name="why")),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
                (
                    "folder",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="scheduling.watchedfolder",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Closure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_day", models.DateField(verbose_name="first day")),
                ("last_day", models.DateField(verbose_name="last day")),
                ("reason", models.CharField(blank=True, max_length=200, verbose_name="reason")),
                (
                    "clinic",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="closures",
                        to="scheduling.clinic",
                    ),
                ),
            ],
            options={
                "verbose_name": "closure",
                "verbose_name_plural": "closures",
                "ordering": ["first_day"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("last_day__gte", models.F("first_day"))),
                        name="closure_ends_after_it_starts",
                        violation_error_message="The last day is before the first.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Disappearance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "known_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="known until"),
                ),
                (
                    "vouched_by",
                    models.CharField(blank=True, max_length=200, verbose_name="vouched for by"),
                ),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="disappearances",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
            ],
            options={
                "verbose_name": "vanished booking",
                "abstract": False,
                "default_permissions": ("view", "change"),
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("known_until__gte", models.F("known_from")),
                            ("known_until", None),
                            _connector="OR",
                        ),
                        name="disappearance_is_known_before_it_is_superseded",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="OpenSlot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("external_id", models.CharField(max_length=200, verbose_name="slot id")),
                ("day", models.DateField(verbose_name="day")),
                ("start", models.DateTimeField(verbose_name="start")),
                (
                    "duration_minutes",
                    models.PositiveSmallIntegerField(null=True, verbose_name="minutes"),
                ),
                ("provider", models.CharField(blank=True, max_length=200, verbose_name="provider")),
                (
                    "visit_type",
                    models.CharField(blank=True, max_length=200, verbose_name="visit type"),
                ),
                ("published_at", models.DateTimeField(verbose_name="published")),
                (
                    "clinic_code",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.cliniccode",
                    ),
                ),
            ],
            options={
                "verbose_name": "open slot",
                "default_permissions": [],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("clinic_code", "external_id"), name="slot_is_published_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "known_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="known until"),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("attended", "Attended"),
                            ("attended_late", "Attended late"),
                            ("late_not_seen", "Too late to be seen"),
                            ("left_unseen", "Left before being seen"),
                            ("no_show", "No-show"),
                            ("cancelled", "Cancelled"),
                            ("rescheduled", "Rescheduled"),
                            ("entered_in_error", "Entered in error"),
                        ],
                        max_length=20,
                        verbose_name="outcome",
                    ),
                ),
                ("changed_on", models.DateField(null=True, verbose_name="changed on")),
                ("changed_at", models.DateTimeField(null=True, verbose_name="changed at")),
                (
                    "changed_by",
                    models.CharField(
                        blank=True,
                        choices=[("patient", "Patient"), ("clinic", "Clinic")],
                        max_length=10,
                        verbose_name="changed by",
                    ),
                ),
                ("arrived_at", models.DateTimeField(null=True, verbose_name="arrived at")),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.batch",
                    ),
                ),
            ],
            options={
                "verbose_name": "outcome",
                "abstract": False,
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("known_until__gte", models.F("known_from")),
                            ("known_until", None),
                            _connector="OR",
                        ),
                        name="outcome_is_known_before_it_is_superseded",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("known_until", None)),
                        fields=("appointment",),
                        name="appointment_has_one_present_outcome",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "status__in",
                                [
                                    "attended",
                                    "attended_late",
                                    "late_not_seen",
                                    "left_unseen",
                                    "no_show",
                                    "cancelled",
                                    "rescheduled",
                                    "entered_in_error",
                                ],
                            )
                        ),
                        name="outcome_status_is_known",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="OptOut",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "known_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="known until"),
                ),
                ("taken_by", models.CharField(max_length=200, verbose_name="taken by")),
                (
                    "lifted_by",
                    models.CharField(blank=True, max_length=200, verbose_name="lifted by"),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="opt_outs",
                        to="scheduling.patient",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("known_until__gte", models.F("known_from")),
                            ("known_until", None),
                            _connector="OR",
                        ),
                        name="optout_is_known_before_it_is_superseded",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="EngagementEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stored_at", models.DateTimeField(auto_now=True, db_index=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("portal_login", "Logged in to the portal"),
                            ("reminder_sent", "Reminder sent"),
                            ("bounced", "Could not be delivered"),
                            ("confirmed", "Confirmed"),
                            ("discharged", "Discharged from the service"),
                            ("listed", "Listed for outreach"),
                        ],
                        max_length=20,
                        verbose_name="event",
                    ),
                ),
                ("occurred_at", models.DateTimeField(verbose_name="when")),
                ("known_from", models.DateTimeField(verbose_name="known from")),
                (
                    "appointment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="scheduling.patient",
                    ),
                ),
            ],
            options={
                "verbose_name": "engagement event",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("kind__in", ["confirmed", "listed"]), _negated=True),
                            ("appointment__isnull", False),
                            _connector="OR",
                        ),
                        name="confirmation_or_listing_names_its_visit",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("kind", "listed")),
                        fields=("appointment",),
                        name="visit_is_listed_once",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["at", "id"], name="audit_by_time"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["actor", "at", "id"], name="audit_by_actor"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["action", "at", "id"], name="audit_by_action"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["subject"], name="audit_by_subject"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("purged_up_to__isnull", False)),
                fields=["purged_up_to"],
                name="purges",
            ),
        ),
        migrations.AddConstraint(
            model_name="auditentry",
            constraint=models.CheckConstraint(
                condition=models.Q(("purged_up_to__lt", models.F("id"))),
                name="purge_leaves_its_own_entry",
            ),
        ),
        migrations.AddConstraint(
            model_name="patientmerge",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("known_until__gte", models.F("known_from")),
                    ("known_until", None),
                    _connector="OR",
                ),
                name="patientmerge_is_known_before_it_is_superseded",
            ),
        ),
        migrations.AddConstraint(
            model_name="patientmerge",
            constraint=models.CheckConstraint(
                condition=models.Q(("duplicate", models.F("survivor")), _negated=True),
                name="merge_joins_two_records",
            ),
        ),
        migrations.AddConstraint(
            model_name="patientmerge",
            constraint=models.UniqueConstraint(
                condition=models.Q(("known_until", None)),
                fields=("duplicate",),
                name="record_is_merged_once",
            ),
        ),
        migrations.AddIndex(
            model_name="patientrevision",
            index=models.Index(fields=["household_id"], name="households"),
        ),
        migrations.AddConstraint(
            model_name="patientrevision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("known_until__gte", models.F("known_from")),
                    ("known_until", None),
                    _connector="OR",
                ),
                name="patientrevision_is_known_before_it_is_superseded",
            ),
        ),
        migrations.AddIndex(
            model_name="rejection",
            index=models.Index(
                condition=models.Q(("is_held", True)), fields=["external_id"], name="held_rows"
            ),
        ),
        migrations.AddIndex(
            model_name="rejection",
            index=models.Index(
                condition=models.Q(("is_held", True), ("settled_at", None)),
                fields=["state"],
                name="unsettled_rows",
            ),
        ),
        migrations.AddIndex(
            model_name="searchkey",
            index=models.Index(
                fields=["key"], name="keys_by_start", opclasses=["varchar_pattern_ops"]
            ),
        ),
        migrations.AddConstraint(
            model_name="receivedmessage",
            constraint=models.UniqueConstraint(
                fields=("digest", "source"), name="message_is_applied_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="provider",
            constraint=models.UniqueConstraint(
                fields=("source", "code"), name="provider_is_unique_in_source"
            ),
        ),
        migrations.AddIndex(
            model_name="patient",
            index=models.Index(
                condition=models.Q(("survivor__isnull", False)),
                fields=["survivor"],
                name="merged_patients",
            ),
        ),
        migrations.AddConstraint(
            model_name="patient",
            constraint=models.UniqueConstraint(
                fields=("external_id", "source", "has_own_id"), name="patient_is_unique_in_source"
            ),
        ),
        migrations.AddConstraint(
            model_name="cliniccode",
            constraint=models.UniqueConstraint(
                fields=("source", "code"), name="cliniccode_is_unique_in_source"
            ),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(
                condition=models.Q(("vanished__isnull", False)),
                fields=["finished_at"],
                name="complete_files",
            ),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("finished_at", None),
                    (
                        "rows",
                        django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                django.db.models.expressions.CombinedExpression(
                                    models.F("created"), "+", models.F("updated")
                                ),
                                "+",
                                models.F("unchanged"),
                            ),
                            "+",
                            models.F("rejected"),
                        ),
                    ),
                    _connector="OR",
                ),
                name="finished_batch_accounts_for_every_row",
            ),
        ),
        migrations.AddConstraint(
            model_name="clinic",
            constraint=models.CheckConstraint(
                condition=models.Q(("weekdays", ""), _negated=True), name="clinic_has_a_working_day"
            ),
        ),
        migrations.AddConstraint(
            model_name="visittype",
            constraint=models.UniqueConstraint(
                fields=("source", "code"), name="visittype_is_unique_in_source"
            ),
        ),
        migrations.AddIndex(
            model_name="appointmentrevision",
            index=models.Index(fields=["clinic", "day"], name="revised_clinic_diary"),
        ),
        migrations.AddIndex(
            model_name="appointmentrevision",
            index=models.Index(
                condition=models.Q(("previous__isnull", False)),
                fields=["previous"],
                name="revised_successors",
            ),
        ),
        migrations.AddConstraint(
            model_name="appointmentrevision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("known_until__gte", models.F("known_from")),
                    ("known_until", None),
                    _connector="OR",
                ),
                name="appointmentrevision_is_known_before_it_is_superseded",
            ),
        ),
        migrations.AddIndex(
            model_name="appointment",
            index=models.Index(fields=["clinic", "day"], name="clinic_diary"),
        ),
        migrations.AddIndex(
            model_name="appointment",
            index=models.Index(fields=["day"], name="whole_diary"),
        ),
        migrations.AddIndex(
            model_name="appointment",
            index=models.Index(
                condition=models.Q(("rescheduled_from__gt", "")),
                fields=["rescheduled_from"],
                name="replacements",
            ),
        ),
        migrations.AddIndex(
            model_name="appointment",
            index=models.Index(
                condition=models.Q(("is_current", False)),
                fields=["external_id"],
                name="closed_slots",
            ),
        ),
        migrations.AddIndex(
            model_name="appointment",
            index=models.Index(
                condition=models.Q(("previous__isnull", False)),
                fields=["previous"],
                name="successors",
            ),
        ),
        migrations.AddConstraint(
            model_name="appointment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_current", True)),
                fields=("external_id", "source"),
                name="appointment_has_one_current_slot",
            ),
        ),
        migrations.AddConstraint(
            model_name="appointment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        [
                            "booked",
                            "attended",
                            "attended_late",
                            "late_not_seen",
                            "left_unseen",
                            "no_show",
                            "cancelled",
                            "rescheduled",
                            "entered_in_error",
                        ],
                    )
                ),
                name="appointment_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="appointment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("is_current", True),
                    models.Q(("status", "booked"), _negated=True),
                    _connector="OR",
                ),
                name="replaced_slot_is_not_booked",
            ),
        ),
        migrations.AddConstraint(
            model_name="appointment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("booked_at", None), ("booked_on__isnull", False), _connector="OR"
                ),
                name="booking_time_has_a_date",
            ),
        ),
        migrations.AddConstraint(
            model_name="folderfile",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_moved", False)),
                fields=("folder", "written_at", "name", "size"),
                name="file_is_read_once",
            ),
        ),
    ]
