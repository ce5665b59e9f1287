# mypy: disable-error-code="import-not-found, misc, untyped-decorator, no-any-return"
from django.contrib import admin

from evals.software.nursery.models import Delivery, Plant, Supplier


@admin.register(Supplier)
class SupplierAdmin(admin.ModelAdmin):
    list_display = ("name", "country", "lead_time", "organic")
    list_filter = ("country", "organic")
    search_fields = ("name", "email")


@admin.register(Plant)
class PlantAdmin(admin.ModelAdmin):
    list_display = ("name", "latin_name", "category", "price", "stock", "supplier", "evergreen")
    list_filter = ("category", "evergreen", "supplier")
    list_per_page = 25
    search_fields = ("name", "latin_name", "notes")


@admin.register(Delivery)
class DeliveryAdmin(admin.ModelAdmin):
    autocomplete_fields = ("plant",)
    list_display = ("name", "plant", "quantity", "due_date", "status", "paid")
    list_filter = ("status", "paid")
    search_fields = ("name", "plant__name")
