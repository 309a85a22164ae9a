from datetime import timedelta

from django.db import models
from django.db.models.functions import Lower

from reviewapp.accounts.models import User


class Specialty(models.TextChoices):
    RADIOLOGIST = "radiologist"
    SURGEON = "surgeon"
    RADIATION_ONCOLOGIST = "radiation_oncologist", "Radiation oncologist"
    OTHER = "other"


class Role(models.TextChoices):
    COORDINATOR = "coordinator"
    READER = "reader"


class Task(models.TextChoices):
    RATE = "rate"
    CORRECT = "correct"
    GUESS = "guess"


class Study(models.Model):
    """A protocol, and how far it has come."""

    class Design(models.TextChoices):
        PREFERENCE = "preference", "Blinded preference"
        PANEL = "panel", "Surgical planning panel"

    class Stage(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"
        UNBLINDED = "unblinded"

    class Clock(models.TextChoices):
        FROM_FIRST_CHANGE = "from_first_change", "From the first change to acceptance"
        FROM_OPENING = "from_opening", "From opening to acceptance"
        ACTIVE = "active", "Active time only"

    name = models.CharField(max_length=150)
    design = models.CharField(max_length=12, choices=Design, default=Design.PREFERENCE)
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.DRAFT)
    structure = models.CharField(max_length=40, default="liver")
    standard = models.TextField(max_length=4000, help_text="The contouring standard.")
    pilot = models.BooleanField(default=False, help_text="Anyone may read; it is not blind.")
    contours_per_reading = models.PositiveSmallIntegerField(default=4, help_text="At most.")
    readers_per_case = models.PositiveSmallIntegerField(null=True, help_text="Null means all.")
    show_differences = models.BooleanField(default=False)
    ask_machine = models.BooleanField(default=False)
    required_specialties = models.JSONField(default=list)
    # The analysis plan. Without a choice, a machine's arm is tested against a person's.
    test_arm = models.ForeignKey("Arm", models.SET_NULL, null=True, related_name="+")
    reference_arm = models.ForeignKey("Arm", models.SET_NULL, null=True, related_name="+")
    margin = models.FloatField(null=True, help_text="For non-inferiority, as a share of cases.")
    expected_preference = models.FloatField(null=True)
    expected_ties = models.FloatField(default=0)
    # How corrections are made and timed.
    primary_time = models.CharField(max_length=20, choices=Clock, default=Clock.FROM_FIRST_CHANGE)
    fixed_order = models.BooleanField(default=False, help_text="Else a crossover.")
    allow_snap = models.BooleanField(default=False)
    follows = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True)
    unblinded_at = models.DateTimeField(null=True)
    archived_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    """A role in a study. It is never deleted: who has coordinated can never read blind."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    number = models.PositiveIntegerField()
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["role", "number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "user", "role"], name="one_role_each"),
            models.UniqueConstraint(fields=["study", "role", "number"], name="member_number"),
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def code(self) -> str:
        """What exports call this person."""
        return f"{'R' if self.role == Role.READER else 'K'}{self.number}"


class Invitation(models.Model):
    """A link that works once. Without a study, it lets someone create studies."""

    study = models.ForeignKey(Study, models.PROTECT, null=True, related_name="invitations")
    role = models.CharField(max_length=12, choices=Role)
    invitee = models.CharField(max_length=150, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    hands_over = models.BooleanField(default=False)
    makes_operator = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()
    used_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Invitation {self.pk}"


class Arm(models.Model):
    """A source of masks."""

    class Source(models.TextChoices):
        UPLOADED = "uploaded", "Uploaded mask"
        NETWORK = "network", "Network"
        LEVEL_SET = "level_set", "Level set"

    study = models.ForeignKey(Study, models.PROTECT, related_name="arms")
    name = models.CharField(max_length=60)
    source = models.CharField(max_length=10, choices=Source)
    base = models.ForeignKey("self", models.PROTECT, null=True, related_name="refinements")
    model = models.CharField(max_length=60, blank=True, help_text="A network's installed name.")
    model_version = models.CharField(max_length=64, blank=True, help_text="The only one it runs.")
    preset = models.CharField(max_length=60, blank=True)
    by_machine = models.BooleanField()
    # False for a network that only feeds a level set.
    compared = models.BooleanField(default=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint("study", Lower("name"), name="arm_name")]

    def __str__(self) -> str:
        return self.name


class Round(models.Model):
    """One pass through the cases. It runs from when the study opens until it is closed."""

    class Kind(models.TextChoices):
        INDIVIDUAL = "individual"
        PANEL = "panel"

    study = models.ForeignKey(Study, models.PROTECT, related_name="rounds")
    number = models.PositiveSmallIntegerField()
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.INDIVIDUAL)
    task = models.CharField(max_length=10, choices=Task, default=Task.RATE)
    primary = models.BooleanField(default=False)
    washout = models.DurationField(default=timedelta)
    together = models.BooleanField(default=False, help_text="Its readers sat together.")
    due_on = models.DateField(null=True)
    all_readers = models.BooleanField(default=True)
    readers = models.ManyToManyField(Membership, related_name="+")
    scribe = models.ForeignKey(Membership, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)
    released_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="round_number"),
            models.UniqueConstraint(
                fields=["study"], condition=models.Q(primary=True), name="one_primary_round"
            ),
        ]

    def __str__(self) -> str:
        return f"Round {self.number}"

    @property
    def washout_days(self) -> float:
        return self.washout / timedelta(days=1)

    @property
    def washout_text(self) -> str:
        from reviewapp.stats.wording import time_span  # with SciPy, too slow for every command

        return time_span(self.washout_days)


class Question(models.Model):
    """Stored with each study, so that its wording stays as the readers saw it."""

    class Kind(models.TextChoices):
        CHOICE = "choice"
        SCALE = "scale"
        YES_NO = "yes_no", "Yes or no"
        TEXT = "text"
        CONTOUR = "contour"  # one of the slots' letters, or one of the options
        SLICES = "slices"
        PINS = "pins"

    class Scope(models.TextChoices):
        CASE = "case"
        CONTOUR = "contour"

    class AskedIn(models.TextChoices):
        INDIVIDUAL = "individual"
        PANEL = "panel"
        GUESS = "guess"

    study = models.ForeignKey(Study, models.PROTECT, related_name="questions")
    asked_in = models.CharField(max_length=10, choices=AskedIn)
    key = models.CharField(max_length=40)
    text = models.CharField(max_length=200)
    help = models.CharField(max_length=400, blank=True)
    kind = models.CharField(max_length=10, choices=Kind)
    scope = models.CharField(max_length=10, choices=Scope)
    options = models.JSONField(default=list, help_text="Each has a value, a label and a help text.")
    required = models.BooleanField(default=True)
    added = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "asked_in", "key"], name="question_key")
        ]

    def __str__(self) -> str:
        return self.key


class Deviation(models.Model):
    """A departure from the protocol, which the results state."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="deviations")
    what = models.CharField(max_length=200)
    reason = models.CharField(max_length=500)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.what
