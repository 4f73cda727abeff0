from interventions.admin import calling, runs, teams

__all__ = ["calling", "runs", "teams"]
