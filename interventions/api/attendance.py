"""Expected attendance, which names no patient."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from interventions.planning.forecasts import FEWEST_PATIENTS, forecast
from interventions.planning.past import track_record
from risk.planning.attendance import COVERAGE
from scheduling.api.access import SourceView
from scheduling.api.fields import Strict, narrows
from scheduling.api.parsing import query_of
from scheduling.models import Clinic, ClinicCode
from scheduling.models.api_keys import Scope

HIDDEN = f"Null under {FEWEST_PATIENTS} patients, or where it would give away a smaller group's."


class AttendanceQuery(Strict):
    clinic = narrows(help_text="One of your codes for it.")


class AttendanceSerializer(serializers.Serializer):
    booked = serializers.IntegerField(help_text="Visits now booked. Walk-ins are not counted.")
    unscored = serializers.IntegerField(
        help_text="Of those, the ones given the clinic's mean risk."
    )
    expected = serializers.IntegerField(help_text="After misses and cancellations to come.")
    low = serializers.IntegerField()
    high = serializers.IntegerField()


class ProviderDaySerializer(serializers.Serializer):
    provider = serializers.CharField(allow_null=True)
    attendance = AttendanceSerializer(allow_null=True, help_text=HIDDEN)


class ClinicDaySerializer(serializers.Serializer):
    clinics = serializers.ListField(
        child=serializers.CharField(allow_blank=True), help_text="Your codes for this one clinic."
    )
    day = serializers.DateField()
    attendance = AttendanceSerializer(allow_null=True, help_text=HIDDEN)
    providers = ProviderDaySerializer(many=True)


class ForecastSerializer(serializers.Serializer):
    coverage = serializers.FloatField(help_text="How often `low` to `high` should hold the truth.")
    from_own_past = serializers.BooleanField(help_text="If not, a standard allowance was used.")
    results = ClinicDaySerializer(many=True)


class ExpectedAttendance(SourceView):
    scopes = {"GET": Scope.READ_SCORES}

    @extend_schema("read_expected_attendance", [AttendanceQuery], responses=ForecastSerializer)
    def get(self, request: Request) -> Response:
        """For your visits, from tomorrow to the last day that the night has scored."""
        asked = query_of(request, AttendanceQuery)
        theirs = ClinicCode.objects.filter(self.key.allowed())
        wanted = theirs.filter(code=asked["clinic"]) if "clinic" in asked else theirs
        clinics = Clinic.objects.filter(pk__in=wanted.values("clinic")).select_related("rules")
        codes, record = list(theirs), track_record()
        results = [
            {
                "clinics": [code.code for code in codes if code.clinic_id == each.clinic.pk],
                "day": each.day,
                "attendance": each.figures,
                "providers": [
                    {"provider": name, "attendance": figures}
                    for name, figures in each.providers.items()
                ],
            }
            for each in forecast(list(clinics), record, self.key.allowed())
        ]
        told = {"coverage": COVERAGE, "from_own_past": record.is_established, "results": results}
        return Response(ForecastSerializer(told).data)
