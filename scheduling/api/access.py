"""Every request is made with one source's key, and sees that source alone."""

from collections.abc import Collection
from typing import Any, cast

from django.contrib.auth.models import AnonymousUser
from django.utils.cache import add_never_cache_headers
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import BasePermission
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from scheduling import audit
from scheduling.api.parsing import BoundedJSONParser
from scheduling.api_keys import find_key
from scheduling.models import ApiKey


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, ApiKey] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if not (key := find_key(token.strip())):
            raise AuthenticationFailed("The API key is unknown or revoked.")
        return AnonymousUser(), key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasKey(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, ApiKey)


class SourceView(GenericAPIView):
    authentication_classes = [KeyAuthentication]
    permission_classes = [HasKey]
    parser_classes = [BoundedJSONParser]
    renderer_classes = [JSONRenderer]

    @property
    def key(self) -> ApiKey:
        return cast(ApiKey, self.request.auth)

    def log_view(self, what: str, patients: Collection[int]) -> None:
        if patients:
            audit.record(audit.Action.VIEWED, what, by=str(self.key), patients=patients)

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kw: Any
    ) -> Response:
        add_never_cache_headers(response)
        return super().finalize_response(request, response, *args, **kw)
