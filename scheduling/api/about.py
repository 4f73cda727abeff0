"""What the API says of itself: the schema, the page that shows it, and the caller's own key."""

import threading
from functools import cache
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import EndpointEnumerator, SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.settings import patched_settings
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling.api.access import KeyAuthentication, PartnerView, SourceView
from scheduling.api.serializers import KeySerializer

SCHEMA_SETTINGS = {
    "TITLE": "Showup",
    "DESCRIPTION": "Send appointments and their outcomes. Read each visit's risk of being missed.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": ".*/api/v1",
    "PREPROCESSING_HOOKS": [],
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
}
_patching = threading.Lock()


class OwnEndpoints(EndpointEnumerator):
    def should_include_endpoint(self, path: str, callback: Any) -> bool:
        view: Any = getattr(callback, "cls", object)
        return issubclass(view, PartnerView) and view.schema is not None


class OwnGenerator(SchemaGenerator):
    endpoint_inspector_cls = OwnEndpoints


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
    with _patching, patched_settings(SCHEMA_SETTINGS):
        schema = OwnGenerator().get_schema(public=True)
    rendered: bytes = OpenApiJsonRenderer().render(schema, renderer_context={})
    return rendered
