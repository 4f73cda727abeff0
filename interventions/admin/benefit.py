from django.contrib import admin

from interventions.benefit import views
from interventions.models import BenefitModel
from scheduling.admin.base import EVERY_CLINIC, PageAdmin


@admin.register(BenefitModel)
class BenefitModelAdmin(PageAdmin):
    also_needs = [EVERY_CLINIC]
    pages = [
        ("", views.overview, "changelist"),
        ("fit/", views.fit, "fit"),
        ("<int:model>/", views.earlier, "earlier"),
        ("teams/<int:team>/use/<int:model>/", views.switch, "switch_on"),
        ("teams/<int:team>/use/risk/", views.switch, "switch_back"),
    ]
