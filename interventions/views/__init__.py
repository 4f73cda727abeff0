from interventions.views.landing import home

__all__ = ["home"]
