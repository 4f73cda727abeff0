import django.db.models.deletion
from django.db import migrations, models

import risk.models.trained


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("scheduling", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Checkup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("made_at", models.DateTimeField(db_index=True, verbose_name="checked")),
                ("findings", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="PolicyChoice",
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
                        help_text="Takes effect with the next model that is trained.",
                        max_length=40,
                        verbose_name="a miss is",
                    ),
                ),
                ("chosen_at", models.DateTimeField(auto_now_add=True, verbose_name="chosen")),
                (
                    "chosen_by",
                    models.CharField(editable=False, max_length=200, verbose_name="chosen by"),
                ),
            ],
            options={
                "verbose_name": "label policy",
                "verbose_name_plural": "label policy",
            },
        ),
        migrations.CreateModel(
            name="RiskModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("approved", "Passed its checks"),
                            ("refused", "Refused"),
                            ("withdrawn", "Rolled back"),
                            ("damaged", "Damaged"),
                        ],
                        max_length=20,
                        verbose_name="status",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("miss_rate", "Smoothed miss rate"),
                            ("lead_time", "Lead time alone"),
                            ("last_miss", "Last miss and lead time"),
                            ("logistic", "Spline logistic regression"),
                            ("forest", "Random forest"),
                            ("lightgbm", "LightGBM"),
                            ("blend", "Blend"),
                        ],
                        max_length=20,
                        verbose_name="kind",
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
                ("data_until", models.DateTimeField(verbose_name="knows what was known before")),
                ("last_day", models.DateField(verbose_name="learned from visits up to")),
                ("stored_predictor", models.TextField(editable=False)),
                ("checksum", models.CharField(editable=False, max_length=64)),
                ("evidence", models.JSONField(editable=False)),
                ("trained_at", models.DateTimeField(auto_now_add=True, verbose_name="trained")),
                ("withdrawn_at", models.DateTimeField(null=True, verbose_name="rolled back")),
                (
                    "withdrawn_by",
                    models.CharField(blank=True, max_length=200, verbose_name="rolled back by"),
                ),
                ("damaged_at", models.DateTimeField(null=True, verbose_name="found damaged")),
            ],
            options={
                "verbose_name": "model",
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("check_name", models.CharField(max_length=200)),
                ("message", models.TextField(verbose_name="message")),
                ("raised_at", models.DateTimeField(verbose_name="raised")),
                ("emailed_at", models.DateTimeField(null=True, verbose_name="e-mailed")),
                ("cleared_at", models.DateTimeField(null=True, verbose_name="cleared")),
            ],
            options={
                "verbose_name": "alert",
                "verbose_name_plural": "monitoring",
                "ordering": ["-raised_at"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("cleared_at", None)),
                        fields=("check_name",),
                        name="check_has_one_open_alert",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Training",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField(auto_now_add=True, verbose_name="started")),
                ("started_by", models.CharField(max_length=200, verbose_name="started by")),
                ("scheduled_for", models.DateField(editable=False, null=True, unique=True)),
                ("finished_at", models.DateTimeField(null=True, verbose_name="finished")),
                ("note", models.TextField(blank=True, verbose_name="note")),
                (
                    "model",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="training",
                        to="risk.riskmodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "training",
            },
        ),
        migrations.CreateModel(
            name="Drift",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("log_odds", models.FloatField()),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="risk.riskmodel",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("model", "day"), name="drift_is_measured_once_a_day"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stored_at", models.DateTimeField(auto_now=True, db_index=True)),
                ("scored_at", models.DateTimeField(db_index=True, verbose_name="scored as of")),
                ("is_replay", models.BooleanField(verbose_name="replay")),
                ("risk", models.FloatField(verbose_name="risk")),
                (
                    "late_cancellation_risk",
                    models.FloatField(null=True, verbose_name="risk of a late cancellation"),
                ),
                ("drift", models.FloatField(verbose_name="drift correction")),
                ("baseline", models.FloatField(verbose_name="patient's baseline")),
                (
                    "baseline_visits",
                    models.PositiveIntegerField(verbose_name="visits behind the baseline"),
                ),
                ("features", models.JSONField(verbose_name="features")),
                (
                    "appointment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="scheduling.appointment",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="risk.riskmodel",
                    ),
                ),
            ],
            options={
                "verbose_name": "score",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("baseline__range", (0, 1)), ("risk__range", (0, 1))),
                        name="risk_and_baseline_are_probabilities",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Weather",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("known_from", models.DateTimeField()),
                ("max_temperature_c", models.FloatField(null=True)),
                ("precipitation_mm", models.FloatField(null=True)),
                ("max_wind_kmh", models.FloatField(null=True)),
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
                "constraints": [
                    models.UniqueConstraint(
                        fields=("clinic", "day", "known_from"), name="forecast_is_stored_once"
                    )
                ],
            },
        ),
    ]
