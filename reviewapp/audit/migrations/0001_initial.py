from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("actor_id", models.BigIntegerField(null=True)),
                ("action", models.CharField(db_index=True, max_length=40)),
                ("study_id", models.BigIntegerField(db_index=True, null=True)),
                ("details", models.JSONField(default=dict)),
                ("position", models.PositiveBigIntegerField(null=True, unique=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
            ],
        ),
    ]
