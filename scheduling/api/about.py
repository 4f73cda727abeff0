"""What the API says of itself: the schema, the page that shows it, and the caller's own key."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api.access import KeyAuthentication, PartnerView, SourceView
from scheduling.api.serializers import KeySerializer


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class OwnKey(SourceView):
    scopes = {"GET": None}

    @extend_schema("read_key", responses=KeySerializer)
    def get(self, request: Request) -> Response:
        """What your key may do, and until when."""
        return Response(KeySerializer(self.key).data)


class Schema(PartnerView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(_schema(), content_type="application/json")


class Docs(PartnerView):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        return render(request, "scheduling/api_docs.html")


@cache
def _schema() -> bytes:
    """Made once, because anyone may ask for it."""
    schema = SchemaGenerator().get_schema(public=True)
    rendered: bytes = OpenApiJsonRenderer().render(schema, renderer_context={})
    return rendered
