import django.core.validators
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "erased_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="erased"),
                ),
                ("erased_by", models.CharField(max_length=200, verbose_name="erased by")),
                ("counts", models.JSONField(default=dict)),
                ("files_left", models.PositiveIntegerField(default=0)),
                ("key_check", models.CharField(max_length=32)),
                ("readmitted_at", models.DateTimeField(null=True, verbose_name="let back in")),
                (
                    "readmitted_by",
                    models.CharField(blank=True, max_length=200, verbose_name="let back in by"),
                ),
            ],
            options={
                "verbose_name": "erasure",
                "verbose_name_plural": "export or erase",
                "default_permissions": ["view", "add", "change"],
            },
        ),
        migrations.CreateModel(
            name="Purge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "started_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="started"),
                ),
                ("started_by", models.CharField(max_length=200, verbose_name="started by")),
                (
                    "finished_at",
                    models.DateTimeField(db_index=True, null=True, verbose_name="finished"),
                ),
                ("counts", models.JSONField(default=dict)),
                ("files_left", models.PositiveIntegerField(default=0)),
            ],
            options={
                "verbose_name": "purge",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(
                        default=1, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "visit_months",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=None,
                        help_text="With their calls, and patients who have nothing newer. The model needs two years.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(24),
                            django.core.validators.MaxValueValidator(1200),
                        ],
                        verbose_name="visits",
                    ),
                ),
                (
                    "note_months",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=None,
                        help_text="What staff and patients wrote about finished work. The results of calls stay.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(3),
                            django.core.validators.MaxValueValidator(1200),
                        ],
                        verbose_name="notes",
                    ),
                ),
                (
                    "score_months",
                    models.PositiveSmallIntegerField(
                        default=36,
                        help_text="A score behind a call list or a pilot stays as long as its visit.",
                        validators=[
                            django.core.validators.MinValueValidator(6),
                            django.core.validators.MaxValueValidator(1200),
                        ],
                        verbose_name="scores that led to no call",
                    ),
                ),
                (
                    "pilot_months",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=None,
                        help_text="Until then, every visit since the pilot began is kept for its report.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(12),
                            django.core.validators.MaxValueValidator(1200),
                        ],
                        verbose_name="pilots, after they end",
                    ),
                ),
                (
                    "audit_months",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        default=None,
                        help_text="Ask your data protection officer what the law requires.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(24),
                            django.core.validators.MaxValueValidator(1200),
                        ],
                        verbose_name="audit log",
                    ),
                ),
                (
                    "rejection_days",
                    models.PositiveSmallIntegerField(
                        default=90,
                        help_text="A held row stays until it has been decided.",
                        validators=[
                            django.core.validators.MinValueValidator(31),
                            django.core.validators.MaxValueValidator(3650),
                        ],
                        verbose_name="rejected rows",
                    ),
                ),
                (
                    "file_days",
                    models.PositiveSmallIntegerField(
                        default=30,
                        help_text="Once they have been imported or refused.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(3650),
                        ],
                        verbose_name="files in watched folders",
                    ),
                ),
            ],
            options={
                "verbose_name": "retention",
                "verbose_name_plural": "retention",
                "default_permissions": ["view", "change"],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("id", 1)), name="there_is_one_schedule"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Governance",
            fields=[],
            options={
                "verbose_name": "governance",
                "verbose_name_plural": "governance",
                "proxy": True,
                "default_permissions": ["view"],
                "indexes": [],
                "constraints": [],
            },
            bases=("privacy.retention",),
        ),
    ]
