from django.db import models

from reviewapp.accounts.models import User
from reviewapp.jobs.models import Job
from reviewapp.studies.models import Arm, Study


class Case(models.Model):
    """A scan in a study. It keeps no file name, header text or patient ID."""

    class Modality(models.TextChoices):
        CT = "CT", "CT"
        MR = "MR", "MR"

    study = models.ForeignKey(Study, models.PROTECT, related_name="cases")
    number = models.PositiveIntegerField()
    group = models.CharField(max_length=60, blank=True)
    practice = models.BooleanField(default=False)
    modality = models.CharField(max_length=2, choices=Modality, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True, db_index=True)
    patient_hash = models.CharField(max_length=64, blank=True)
    series_hash = models.CharField(max_length=64, blank=True)
    facts = models.JSONField(default=dict, help_text="Maker, model, kVp, field strength, contrast.")
    notes = models.JSONField(default=list, help_text="What was doubtful or changed on loading.")
    # Empty until the scan is stored. A follow-up study's cases share these folders.
    folder = models.CharField(max_length=80, blank=True)
    checksum = models.CharField(max_length=64, blank=True, help_text="Of the folder's files.")
    display_header = models.JSONField(default=dict)
    slab_count = models.PositiveIntegerField(default=0)
    admitted_at = models.DateTimeField(null=True, help_text="When it joined the reading.")
    excluded_reason = models.CharField(max_length=500, blank=True)
    withdrawal_reported_at = models.DateTimeField(
        null=True, help_text="Another case of this scan or patient was erased."
    )
    erased_at = models.DateTimeField(null=True, help_text="The row is then only a tombstone.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="case_number")]

    def __str__(self) -> str:
        return self.code

    @property
    def code(self) -> str:
        return case_code(self.number)

    @property
    def scanner(self) -> str:
        """The facts in words."""
        facts = self.facts
        parts = (
            f"{facts.get('maker', '')} {facts.get('model', '')}".strip(),
            facts.get("kvp") and f"{facts['kvp']:g} kVp",
            facts.get("field_strength_t") and f"{facts['field_strength_t']:g} T",
            facts.get("contrast") and "with contrast",
        )
        return ", ".join(filter(None, parts))

    @property
    def grid(self) -> list[int]:
        """The display grid's size in voxels."""
        return list(self.display_header["levels"][0]["shape"])

    @property
    def image_file(self) -> str:
        return f"{self.folder}/image.nii.gz"

    def slab_file(self, index: int) -> str:
        return f"{self.folder}/slab-{index}"


def case_code(number: int) -> str:
    return f"C{number:03}"


def case_number(code: str) -> int:
    """0, which no case has, if that is not a code."""
    digits = code.upper().removeprefix("C")
    return int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 10 else 0


class Mask(models.Model):
    """One version of one structure, on its scan's grid. Its voxels never change."""

    class Kind(models.TextChoices):
        ARM = "arm"
        REFERENCE = "reference"
        LESIONS = "lesions"
        CORRECTION = "correction"

    case = models.ForeignKey(Case, models.PROTECT, related_name="masks")
    kind = models.CharField(max_length=10, choices=Kind)
    arm = models.ForeignKey(Arm, models.PROTECT, null=True, related_name="masks")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    author = models.CharField(max_length=150, blank=True)
    provenance = models.JSONField(default=dict)
    notes = models.JSONField(default=list, help_text="What was doubtful or changed on loading.")
    folder = models.CharField(max_length=80, db_index=True)
    checksum = models.CharField(max_length=64, help_text="Of the folder's files.")
    box = models.JSONField(null=True, help_text="Its extent on the display grid; null if empty.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Mask {self.pk}"

    @property
    def voxel_file(self) -> str:
        return f"{self.folder}/mask.nii.gz"

    @property
    def contour_file(self) -> str:
        return f"{self.folder}/contour"


class Step(models.Model):
    """One thing that a case needs, its scan or a mask, and the job that makes it."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="steps")
    kind = models.CharField(max_length=10, help_text="`scan`, or a kind of mask.")
    arm = models.ForeignKey(Arm, models.PROTECT, null=True, related_name="steps")
    staged = models.CharField(max_length=80, blank=True, help_text="The upload, until it is read.")
    author = models.CharField(max_length=150, blank=True)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    done = models.BooleanField(default=False)
    mask = models.ForeignKey(Mask, models.PROTECT, null=True, related_name="+")

    SCAN = "scan"

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["case", "arm"], name="one_step_per_arm"),
            models.UniqueConstraint(
                fields=["case", "kind"], condition=models.Q(arm=None), name="one_step_per_kind"
            ),
        ]

    def __str__(self) -> str:
        return self.arm.name if self.arm else self.kind

    @property
    def is_upload(self) -> bool:
        return self.arm is None or self.arm.source == Arm.Source.UPLOADED


class Exposure(models.Model):
    """When a person saw a scan, in any task or study. Washout is counted from it."""

    user = models.ForeignKey(User, models.PROTECT, related_name="exposures")
    fingerprint = models.CharField(max_length=64)
    occasion = models.CharField(max_length=64, help_text="Such as an assignment's token.")
    named = models.BooleanField(default=False, help_text="Whether its masks were named.")
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    FORMER_PANEL = "panel "  # before the token, once its study has been deleted

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "fingerprint", "occasion"], name="one_sight")
        ]

    def __str__(self) -> str:
        return f"Exposure {self.pk}"


class SiteFact(models.Model):
    """What all the machines that handle cases must agree on, such as a key's fingerprint."""

    name = models.CharField(max_length=80, unique=True)
    value = models.TextField()

    def __str__(self) -> str:
        return self.name
