"""The lists that callers work from, for a partner with a call centre of its own."""

from django.db.models import OuterRef, QuerySet, Subquery
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from interventions.api.items import described, is_theirs
from interventions.api.serializers import (
    WorklistSerializer,
    WorklistsSerializer,
    WorklistWithItemsSerializer,
)
from interventions.models import ClinicRules, Run, WorkItem
from interventions.queues import Queue
from interventions.worklists import entries_of
from scheduling.api.access import SourceView
from scheduling.models import ApiKey, ClinicCode
from scheduling.models.api_keys import Scope


class Worklists(SourceView):
    scopes = {"GET": Scope.READ_WORKLISTS}

    @extend_schema("list_worklists", responses=WorklistsSerializer)
    def get(self, request: Request) -> Response:
        """The latest list of each team that calls for one of your clinics."""
        return Response({"results": WorklistSerializer(_latest_lists(self.key), many=True).data})


class OneWorklist(SourceView):
    scopes = {"GET": Scope.READ_WORKLISTS}

    @extend_schema("read_worklist", responses=WorklistWithItemsSerializer)
    def get(self, request: Request, team: int) -> Response:
        """Your patients who are still to be called. One who no longer may be has already left."""
        if not (run := _latest_lists(self.key).filter(team__pk=team).first()):
            raise NotFound("This key has no team with that id, or the team has no list yet.")
        waiting = entries_of(run, WorkItem.objects.unfinished())
        entries = [entry for entry in waiting if is_theirs(entry, self.key)]
        entries.sort(key=lambda entry: entry.queue != Queue.OUTREACH)
        self.log_view("Worklist", [entry.lead.appointment.patient_id for entry in entries])
        return Response({**WorklistSerializer(run).data, "items": described(entries, self.key)})


def _latest_lists(key: ApiKey) -> QuerySet[Run]:
    clinics = ClinicCode.objects.filter(key.allowed()).values("clinic")
    teams = ClinicRules.objects.filter(clinic__in=clinics).values("team")
    lists = Run.objects.published().filter(is_replay=False)
    latest = lists.filter(team=OuterRef("team")).order_by("-date").values("pk")[:1]
    theirs = lists.filter(team__in=teams, pk=Subquery(latest))
    return theirs.select_related("team").order_by("team__name", "team")
