from interventions.admin import calling, reports, runs, teams

__all__ = ["calling", "reports", "runs", "teams"]
