from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="TaskTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("task", models.CharField(max_length=200)),
                ("outcome", models.CharField(max_length=20)),
                ("runs", models.PositiveBigIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                ("last_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("task", "outcome"), name="outcome_is_tallied_once"
                    )
                ],
            },
        ),
    ]
