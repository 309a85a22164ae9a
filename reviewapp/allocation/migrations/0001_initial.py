import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("salt", models.CharField(max_length=32)),
                ("commitment", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "task",
                    models.CharField(
                        choices=[("rate", "Rate"), ("correct", "Correct"), ("guess", "Guess")],
                        max_length=10,
                    ),
                ),
                ("token", models.CharField(max_length=32, unique=True)),
                ("alias", models.CharField(max_length=8)),
                ("position", models.PositiveIntegerField()),
                (
                    "turn",
                    models.PositiveSmallIntegerField(
                        help_text="Which of a case's corrections it is, from 1."
                    ),
                ),
                (
                    "complete",
                    models.BooleanField(help_text="Whether it shows all of the study's arms."),
                ),
                ("opened_at", models.DateTimeField(null=True)),
                ("answered", models.BooleanField(default=False)),
                (
                    "locked_at",
                    models.DateTimeField(
                        help_text="Its reader finished or was withdrawn.", null=True
                    ),
                ),
                (
                    "passed_on_at",
                    models.DateTimeField(help_text="Another reader took the case over.", null=True),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="cases.case",
                    ),
                ),
                (
                    "reader",
                    models.ForeignKey(
                        help_text="Null: panel.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="studies.membership",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="studies.round",
                    ),
                ),
                (
                    "block",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="allocation.block",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Slot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("letter", models.CharField(max_length=1)),
                ("colour", models.CharField(max_length=7)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="slots",
                        to="allocation.assignment",
                    ),
                ),
                (
                    "mask",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="cases.mask",
                    ),
                ),
            ],
            options={
                "ordering": ["letter"],
                "constraints": [
                    models.UniqueConstraint(fields=("assignment", "letter"), name="slot_letter")
                ],
            },
        ),
    ]
