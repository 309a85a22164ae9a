from django.db import models

from reviewapp.cases.models import Mask


class Measurement(models.Model):
    """One mask scored against something. It can be made again, so it goes when its masks do."""

    class Against(models.TextChoices):
        REFERENCE = "reference"
        LESIONS = "lesions"
        OWN = "own", "Its own correction"
        UNION = "union", "The union of one corrector's corrections"
        INTERSECTION = "intersection", "Their intersection"
        CORRECTION = "correction", "The same corrector's correction of another arm"

    mask = models.ForeignKey(Mask, models.CASCADE, related_name="+")
    against = models.CharField(max_length=12, choices=Against)
    other = models.ForeignKey(
        Mask,
        models.CASCADE,
        related_name="+",
        help_text="For a union or an intersection, the mask's own correction.",
    )
    border = models.PositiveSmallIntegerField(help_text="The side of the eroding cube, or 0.")
    metrics = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["mask", "against", "other", "border"], name="measured")
        ]

    def __str__(self) -> str:
        return f"Measurement {self.pk}"
