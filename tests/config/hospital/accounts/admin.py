from django.contrib import admin

from .models import Bed, Colleague, Ward


class Beds(admin.TabularInline):
    model = Bed


@admin.register(Ward)
class WardAdmin(admin.ModelAdmin):
    inlines = [Beds]


admin.site.register(Colleague)
