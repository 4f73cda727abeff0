import datetime
import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import interventions.messages.kinds
import interventions.models.pilots
import interventions.models.settings
import interventions.models.webhooks
import interventions.scripts
import risk.models.trained
import scheduling.places


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("risk", "0001_initial"),
        ("scheduling", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "medium",
                    models.CharField(
                        choices=[("sms", "Text message"), ("email", "E-mail")],
                        max_length=10,
                        unique=True,
                        verbose_name="channel",
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[
                            ("off", "Off"),
                            ("preview", "Preview: show what would go, and send nothing"),
                            ("live", "Live: send to patients"),
                        ],
                        default="off",
                        max_length=10,
                        verbose_name="mode",
                    ),
                ),
                (
                    "needs_consent",
                    models.BooleanField(
                        default=True,
                        help_text="If unticked, it is used for every patient who has not refused it.",
                        verbose_name="only with recorded consent",
                    ),
                ),
                (
                    "account",
                    models.CharField(blank=True, max_length=34, verbose_name="Twilio account SID"),
                ),
                (
                    "sender",
                    models.CharField(
                        blank=True,
                        help_text="A Twilio number such as +447700900123, or a Messaging Service SID.",
                        max_length=34,
                        verbose_name="sent from",
                    ),
                ),
                ("setbacks", models.PositiveIntegerField(default=0, editable=False)),
                ("resting_until", models.DateTimeField(editable=False, null=True)),
                ("failing_since", models.DateTimeField(editable=False, null=True)),
                ("problem", models.CharField(blank=True, editable=False, max_length=200)),
            ],
            options={
                "verbose_name": "channel",
                "ordering": ["-medium"],
            },
        ),
        migrations.CreateModel(
            name="Pilot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                (
                    "design",
                    models.CharField(
                        choices=[
                            ("calls", "Do calls prevent misses?"),
                            (
                                "rule",
                                "Do calls prevent misses, and does the model beat the simple rule?",
                            ),
                            (
                                "hold_out",
                                "Standing hold-out: leave a few uncalled, to keep learning",
                            ),
                        ],
                        default="calls",
                        max_length=20,
                        verbose_name="question",
                    ),
                ),
                (
                    "one_control_in",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (2, "Half"),
                            (5, "One in 5"),
                            (10, "One in 10"),
                            (20, "One in 20"),
                        ],
                        default=2,
                        verbose_name="left uncalled",
                    ),
                ),
                (
                    "weekday",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        choices=[
                            (0, "Monday"),
                            (1, "Tuesday"),
                            (2, "Wednesday"),
                            (3, "Thursday"),
                            (4, "Friday"),
                            (5, "Saturday"),
                            (6, "Sunday"),
                        ],
                        default=0,
                        null=True,
                        verbose_name="enrol",
                    ),
                ),
                (
                    "earliest_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=7,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="nearest visits",
                    ),
                ),
                (
                    "latest_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=14,
                        null=True,
                        validators=[django.core.validators.MaxValueValidator(28)],
                        verbose_name="furthest visits",
                    ),
                ),
                (
                    "planned_patients",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(2)],
                        verbose_name="patients to enrol",
                    ),
                ),
                ("last_day", models.DateField(verbose_name="enrol until")),
                ("currency", models.CharField(blank=True, max_length=5, verbose_name="currency")),
                (
                    "hourly_cost",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cost of a caller's hour",
                    ),
                ),
                (
                    "miss_cost",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cost of a missed visit",
                    ),
                ),
                (
                    "approved_by",
                    models.CharField(blank=True, max_length=200, verbose_name="approved by"),
                ),
                (
                    "approved_on",
                    models.DateField(blank=True, null=True, verbose_name="approved on"),
                ),
                (
                    "approval_reference",
                    models.CharField(blank=True, max_length=200, verbose_name="approval reference"),
                ),
                (
                    "seed",
                    models.CharField(
                        default=interventions.models.pilots.new_seed, editable=False, max_length=64
                    ),
                ),
                ("policy", models.CharField(blank=True, editable=False, max_length=40)),
                (
                    "started_at",
                    models.DateTimeField(editable=False, null=True, verbose_name="started"),
                ),
                (
                    "started_by",
                    models.CharField(
                        blank=True, editable=False, max_length=200, verbose_name="started by"
                    ),
                ),
                (
                    "closed_at",
                    models.DateTimeField(
                        editable=False, null=True, verbose_name="enrolment closed"
                    ),
                ),
                ("ended_at", models.DateTimeField(editable=False, null=True, verbose_name="ended")),
                (
                    "stopped_by",
                    models.CharField(
                        blank=True, editable=False, max_length=200, verbose_name="stopped by"
                    ),
                ),
                (
                    "stopped_because",
                    models.TextField(blank=True, editable=False, verbose_name="stopped because"),
                ),
            ],
            options={
                "verbose_name": "pilot",
            },
        ),
        migrations.CreateModel(
            name="StoredTrackRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("basis", models.CharField(max_length=200, unique=True)),
                ("record", models.JSONField()),
            ],
            options={
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="Watermark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fed_at", models.DateTimeField(null=True)),
                ("last_appointment", models.BigIntegerField()),
                ("last_outcome", models.BigIntegerField()),
                ("last_revision", models.BigIntegerField()),
                ("clinics", models.JSONField()),
            ],
            options={
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="DaySheet",
            fields=[],
            options={
                "verbose_name": "day sheet",
                "verbose_name_plural": "day sheet",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("scheduling.appointment",),
        ),
        migrations.CreateModel(
            name="PatientSearch",
            fields=[],
            options={
                "verbose_name": "find a patient",
                "verbose_name_plural": "find a patient",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("scheduling.patient",),
        ),
        migrations.CreateModel(
            name="Rebooking",
            fields=[],
            options={
                "verbose_name": "to rebook",
                "verbose_name_plural": "to rebook",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("scheduling.appointment",),
        ),
        migrations.CreateModel(
            name="ClinicRules",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sends_reminders",
                    models.BooleanField(
                        default=True,
                        help_text="None goes until a channel is live.",
                        verbose_name="send reminders",
                    ),
                ),
                (
                    "remind_days",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Every patient gets this one. Weekends and holidays count as days.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(14),
                        ],
                        verbose_name="reminder",
                    ),
                ),
                (
                    "extra_remind_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=1,
                        help_text="For unconfirmed visits at or above the outreach threshold. Blank for none.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="extra reminder",
                    ),
                ),
                (
                    "remind_at",
                    models.TimeField(
                        default=datetime.time(10, 0),
                        help_text="Local time.",
                        verbose_name="send from",
                    ),
                ),
                (
                    "quiet_from",
                    models.TimeField(default=datetime.time(20, 0), verbose_name="quiet from"),
                ),
                (
                    "quiet_until",
                    models.TimeField(
                        default=datetime.time(8, 0),
                        help_text="Local time. Messages wait until then.",
                        verbose_name="quiet until",
                    ),
                ),
                (
                    "is_sensitive",
                    models.BooleanField(
                        default=True,
                        help_text="Others may see a patient's phone. Untick it if messages may name the clinic.",
                        verbose_name="neutral wording",
                    ),
                ),
                (
                    "missed_visit_cost",
                    models.CharField(
                        blank=True,
                        help_text="Such as £160. Reminders then say what a missed visit costs the service.",
                        max_length=20,
                        verbose_name="cost of a missed visit",
                    ),
                ),
                (
                    "risk_threshold",
                    models.FloatField(
                        default=0.1,
                        help_text="Visits at least this likely to be missed are listed, as capacity allows.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="outreach from a risk of",
                    ),
                ),
                (
                    "deviation_threshold",
                    models.FloatField(
                        default=0.15,
                        help_text="With 15, a patient who usually misses 5% of visits is listed from 20%.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="investigate from a rise of",
                    ),
                ),
                (
                    "fewest_visits",
                    models.PositiveSmallIntegerField(
                        default=8,
                        help_text="With fewer past visits, nothing counts as unusual for the patient.",
                        verbose_name="history needed",
                    ),
                ),
                (
                    "skips_video",
                    models.BooleanField(default=False, verbose_name="skip video and phone visits"),
                ),
                (
                    "skips_admitted",
                    models.BooleanField(default=True, verbose_name="skip patients in hospital"),
                ),
                (
                    "call_script",
                    models.TextField(
                        blank=True,
                        validators=[interventions.scripts.validate_call_script],
                        verbose_name="call script",
                    ),
                ),
                (
                    "voicemail_script",
                    models.TextField(
                        blank=True,
                        validators=[interventions.scripts.validate_voicemail_script],
                        verbose_name="voicemail script",
                    ),
                ),
                (
                    "clinic",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rules",
                        to="scheduling.clinic",
                    ),
                ),
                (
                    "excluded_providers",
                    models.ManyToManyField(
                        blank=True,
                        related_name="+",
                        to="scheduling.provider",
                        verbose_name="excluded providers",
                    ),
                ),
                (
                    "excluded_visit_types",
                    models.ManyToManyField(
                        blank=True,
                        related_name="+",
                        to="scheduling.visittype",
                        verbose_name="excluded visit types",
                    ),
                ),
            ],
            options={
                "verbose_name": "calling rules",
                "verbose_name_plural": "calling rules",
                "ordering": ["clinic__name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReminderRules",
            fields=[],
            options={
                "verbose_name": "reminder schedule",
                "proxy": True,
                "default_permissions": ["view", "change"],
                "indexes": [],
                "constraints": [],
            },
            bases=("interventions.clinicrules",),
        ),
        migrations.CreateModel(
            name="Defaults",
            fields=[
                (
                    "notice_hours",
                    models.PositiveSmallIntegerField(
                        default=24,
                        help_text="A cancellation or move with less notice than this counts as a lost slot.",
                        verbose_name="notice period",
                    ),
                ),
                (
                    "sends_reminders",
                    models.BooleanField(
                        default=True,
                        help_text="None goes until a channel is live.",
                        verbose_name="send reminders",
                    ),
                ),
                (
                    "remind_days",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Every patient gets this one. Weekends and holidays count as days.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(14),
                        ],
                        verbose_name="reminder",
                    ),
                ),
                (
                    "extra_remind_days",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=1,
                        help_text="For unconfirmed visits at or above the outreach threshold. Blank for none.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="extra reminder",
                    ),
                ),
                (
                    "remind_at",
                    models.TimeField(
                        default=datetime.time(10, 0),
                        help_text="Local time.",
                        verbose_name="send from",
                    ),
                ),
                (
                    "quiet_from",
                    models.TimeField(default=datetime.time(20, 0), verbose_name="quiet from"),
                ),
                (
                    "quiet_until",
                    models.TimeField(
                        default=datetime.time(8, 0),
                        help_text="Local time. Messages wait until then.",
                        verbose_name="quiet until",
                    ),
                ),
                (
                    "is_sensitive",
                    models.BooleanField(
                        default=True,
                        help_text="Others may see a patient's phone. Untick it if messages may name the clinic.",
                        verbose_name="neutral wording",
                    ),
                ),
                (
                    "missed_visit_cost",
                    models.CharField(
                        blank=True,
                        help_text="Such as £160. Reminders then say what a missed visit costs the service.",
                        max_length=20,
                        verbose_name="cost of a missed visit",
                    ),
                ),
                (
                    "run_time",
                    models.TimeField(
                        default=datetime.time(5, 0),
                        help_text="Local time. Set it after the night's appointments have arrived.",
                        verbose_name="make the list at",
                    ),
                ),
                (
                    "is_shadow",
                    models.BooleanField(
                        default=False,
                        help_text="Score every night but list nobody, to see how it does before calls begin.",
                        verbose_name="shadow mode",
                    ),
                ),
                (
                    "outreach_capacity",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="Patients at the highest risk. Those being tried again count too.",
                        validators=[django.core.validators.MaxValueValidator(10000)],
                        verbose_name="outreach calls a day",
                    ),
                ),
                (
                    "outreach_by_weekday",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        validators=[interventions.models.settings.validate_by_weekday],
                        verbose_name="outreach by weekday",
                    ),
                ),
                (
                    "investigate_capacity",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="Patients whose risk is unusual for them.",
                        validators=[django.core.validators.MaxValueValidator(10000)],
                        verbose_name="investigate calls a day",
                    ),
                ),
                (
                    "investigate_by_weekday",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        validators=[interventions.models.settings.validate_by_weekday],
                        verbose_name="investigate by weekday",
                    ),
                ),
                (
                    "earliest_days",
                    models.PositiveSmallIntegerField(
                        default=1,
                        help_text="With 1, Friday's list starts with Monday's visits.",
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="nearest visits",
                    ),
                ),
                (
                    "latest_days",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Calling earlier leaves more time to give a freed slot to someone else.",
                        validators=[django.core.validators.MaxValueValidator(20)],
                        verbose_name="furthest visits",
                    ),
                ),
                (
                    "settle_days",
                    models.PositiveSmallIntegerField(
                        default=2,
                        help_text="With 2, a patient who booked yesterday is not called until tomorrow.",
                        verbose_name="wait after booking",
                    ),
                ),
                (
                    "cooldown_days",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="How long a patient whom this team has reached is left alone.",
                        verbose_name="cool-down",
                    ),
                ),
                (
                    "most_attempts",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="How many times to try a patient who does not answer.",
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="attempts",
                    ),
                ),
                (
                    "risk_threshold",
                    models.FloatField(
                        default=0.1,
                        help_text="Visits at least this likely to be missed are listed, as capacity allows.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="outreach from a risk of",
                    ),
                ),
                (
                    "deviation_threshold",
                    models.FloatField(
                        default=0.15,
                        help_text="With 15, a patient who usually misses 5% of visits is listed from 20%.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                        verbose_name="investigate from a rise of",
                    ),
                ),
                (
                    "fewest_visits",
                    models.PositiveSmallIntegerField(
                        default=8,
                        help_text="With fewer past visits, nothing counts as unusual for the patient.",
                        verbose_name="history needed",
                    ),
                ),
                (
                    "skips_video",
                    models.BooleanField(default=False, verbose_name="skip video and phone visits"),
                ),
                (
                    "skips_admitted",
                    models.BooleanField(default=True, verbose_name="skip patients in hospital"),
                ),
                (
                    "call_script",
                    models.TextField(
                        blank=True,
                        validators=[interventions.scripts.validate_call_script],
                        verbose_name="call script",
                    ),
                ),
                (
                    "voicemail_script",
                    models.TextField(
                        blank=True,
                        validators=[interventions.scripts.validate_voicemail_script],
                        verbose_name="voicemail script",
                    ),
                ),
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
            ],
            options={
                "verbose_name": "defaults",
                "verbose_name_plural": "defaults",
                "default_permissions": ["view", "change"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("earliest_days__range", (1, models.F("latest_days"))),
                            ("latest_days__lte", 20),
                        ),
                        name="defaults_looks_a_sensible_way_ahead",
                        violation_error_message="The nearest visits can't be beyond the furthest.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("extra_remind_days", None),
                            ("extra_remind_days__lt", models.F("remind_days")),
                            _connector="OR",
                        ),
                        name="defaults_sends_the_extra_reminder_second",
                        violation_error_message="The extra reminder must be the nearer to the visit.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("quiet_from", models.F("quiet_until")), _negated=True),
                        name="defaults_has_quiet_hours",
                        violation_error_message="Quiet hours can't end when they begin.",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("deviation_threshold__range", (0, 1)),
                            ("risk_threshold__range", (0, 1)),
                        ),
                        name="defaults_has_thresholds_from_0_to_1",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("id", 1)), name="there_is_one_set_of_defaults"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="FreedSlot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Free"),
                            ("taken", "Accepted, to be booked"),
                            ("refilled", "Refilled from the waitlist"),
                            ("rebooked", "Booked some other way"),
                            ("withdrawn", "Not free after all"),
                            ("unused", "Left empty"),
                        ],
                        db_index=True,
                        default="open",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                (
                    "appointment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="freed_slot",
                        to="scheduling.appointment",
                    ),
                ),
            ],
            options={
                "verbose_name": "freed slot",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Intervention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("is_inbound", models.BooleanField(default=False, verbose_name="they rang us")),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("reached", "Reached"),
                            ("call_back", "Call back"),
                            ("voicemail", "Left a voicemail"),
                            ("no_answer", "No answer"),
                            ("wrong_number", "Wrong number"),
                        ],
                        max_length=20,
                        verbose_name="result",
                    ),
                ),
                ("phone", models.CharField(blank=True, max_length=200, verbose_name="number")),
                ("call_back_at", models.DateTimeField(null=True, verbose_name="call back at")),
                ("note", models.TextField(blank=True, verbose_name="note")),
                ("started_at", models.DateTimeField(null=True, verbose_name="started")),
                ("made_at", models.DateTimeField(db_index=True, verbose_name="when")),
                ("undone_at", models.DateTimeField(null=True, verbose_name="undone")),
                ("clinics", models.ManyToManyField(related_name="+", to="scheduling.clinic")),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="interventions",
                        to="scheduling.patient",
                    ),
                ),
            ],
            options={
                "verbose_name": "call",
                "ordering": ["made_at", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Message",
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
                        choices=interventions.messages.kinds.kind_choices,
                        max_length=30,
                        verbose_name="kind",
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("token", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("previewed", "Preview only"),
                            ("skipped", "Not sent"),
                            ("sending", "Sending"),
                            ("unknown", "May have been sent"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("failed", "Not delivered"),
                        ],
                        default="waiting",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("reason", models.CharField(blank=True, max_length=200, verbose_name="why")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, verbose_name="planned"
                    ),
                ),
                ("due_at", models.DateTimeField(verbose_name="due")),
                ("expires_at", models.DateTimeField(verbose_name="too late from")),
                (
                    "medium",
                    models.CharField(
                        blank=True,
                        choices=[("sms", "Text message"), ("email", "E-mail")],
                        max_length=10,
                        verbose_name="channel",
                    ),
                ),
                ("address", models.CharField(blank=True, max_length=200, verbose_name="to")),
                ("subject", models.CharField(blank=True, max_length=200, verbose_name="subject")),
                ("text", models.TextField(blank=True, verbose_name="text")),
                ("sent_at", models.DateTimeField(null=True, verbose_name="sent")),
                (
                    "provider_id",
                    models.CharField(blank=True, max_length=100, verbose_name="provider's id"),
                ),
                ("address_is_dead", models.BooleanField(default=False)),
                (
                    "clinic",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.clinic",
                        verbose_name="clinic",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="messages",
                        to="scheduling.patient",
                        verbose_name="patient",
                    ),
                ),
            ],
            options={
                "verbose_name": "message",
            },
        ),
        migrations.CreateModel(
            name="MessageTemplate",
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
                        choices=interventions.messages.kinds.kind_choices,
                        max_length=30,
                        verbose_name="kind",
                    ),
                ),
                (
                    "language",
                    models.CharField(
                        help_text="A code or a name, such as es or Spanish.",
                        max_length=50,
                        verbose_name="language",
                    ),
                ),
                (
                    "also_called",
                    models.CharField(
                        blank=True,
                        help_text="Your sources' other words for this language, with commas between.",
                        max_length=200,
                        verbose_name="also written as",
                    ),
                ),
                ("text", models.TextField(max_length=1000, verbose_name="wording")),
                (
                    "neutral_text",
                    models.TextField(
                        help_text="For sensitive clinics. It must not say where the patient is being seen.",
                        max_length=1000,
                        verbose_name="neutral wording",
                    ),
                ),
                (
                    "cost_line",
                    models.CharField(
                        blank=True,
                        help_text="Added for clinics that state what a missed visit costs.",
                        max_length=200,
                        verbose_name="line on the cost",
                    ),
                ),
                (
                    "reply_line",
                    models.CharField(
                        blank=True,
                        help_text="Never ask for CANCEL or YES: carriers take them as STOP and START.",
                        max_length=200,
                        verbose_name="last line of a text",
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        help_text="It shows on a locked phone, so it is neutral for every clinic.",
                        max_length=150,
                        verbose_name="subject of an e-mail",
                    ),
                ),
                (
                    "unsubscribe_line",
                    models.CharField(max_length=200, verbose_name="last line of an e-mail"),
                ),
            ],
            options={
                "verbose_name": "message wording",
                "ordering": ["kind", "language"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("kind", "language"),
                        name="kind_has_one_wording_in_a_language",
                        violation_error_message="This kind already has wording in this language.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="MessageVisit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("once_as", models.CharField(blank=True, max_length=50)),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="interventions.message",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="message",
            name="visits",
            field=models.ManyToManyField(
                related_name="messages",
                through="interventions.MessageVisit",
                to="scheduling.appointment",
            ),
        ),
        migrations.CreateModel(
            name="Offer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Offered"),
                            ("accepted", "Accepted"),
                            ("booked", "Booked"),
                            ("declined", "Declined"),
                            ("lapsed", "Not answered in time"),
                            ("gone", "No longer free"),
                            ("fell_through", "Accepted, but not booked"),
                        ],
                        db_index=True,
                        default="open",
                        max_length=20,
                        verbose_name="state",
                    ),
                ),
                ("by_call", models.BooleanField(default=False, verbose_name="by phone")),
                ("made_at", models.DateTimeField(db_index=True, verbose_name="offered")),
                ("expires_at", models.DateTimeField(verbose_name="open until")),
                (
                    "slot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="offers",
                        to="interventions.freedslot",
                    ),
                ),
            ],
            options={
                "verbose_name": "offer",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="OwnAnswer",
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
                            ("confirmed", "Confirmed"),
                            ("move", "Wants to move"),
                            ("cancel", "Cancelled"),
                        ],
                        max_length=20,
                        verbose_name="answer",
                    ),
                ),
                (
                    "via",
                    models.CharField(
                        choices=[
                            ("link", "The patient, by link"),
                            ("reply", "The patient, by text"),
                        ],
                        max_length=10,
                        verbose_name="from",
                    ),
                ),
                ("made_at", models.DateTimeField(verbose_name="when")),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="own_answers",
                        to="scheduling.appointment",
                    ),
                ),
            ],
            options={
                "ordering": ["made_at", "pk"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="FollowUp",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("asked_at", models.DateTimeField(verbose_name="asked")),
                (
                    "via",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("link", "The patient, by link"),
                            ("reply", "The patient, by text"),
                        ],
                        max_length=10,
                        verbose_name="from",
                    ),
                ),
                ("details", models.TextField(blank=True, verbose_name="details")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("move", "Move the visit"),
                            ("cancel", "Enter the cancellation"),
                            ("transport", "Help with transport"),
                            ("interpreter", "Book an interpreter"),
                            ("cost", "Help with the cost"),
                            ("childcare", "Help with childcare"),
                            ("access", "Help with access"),
                            ("ring", "Ring the patient"),
                            ("reply", "Read their text"),
                            ("offer", "Ring to offer a freed slot"),
                            ("book", "Book the freed slot"),
                        ],
                        max_length=20,
                        verbose_name="to do",
                    ),
                ),
                (
                    "new_slot_id",
                    models.CharField(blank=True, max_length=200, verbose_name="slot id"),
                ),
                ("new_start", models.DateTimeField(null=True, verbose_name="move to")),
                ("new_provider", models.CharField(blank=True, max_length=200, verbose_name="with")),
                (
                    "closed_as",
                    models.CharField(
                        blank=True,
                        choices=[("done", "Done"), ("dropped", "No longer needed")],
                        max_length=10,
                        verbose_name="closed as",
                    ),
                ),
                ("closed_at", models.DateTimeField(null=True, verbose_name="closed")),
                (
                    "appointment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="follow_ups",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "clinic",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.clinic",
                    ),
                ),
                (
                    "closed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="follow_ups",
                        to="scheduling.patient",
                    ),
                ),
                (
                    "intervention",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="follow_ups",
                        to="interventions.intervention",
                    ),
                ),
                (
                    "offer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="follow_ups",
                        to="interventions.offer",
                    ),
                ),
                (
                    "own_answer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="follow_ups",
                        to="interventions.ownanswer",
                    ),
                ),
            ],
            options={
                "verbose_name": "follow-up",
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "arm",
                    models.CharField(
                        choices=[
                            ("call", "Call and usual reminder"),
                            ("control", "Usual reminder alone"),
                        ],
                        max_length=10,
                        verbose_name="arm",
                    ),
                ),
                ("randomised_at", models.DateTimeField()),
                ("stratum", models.CharField(max_length=300)),
                ("place", models.PositiveIntegerField()),
                (
                    "patient",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="participations",
                        to="scheduling.patient",
                    ),
                ),
                (
                    "pilot",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participants",
                        to="interventions.pilot",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PatientLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="interventions.message",
                    ),
                ),
                (
                    "offer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="interventions.offer",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="scheduling.patient",
                    ),
                ),
                ("visits", models.ManyToManyField(related_name="+", to="scheduling.appointment")),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="InterimLook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                (
                    "pilot",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="looks",
                        to="interventions.pilot",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="BenefitModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "policy",
                    models.CharField(
                        choices=risk.models.trained.policy_choices,
                        max_length=40,
                        verbose_name="a miss is",
                    ),
                ),
                ("look", models.PositiveSmallIntegerField(verbose_name="comparison")),
                ("has_won", models.BooleanField(verbose_name="won")),
                ("visits", models.PositiveIntegerField(verbose_name="visits")),
                ("last_day", models.DateField(verbose_name="visits up to")),
                ("had_risk_model", models.BooleanField()),
                ("stored_study", models.TextField(editable=False)),
                ("checksum", models.CharField(editable=False, max_length=64)),
                ("fitted_at", models.DateTimeField(auto_now_add=True, verbose_name="fitted")),
                ("fitted_by", models.CharField(max_length=200, verbose_name="fitted by")),
                (
                    "pilots",
                    models.ManyToManyField(related_name="benefit_models", to="interventions.pilot"),
                ),
            ],
            options={
                "verbose_name": "benefit model",
                "verbose_name_plural": "rank by benefit",
                "default_permissions": ["view", "add", "change"],
            },
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("provider_id", models.CharField(max_length=100, verbose_name="provider's id")),
                ("address", models.CharField(max_length=200, verbose_name="from")),
                ("text", models.TextField(blank=True, verbose_name="text")),
                ("received_at", models.DateTimeField(db_index=True, verbose_name="received")),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("confirmed", "Confirmed"),
                            ("cancel", "Asked to cancel"),
                            ("stopped", "Texts stopped"),
                            ("started", "Texts allowed again"),
                            ("bare_cancel", "Texts stopped, but they may mean to cancel"),
                            ("shared", "Could be from another patient on this number"),
                            ("unclear", "Not clear which visit it means"),
                            ("too_late", "The visit or the patient's details have changed"),
                            ("words", "For staff to read"),
                        ],
                        max_length=20,
                        verbose_name="taken as",
                    ),
                ),
                ("read_at", models.DateTimeField(null=True, verbose_name="read")),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="interventions.message",
                    ),
                ),
            ],
            options={
                "verbose_name": "reply",
                "verbose_name_plural": "replies",
                "ordering": ["received_at", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("enrolled_at", models.DateTimeField()),
                ("booked", models.PositiveIntegerField()),
                ("eligible", models.PositiveIntegerField()),
                (
                    "pilot",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="interventions.pilot",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_first", models.BooleanField()),
                ("by_model", models.BooleanField()),
                ("by_rule", models.BooleanField()),
                (
                    "appointment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolment",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "score",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="risk.score",
                    ),
                ),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="interventions.participant",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="enrolments",
                        to="interventions.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("date", models.DateField(verbose_name="date")),
                ("is_replay", models.BooleanField(verbose_name="replay")),
                ("started_at", models.DateTimeField(verbose_name="last started")),
                ("started_by", models.CharField(max_length=200, verbose_name="started by")),
                ("error", models.CharField(blank=True, max_length=200, verbose_name="error")),
                ("published_at", models.DateTimeField(null=True, verbose_name="published")),
                ("moment", models.DateTimeField(null=True, verbose_name="scored as of")),
                (
                    "benefit_obstacle",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("damaged", "The stored benefit model is damaged."),
                            ("lost", "Ranking by benefit did not beat ranking by risk."),
                            (
                                "overturned",
                                "A later comparison, on more data, did not confirm the win.",
                            ),
                            (
                                "other_policy",
                                "What counts as a miss has changed since the comparison.",
                            ),
                            (
                                "other_risks",
                                "Risk is no longer worked out as it was in the comparison.",
                            ),
                            (
                                "untried",
                                "Too few of the randomised visits were at this team's clinics.",
                            ),
                            (
                                "worse_here",
                                "Among this team's own patients, it did worse than risk.",
                            ),
                        ],
                        max_length=20,
                    ),
                ),
                ("list_day", models.DateField(null=True, verbose_name="list for")),
                ("first_day", models.DateField(null=True, verbose_name="visits from")),
                ("last_day", models.DateField(null=True, verbose_name="visits to")),
                (
                    "nights_missed",
                    models.PositiveIntegerField(default=0, verbose_name="nights missed before it"),
                ),
                ("scored", models.PositiveIntegerField(default=0, verbose_name="scored")),
                ("outreach", models.PositiveIntegerField(default=0, verbose_name="outreach")),
                ("investigate", models.PositiveIntegerField(default=0, verbose_name="investigate")),
                (
                    "benefit_model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="interventions.benefitmodel",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="risk.riskmodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "nightly run",
            },
        ),
        migrations.CreateModel(
            name="CutOffEstimate",
            fields=[],
            options={
                "verbose_name": "without randomising",
                "verbose_name_plural": "without randomising",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("interventions.run",),
        ),
        migrations.CreateModel(
            name="Dashboard",
            fields=[],
            options={
                "verbose_name": "dashboard",
                "verbose_name_plural": "dashboard",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("interventions.run",),
        ),
        migrations.CreateModel(
            name="DiaryWhatIf",
            fields=[],
            options={
                "verbose_name": "diary what-if",
                "verbose_name_plural": "diary what-if",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("interventions.run",),
        ),
        migrations.CreateModel(
            name="ExpectedAttendance",
            fields=[],
            options={
                "verbose_name": "expected attendance",
                "verbose_name_plural": "expected attendance",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("interventions.run",),
        ),
        migrations.CreateModel(
            name="MonthlyReport",
            fields=[],
            options={
                "verbose_name": "monthly report",
                "verbose_name_plural": "monthly report",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("interventions.run",),
        ),
        migrations.CreateModel(
            name="Silence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("address", models.CharField(max_length=200)),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("stop", "The number has replied STOP"),
                            ("unsubscribed", "The address has unsubscribed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("since", models.DateTimeField()),
                ("lifted_at", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("lifted_at", None)),
                        fields=("address",),
                        name="address_is_silenced_once",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField()),
                ("basis", models.CharField(blank=True, max_length=200)),
                ("visits", models.TextField(blank=True)),
                ("calls", models.TextField(blank=True)),
                (
                    "clinic",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.clinic",
                    ),
                ),
            ],
            options={
                "verbose_name": "monthly tally",
                "verbose_name_plural": "monthly tallies",
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "run_time",
                    models.TimeField(
                        default=datetime.time(5, 0),
                        help_text="Local time. Set it after the night's appointments have arrived.",
                        verbose_name="make the list at",
                    ),
                ),
                (
                    "is_shadow",
                    models.BooleanField(
                        default=False,
                        help_text="Score every night but list nobody, to see how it does before calls begin.",
                        verbose_name="shadow mode",
                    ),
                ),
                (
                    "outreach_capacity",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="Patients at the highest risk. Those being tried again count too.",
                        validators=[django.core.validators.MaxValueValidator(10000)],
                        verbose_name="outreach calls a day",
                    ),
                ),
                (
                    "outreach_by_weekday",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        validators=[interventions.models.settings.validate_by_weekday],
                        verbose_name="outreach by weekday",
                    ),
                ),
                (
                    "investigate_capacity",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="Patients whose risk is unusual for them.",
                        validators=[django.core.validators.MaxValueValidator(10000)],
                        verbose_name="investigate calls a day",
                    ),
                ),
                (
                    "investigate_by_weekday",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        validators=[interventions.models.settings.validate_by_weekday],
                        verbose_name="investigate by weekday",
                    ),
                ),
                (
                    "earliest_days",
                    models.PositiveSmallIntegerField(
                        default=1,
                        help_text="With 1, Friday's list starts with Monday's visits.",
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="nearest visits",
                    ),
                ),
                (
                    "latest_days",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="Calling earlier leaves more time to give a freed slot to someone else.",
                        validators=[django.core.validators.MaxValueValidator(20)],
                        verbose_name="furthest visits",
                    ),
                ),
                (
                    "settle_days",
                    models.PositiveSmallIntegerField(
                        default=2,
                        help_text="With 2, a patient who booked yesterday is not called until tomorrow.",
                        verbose_name="wait after booking",
                    ),
                ),
                (
                    "cooldown_days",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="How long a patient whom this team has reached is left alone.",
                        verbose_name="cool-down",
                    ),
                ),
                (
                    "most_attempts",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="How many times to try a patient who does not answer.",
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="attempts",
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
                    "benefit_model",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="teams",
                        to="interventions.benefitmodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "team",
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="run",
            name="team",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="runs",
                to="interventions.team",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="interventions.team",
            ),
        ),
        migrations.AddField(
            model_name="pilot",
            name="teams",
            field=models.ManyToManyField(
                related_name="pilots", to="interventions.team", verbose_name="teams"
            ),
        ),
        migrations.AddField(
            model_name="clinicrules",
            name="team",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="rules",
                to="interventions.team",
            ),
        ),
        migrations.CreateModel(
            name="GettingStarted",
            fields=[],
            options={
                "verbose_name": "getting started",
                "verbose_name_plural": "getting started",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("interventions.team",),
        ),
        migrations.CreateModel(
            name="WaitlistEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stored_at", models.DateTimeField(auto_now=True, db_index=True)),
                (
                    "duration_minutes",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                        verbose_name="minutes needed",
                    ),
                ),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Routine"), (1, "Soon"), (2, "Urgent")],
                        default=0,
                        verbose_name="priority",
                    ),
                ),
                ("waiting_since", models.DateField(verbose_name="waiting since")),
                (
                    "weekdays",
                    models.CharField(default="1234567", max_length=7, verbose_name="days"),
                ),
                (
                    "earliest_time",
                    models.TimeField(blank=True, null=True, verbose_name="starting from"),
                ),
                (
                    "latest_time",
                    models.TimeField(blank=True, null=True, verbose_name="starting by"),
                ),
                ("first_day", models.DateField(blank=True, null=True, verbose_name="not before")),
                ("last_day", models.DateField(blank=True, null=True, verbose_name="not after")),
                (
                    "notice_hours",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(336),
                        ],
                        verbose_name="hours of notice",
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=300, verbose_name="note")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("booked", "Booked"),
                            ("removed", "Taken off"),
                            ("ended", "No longer applies"),
                        ],
                        default="waiting",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                (
                    "added_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "booked_as",
                    models.ForeignKey(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "clinic",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.clinic",
                        verbose_name="clinic",
                    ),
                ),
                (
                    "instead_of",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waitlist_entries",
                        to="scheduling.patient",
                    ),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.provider",
                    ),
                ),
                (
                    "visit_type",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.visittype",
                    ),
                ),
            ],
            options={
                "verbose_name": "waitlist entry",
                "verbose_name_plural": "waitlist",
                "default_permissions": ["view", "add", "change"],
            },
        ),
        migrations.AddField(
            model_name="offer",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="offers",
                to="interventions.waitlistentry",
            ),
        ),
        migrations.CreateModel(
            name="WebhookDelivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("list.ready", "List ready"),
                            ("list.changed", "List changed"),
                            ("appointment.confirmed", "Patient confirmed"),
                            ("appointment.cancellation_requested", "Cancellation requested"),
                            ("appointment.move_requested", "Move requested"),
                            ("appointment.answer_withdrawn", "Answer withdrawn"),
                            ("waitlist.offer_accepted", "Waitlist offer accepted"),
                            ("endpoint.test", "Test"),
                        ],
                        max_length=50,
                        verbose_name="event",
                    ),
                ),
                ("body", models.TextField(verbose_name="body")),
                ("given_in", models.CharField(blank=True, max_length=100)),
                ("is_withdrawn", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(db_index=True, verbose_name="happened")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("dropped", "No longer true"),
                        ],
                        default="waiting",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("due_at", models.DateTimeField(null=True, verbose_name="next attempt")),
                ("tries", models.PositiveIntegerField(default=0, verbose_name="attempts")),
                ("tries_before_resend", models.PositiveIntegerField(default=0)),
                (
                    "appointment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="scheduling.appointment",
                    ),
                ),
            ],
            options={
                "verbose_name": "webhook delivery",
                "verbose_name_plural": "webhook deliveries",
            },
        ),
        migrations.CreateModel(
            name="WebhookAttempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("made_at", models.DateTimeField(verbose_name="when")),
                ("milliseconds", models.PositiveIntegerField(verbose_name="milliseconds")),
                ("status", models.PositiveSmallIntegerField(null=True, verbose_name="status")),
                ("problem", models.CharField(blank=True, max_length=500, verbose_name="problem")),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="interventions.webhookdelivery",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="WebhookEndpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True, verbose_name="name")),
                (
                    "url",
                    models.CharField(
                        help_text="Such as https://pas.example.org/showup.",
                        max_length=500,
                        verbose_name="address",
                    ),
                ),
                ("events", models.JSONField(default=list, verbose_name="events")),
                (
                    "is_on",
                    models.BooleanField(
                        default=True,
                        help_text="What happens while it is off is not sent later.",
                        verbose_name="switched on",
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=interventions.models.webhooks.new_secret,
                        editable=False,
                        max_length=100,
                    ),
                ),
                ("secret_version", models.PositiveIntegerField(default=1, editable=False)),
                ("old_secret", models.CharField(blank=True, editable=False, max_length=100)),
                ("old_secret_until", models.DateTimeField(editable=False, null=True)),
                ("failing_since", models.DateTimeField(editable=False, null=True)),
                ("is_gone", models.BooleanField(default=False, editable=False)),
                ("claimed_until", models.DateTimeField(editable=False, null=True)),
                (
                    "clinics",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Tick none for all of the source's clinics.",
                        related_name="+",
                        to="scheduling.clinic",
                        verbose_name="only these clinics",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        help_text="It hears only of this source's visits, by this source's ids.",
                        limit_choices_to={"is_test": False},
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="scheduling.source",
                        verbose_name="source",
                    ),
                ),
            ],
            options={
                "verbose_name": "webhook",
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="webhookdelivery",
            name="endpoint",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deliveries",
                to="interventions.webhookendpoint",
                verbose_name="webhook",
            ),
        ),
        migrations.CreateModel(
            name="WorkItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("outreach", "Outreach"),
                            ("investigate", "Investigate"),
                            ("standard", "Standard"),
                        ],
                        max_length=20,
                        verbose_name="queue",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "To call"),
                            ("claimed", "Being called"),
                            ("done", "Done"),
                            ("expired", "Expired"),
                            ("removed", "Taken off"),
                            ("replay", "Replay"),
                        ],
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0, verbose_name="attempts")),
                ("retry_at", models.DateTimeField(null=True, verbose_name="try again from")),
                (
                    "claimed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "patient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="work_items",
                        to="scheduling.patient",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="interventions.run",
                        verbose_name="latest run",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="items",
                        to="interventions.team",
                    ),
                ),
            ],
            options={
                "verbose_name": "worklist",
                "verbose_name_plural": "worklist",
            },
        ),
        migrations.CreateModel(
            name="ListChange",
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
                            ("added", "Added to the list"),
                            ("removed", "Taken off the list"),
                            ("settled", "Needs no rebooking"),
                        ],
                        max_length=10,
                        verbose_name="change",
                    ),
                ),
                ("reason", models.CharField(max_length=300, verbose_name="reason")),
                ("made_at", models.DateTimeField(verbose_name="when")),
                ("replaced_at", models.DateTimeField(null=True, verbose_name="replaced")),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="list_changes",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="interventions.workitem",
                    ),
                ),
            ],
            options={
                "verbose_name": "list change",
                "ordering": ["made_at", "pk"],
            },
        ),
        migrations.AddField(
            model_name="intervention",
            name="item",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="interventions",
                to="interventions.workitem",
            ),
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "queue",
                    models.CharField(
                        choices=[
                            ("outreach", "Outreach"),
                            ("investigate", "Investigate"),
                            ("standard", "Standard"),
                        ],
                        max_length=20,
                        verbose_name="queue",
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("unusual", "Unusual for this patient"),
                            ("at_risk", "Risk is at or above the threshold"),
                            ("pilot", "A pilot chose this visit for a call"),
                            ("same_call", "The patient is being called already"),
                            ("low_risk", "Risk is below the threshold"),
                            ("over_capacity", "The list was full"),
                            ("displaced", "A patient who ranked higher took the place"),
                            ("shadow", "The team is in shadow mode"),
                            ("control", "A pilot gives this patient the usual reminder alone"),
                            ("deceased", "The patient has died"),
                            ("opted_out", "The patient must not be contacted"),
                            ("test", "This came from a test message"),
                            ("not_booked", "The visit is no longer booked"),
                            (
                                "status_held",
                                "The visit's latest status is unknown and held for review",
                            ),
                            ("vanished", "The visit has vanished from the source's file"),
                            ("past", "The visit's time has passed"),
                            ("other_team", "The visit is now another team's"),
                            ("confirmed", "The patient has confirmed"),
                            ("change_requested", "The patient has asked to cancel or move"),
                            ("visit_type", "This visit type is excluded"),
                            ("provider", "This provider's visits are excluded"),
                            ("video", "Video and phone visits are excluded"),
                            ("admitted", "The patient is in hospital"),
                            ("removed", "Staff took the visit off the list"),
                            ("just_booked", "The visit was only just booked"),
                            ("just_reached", "The patient was only just reached"),
                            ("wrong_number", "Every phone number on record is wrong"),
                            ("tried", "Calling about this visit is finished"),
                        ],
                        max_length=20,
                        verbose_name="why",
                    ),
                ),
                (
                    "benefit",
                    models.FloatField(null=True, verbose_name="expected benefit of a call"),
                ),
                ("benefit_rank", models.FloatField(null=True)),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "score",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="risk.score",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="interventions.run",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="interventions.workitem",
                    ),
                ),
            ],
            options={
                "verbose_name": "decision",
            },
        ),
        migrations.CreateModel(
            name="Barrier",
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
                            ("transport", "Transport"),
                            ("interpreter", "Interpreter"),
                            ("cost", "Cost"),
                            ("childcare", "Childcare"),
                            ("access", "Access"),
                        ],
                        max_length=20,
                        verbose_name="barrier",
                    ),
                ),
                (
                    "help",
                    models.CharField(
                        choices=[
                            ("none", "Mentioned"),
                            ("given", "Help given"),
                            ("promised", "Help promised"),
                        ],
                        max_length=20,
                        verbose_name="help",
                    ),
                ),
                (
                    "intervention",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="barriers",
                        to="interventions.intervention",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("intervention", "kind"), name="call_names_a_barrier_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Answer",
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
                            ("confirmed", "Confirmed"),
                            ("move", "Wants to move"),
                            ("cancel", "Cancelled"),
                        ],
                        max_length=20,
                        verbose_name="answer",
                    ),
                ),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "intervention",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="interventions.intervention",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("intervention", "appointment"), name="call_has_one_answer_a_visit"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="messagevisit",
            constraint=models.UniqueConstraint(
                condition=models.Q(("once_as__gt", "")),
                fields=("appointment", "once_as"),
                name="visit_gets_each_reminder_once",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("state", "waiting")), fields=["due_at"], name="message_outbox"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("state", "sending")), fields=["sent_at"], name="being_sent"
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(fields=["address", "sent_at"], name="messages_by_address"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                fields=("kind", "key"), name="message_is_queued_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("state__in", ["waiting", "skipped"]),
                    models.Q(("address__gt", ""), ("sent_at__isnull", False)),
                    _connector="OR",
                ),
                name="sent_message_says_where_and_when",
            ),
        ),
        migrations.AddIndex(
            model_name="followup",
            index=models.Index(
                condition=models.Q(("new_start__isnull", False)),
                fields=["new_start"],
                name="chosen_slots",
            ),
        ),
        migrations.AddConstraint(
            model_name="followup",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("appointment__isnull", False), ("kind__in", ["move", "cancel"])),
                    models.Q(
                        models.Q(("kind__in", ["move", "cancel"]), _negated=True),
                        ("appointment", None),
                    ),
                    _connector="OR",
                ),
                name="request_names_its_visit",
            ),
        ),
        migrations.AddConstraint(
            model_name="followup",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("closed_as", ""), ("closed_at", None), ("closed_by", None)),
                    models.Q(("closed_as__gt", ""), ("closed_at__isnull", False)),
                    _connector="OR",
                ),
                name="closed_follow_up_says_how_and_when",
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                fields=("pilot", "patient"), name="patient_has_one_arm"
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                fields=("pilot", "stratum", "place"), name="place_in_a_block_is_used_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="interimlook",
            constraint=models.UniqueConstraint(
                fields=("pilot", "day"), name="looks_count_once_a_day"
            ),
        ),
        migrations.AddConstraint(
            model_name="benefitmodel",
            constraint=models.UniqueConstraint(
                fields=("policy", "look"), name="each_look_is_taken_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="reply",
            constraint=models.UniqueConstraint(
                fields=("provider_id", "message"), name="reply_is_taken_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="reply",
            constraint=models.UniqueConstraint(
                condition=models.Q(("message", None)),
                fields=("provider_id",),
                name="stray_text_is_taken_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_first", True)),
                fields=("participant",),
                name="one_visit_comes_first",
            ),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                fields=("clinic", "month"), name="month_is_tallied_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("earliest_days__range", (1, models.F("latest_days"))), ("latest_days__lte", 20)
                ),
                name="team_looks_a_sensible_way_ahead",
                violation_error_message="The nearest visits can't be beyond the furthest.",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("team", "date"), name="team_runs_once_a_date"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("published_at", None),
                    models.Q(("list_day__isnull", False), ("moment__isnull", False)),
                    _connector="OR",
                ),
                name="published_run_has_a_list_day",
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                fields=("pilot", "team", "day"), name="team_enrols_once_a_day"
            ),
        ),
        migrations.AddConstraint(
            model_name="pilot",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("started_at", None),
                    models.Q(
                        ("approval_reference__gt", ""),
                        ("approved_by__gt", ""),
                        ("approved_on__isnull", False),
                    ),
                    _connector="OR",
                ),
                name="pilot_starts_with_an_approval",
            ),
        ),
        migrations.AddConstraint(
            model_name="pilot",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("earliest_days", None), ("latest_days", None)),
                    models.Q(
                        ("earliest_days__isnull", False),
                        ("earliest_days__lte", models.F("latest_days")),
                        ("latest_days__isnull", False),
                    ),
                    _connector="OR",
                ),
                name="pilot_looks_a_sensible_way_ahead",
                violation_error_message="Give the nearest and the furthest visits in that order, or neither.",
            ),
        ),
        migrations.AddConstraint(
            model_name="clinicrules",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("extra_remind_days", None),
                    ("extra_remind_days__lt", models.F("remind_days")),
                    _connector="OR",
                ),
                name="clinicrules_sends_the_extra_reminder_second",
                violation_error_message="The extra reminder must be the nearer to the visit.",
            ),
        ),
        migrations.AddConstraint(
            model_name="clinicrules",
            constraint=models.CheckConstraint(
                condition=models.Q(("quiet_from", models.F("quiet_until")), _negated=True),
                name="clinicrules_has_quiet_hours",
                violation_error_message="Quiet hours can't end when they begin.",
            ),
        ),
        migrations.AddConstraint(
            model_name="clinicrules",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("deviation_threshold__range", (0, 1)), ("risk_threshold__range", (0, 1))
                ),
                name="clinicrules_has_thresholds_from_0_to_1",
            ),
        ),
        migrations.AddIndex(
            model_name="waitlistentry",
            index=models.Index(
                condition=models.Q(("state", "waiting")), fields=["clinic"], name="waitlist"
            ),
        ),
        migrations.AddConstraint(
            model_name="waitlistentry",
            constraint=models.CheckConstraint(
                condition=models.Q(("weekdays", ""), _negated=True),
                name="waiting_patient_can_come_on_some_day",
                violation_error_message="Choose at least one day.",
            ),
        ),
        migrations.AddConstraint(
            model_name="waitlistentry",
            constraint=models.CheckConstraint(
                condition=models.Q(("earliest_time__lte", models.F("latest_time"))),
                name="waitlist_hours_are_in_order",
                violation_error_message="The latest time is before the earliest.",
            ),
        ),
        migrations.AddConstraint(
            model_name="waitlistentry",
            constraint=models.CheckConstraint(
                condition=models.Q(("first_day__lte", models.F("last_day"))),
                name="waitlist_days_are_in_order",
                violation_error_message="The last day is before the first.",
            ),
        ),
        migrations.AddConstraint(
            model_name="offer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["accepted", "booked"])),
                fields=("slot",),
                name="slot_is_won_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="offer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["open", "accepted"])),
                fields=("entry",),
                name="entry_has_one_live_offer",
            ),
        ),
        migrations.AddIndex(
            model_name="webhookdelivery",
            index=models.Index(
                condition=models.Q(("state", "waiting")), fields=["due_at"], name="webhook_outbox"
            ),
        ),
        migrations.AddConstraint(
            model_name="webhookdelivery",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("due_at__isnull", False), ("state", "waiting")),
                    models.Q(models.Q(("state", "waiting"), _negated=True), ("due_at", None)),
                    _connector="OR",
                ),
                name="waiting_delivery_has_a_due_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="workitem",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ["open", "claimed"])),
                fields=("team", "patient"),
                name="patient_waits_once_in_a_team",
            ),
        ),
        migrations.AddConstraint(
            model_name="workitem",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "claimed")),
                fields=("patient",),
                name="patient_has_one_caller",
            ),
        ),
        migrations.AddConstraint(
            model_name="workitem",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("claimed_by__isnull", False),
                        ("claimed_until__isnull", False),
                        ("state", "claimed"),
                    ),
                    models.Q(
                        models.Q(("state", "claimed"), _negated=True),
                        ("claimed_by", None),
                        ("claimed_until", None),
                    ),
                    _connector="OR",
                ),
                name="claim_has_a_caller_and_an_end",
            ),
        ),
        migrations.AddConstraint(
            model_name="workitem",
            constraint=models.CheckConstraint(
                condition=models.Q(("queue__in", ["outreach", "investigate"])),
                name="work_item_is_in_a_call_queue",
            ),
        ),
        migrations.AddConstraint(
            model_name="listchange",
            constraint=models.CheckConstraint(
                condition=models.Q(("reason", ""), _negated=True), name="list_change_has_a_reason"
            ),
        ),
        migrations.AddConstraint(
            model_name="listchange",
            constraint=models.CheckConstraint(
                condition=models.Q(("kind", "settled"), ("item__isnull", False), _connector="OR"),
                name="call_list_change_names_its_work_item",
            ),
        ),
        migrations.AddConstraint(
            model_name="listchange",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None)),
                fields=("appointment",),
                name="visit_has_one_standing_list_change",
            ),
        ),
        migrations.AddConstraint(
            model_name="intervention",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("call_back_at__isnull", False), ("result", "call_back")),
                    models.Q(
                        models.Q(("result", "call_back"), _negated=True), ("call_back_at", None)
                    ),
                    _connector="OR",
                ),
                name="call_back_has_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                fields=("run", "appointment"), name="run_decides_a_visit_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("queue", "standard"),
                    models.Q(("item__isnull", False), ("queue__in", ["outreach", "investigate"])),
                    _connector="OR",
                ),
                name="listed_visit_has_a_work_item",
            ),
        ),
    ]
