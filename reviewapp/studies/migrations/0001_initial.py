import datetime

import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Arm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("uploaded", "Uploaded mask"),
                            ("network", "Network"),
                            ("level_set", "Level set"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="A network's installed name.", max_length=60
                    ),
                ),
                (
                    "model_version",
                    models.CharField(blank=True, help_text="The only one it runs.", max_length=64),
                ),
                ("preset", models.CharField(blank=True, max_length=60)),
                ("by_machine", models.BooleanField()),
                ("compared", models.BooleanField(default=True)),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="refinements",
                        to="studies.arm",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=150)),
                (
                    "design",
                    models.CharField(
                        choices=[
                            ("preference", "Blinded preference"),
                            ("panel", "Surgical planning panel"),
                        ],
                        default="preference",
                        max_length=12,
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("closed", "Closed"),
                            ("unblinded", "Unblinded"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("structure", models.CharField(default="liver", max_length=40)),
                (
                    "standard",
                    models.TextField(help_text="The contouring standard.", max_length=4000),
                ),
                (
                    "pilot",
                    models.BooleanField(
                        default=False, help_text="Anyone may read; it is not blind."
                    ),
                ),
                (
                    "contours_per_reading",
                    models.PositiveSmallIntegerField(default=4, help_text="At most."),
                ),
                (
                    "readers_per_case",
                    models.PositiveSmallIntegerField(help_text="Null means all.", null=True),
                ),
                ("show_differences", models.BooleanField(default=False)),
                ("ask_machine", models.BooleanField(default=False)),
                ("required_specialties", models.JSONField(default=list)),
                (
                    "margin",
                    models.FloatField(
                        help_text="For non-inferiority, as a share of cases.", null=True
                    ),
                ),
                ("expected_preference", models.FloatField(null=True)),
                ("expected_ties", models.FloatField(default=0)),
                (
                    "primary_time",
                    models.CharField(
                        choices=[
                            ("from_first_change", "From the first change to acceptance"),
                            ("from_opening", "From opening to acceptance"),
                            ("active", "Active time only"),
                        ],
                        default="from_first_change",
                        max_length=20,
                    ),
                ),
                ("fixed_order", models.BooleanField(default=False, help_text="Else a crossover.")),
                ("allow_snap", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("opened_at", models.DateTimeField(null=True)),
                ("unblinded_at", models.DateTimeField(null=True)),
                ("archived_at", models.DateTimeField(null=True)),
                (
                    "follows",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "reference_arm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="studies.arm",
                    ),
                ),
                (
                    "test_arm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="studies.arm",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("coordinator", "Coordinator"), ("reader", "Reader")],
                        max_length=12,
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="members",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["role", "number"],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("coordinator", "Coordinator"), ("reader", "Reader")],
                        max_length=12,
                    ),
                ),
                ("invitee", models.CharField(blank=True, max_length=150)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("hands_over", models.BooleanField(default=False)),
                ("makes_operator", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField()),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "used_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="invitations",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Deviation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("what", models.CharField(max_length=200)),
                ("reason", models.CharField(max_length=500)),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deviations",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="arm",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="arms", to="studies.study"
            ),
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
                ("number", models.PositiveSmallIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[("individual", "Individual"), ("panel", "Panel")],
                        default="individual",
                        max_length=10,
                    ),
                ),
                (
                    "task",
                    models.CharField(
                        choices=[("rate", "Rate"), ("correct", "Correct"), ("guess", "Guess")],
                        default="rate",
                        max_length=10,
                    ),
                ),
                ("primary", models.BooleanField(default=False)),
                ("washout", models.DurationField(default=datetime.timedelta)),
                (
                    "together",
                    models.BooleanField(default=False, help_text="Its readers sat together."),
                ),
                ("due_on", models.DateField(null=True)),
                ("all_readers", models.BooleanField(default=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("released_at", models.DateTimeField(null=True)),
                ("readers", models.ManyToManyField(related_name="+", to="studies.membership")),
                (
                    "scribe",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.membership",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "number"), name="round_number"),
                    models.UniqueConstraint(
                        condition=models.Q(("primary", True)),
                        fields=("study",),
                        name="one_primary_round",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "asked_in",
                    models.CharField(
                        choices=[
                            ("individual", "Individual"),
                            ("panel", "Panel"),
                            ("guess", "Guess"),
                        ],
                        max_length=10,
                    ),
                ),
                ("key", models.CharField(max_length=40)),
                ("text", models.CharField(max_length=200)),
                ("help", models.CharField(blank=True, max_length=400)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("choice", "Choice"),
                            ("scale", "Scale"),
                            ("yes_no", "Yes or no"),
                            ("text", "Text"),
                            ("contour", "Contour"),
                            ("slices", "Slices"),
                            ("pins", "Pins"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[("case", "Case"), ("contour", "Contour")], max_length=10
                    ),
                ),
                (
                    "options",
                    models.JSONField(
                        default=list, help_text="Each has a value, a label and a help text."
                    ),
                ),
                ("required", models.BooleanField(default=True)),
                ("added", models.BooleanField(default=False)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="questions",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("study", "asked_in", "key"), name="question_key"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                fields=("study", "user", "role"), name="one_role_each"
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                fields=("study", "role", "number"), name="member_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(
                models.F("study"), django.db.models.functions.text.Lower("name"), name="arm_name"
            ),
        ),
    ]
