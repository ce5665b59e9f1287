# mypy: disable-error-code="import-not-found, misc, untyped-decorator, no-any-return"
"""Every default is empty, so that a value in a new row is one that somebody entered."""

from django.db import models


def _choices(*labels: str) -> list[tuple[str, str]]:
    return [(label.lower(), label) for label in labels]


class Supplier(models.Model):
    name = models.CharField(max_length=80)
    country = models.CharField(
        max_length=20, choices=_choices("Belgium", "France", "Germany", "Ireland", "Italy", "Netherlands")
    )
    email = models.EmailField("email address", blank=True)
    lead_time = models.PositiveIntegerField(null=True, blank=True, help_text="In days.")
    organic = models.BooleanField("certified organic", default=False)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class Plant(models.Model):
    name = models.CharField(max_length=80)
    latin_name = models.CharField(max_length=80, blank=True)
    category = models.CharField(
        max_length=20, choices=_choices("Bulb", "Climber", "Fern", "Herb", "Perennial", "Shrub", "Tree")
    )
    price = models.DecimalField(max_digits=7, decimal_places=2)
    stock = models.PositiveIntegerField(default=0)
    supplier = models.ForeignKey(Supplier, models.PROTECT, null=True, blank=True)
    available_from = models.DateField(null=True, blank=True)
    evergreen = models.BooleanField(default=False)
    notes = models.TextField(blank=True)

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    name = models.CharField("reference", max_length=20)
    plant = models.ForeignKey(Plant, models.PROTECT)
    quantity = models.PositiveIntegerField()
    due_date = models.DateField()
    status = models.CharField(max_length=20, choices=_choices("Ordered", "Shipped", "Received", "Cancelled"))
    paid = models.BooleanField(default=False)

    class Meta:
        ordering = ("name",)
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.name
