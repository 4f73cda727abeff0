from interventions.models.calls import Answer, Intervention
from interventions.models.lists import Decision, Run, WorkItem
from interventions.models.teams import ClinicRules, Team

__all__ = ["Answer", "ClinicRules", "Decision", "Intervention", "Run", "Team", "WorkItem"]
