import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("studies", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SiteFact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80, unique=True)),
                ("value", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("group", models.CharField(blank=True, max_length=60)),
                ("practice", models.BooleanField(default=False)),
                (
                    "modality",
                    models.CharField(
                        blank=True, choices=[("CT", "CT"), ("MR", "MR")], max_length=2
                    ),
                ),
                ("fingerprint", models.CharField(blank=True, db_index=True, max_length=64)),
                ("patient_hash", models.CharField(blank=True, max_length=64)),
                ("series_hash", models.CharField(blank=True, max_length=64)),
                (
                    "facts",
                    models.JSONField(
                        default=dict, help_text="Maker, model, kVp, field strength, contrast."
                    ),
                ),
                (
                    "notes",
                    models.JSONField(
                        default=list, help_text="What was doubtful or changed on loading."
                    ),
                ),
                ("folder", models.CharField(blank=True, max_length=80)),
                (
                    "checksum",
                    models.CharField(blank=True, help_text="Of the folder's files.", max_length=64),
                ),
                ("display_header", models.JSONField(default=dict)),
                ("slab_count", models.PositiveIntegerField(default=0)),
                (
                    "admitted_at",
                    models.DateTimeField(help_text="When it joined the reading.", null=True),
                ),
                ("excluded_reason", models.CharField(blank=True, max_length=500)),
                (
                    "withdrawal_reported_at",
                    models.DateTimeField(
                        help_text="Another case of this scan or patient was erased.", null=True
                    ),
                ),
                (
                    "erased_at",
                    models.DateTimeField(help_text="The row is then only a tombstone.", null=True),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Exposure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "occasion",
                    models.CharField(help_text="Such as an assignment's token.", max_length=64),
                ),
                (
                    "named",
                    models.BooleanField(default=False, help_text="Whether its masks were named."),
                ),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="exposures",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mask",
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
                            ("arm", "Arm"),
                            ("reference", "Reference"),
                            ("lesions", "Lesions"),
                            ("correction", "Correction"),
                        ],
                        max_length=10,
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=150)),
                ("provenance", models.JSONField(default=dict)),
                (
                    "notes",
                    models.JSONField(
                        default=list, help_text="What was doubtful or changed on loading."
                    ),
                ),
                ("folder", models.CharField(db_index=True, max_length=80)),
                ("checksum", models.CharField(help_text="Of the folder's files.", max_length=64)),
                (
                    "box",
                    models.JSONField(
                        help_text="Its extent on the display grid; null if empty.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "arm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="masks",
                        to="studies.arm",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="masks",
                        to="cases.case",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="cases.mask",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(help_text="`scan`, or a kind of mask.", max_length=10)),
                (
                    "staged",
                    models.CharField(
                        blank=True, help_text="The upload, until it is read.", max_length=80
                    ),
                ),
                ("author", models.CharField(blank=True, max_length=150)),
                ("done", models.BooleanField(default=False)),
                (
                    "arm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="studies.arm",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="cases.case",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "mask",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="cases.mask",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="case_number"),
        ),
        migrations.AddConstraint(
            model_name="exposure",
            constraint=models.UniqueConstraint(
                fields=("user", "fingerprint", "occasion"), name="one_sight"
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("case", "arm"), name="one_step_per_arm"),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(
                condition=models.Q(("arm", None)), fields=("case", "kind"), name="one_step_per_kind"
            ),
        ),
    ]
