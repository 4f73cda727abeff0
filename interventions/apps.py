from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class InterventionsConfig(AppConfig):
    name = "interventions"
    verbose_name = _("Outreach")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from interventions import chores
        from interventions.follow_ups import visits_with_a_request
        from interventions.roles import create_roles
        from scheduling.undo.plan import asking_what_is_needed

        chores.connect()
        asking_what_is_needed.connect(visits_with_a_request)
        post_migrate.connect(create_roles, sender=self)
