"""Every request is made with a key, and reaches only what that key allows."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, cast

from django.contrib.auth.models import AnonymousUser
from django.utils.cache import add_never_cache_headers
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import (
    AuthenticationFailed,
    NotAuthenticated,
    PermissionDenied,
    Throttled,
)
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from scheduling import audit
from scheduling.api.errors import as_problem
from scheduling.api.schema import WithScopesAndErrors
from scheduling.api_keys import count_request, find_key
from scheduling.models import ApiKey
from scheduling.models.api_keys import Scope


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, ApiKey]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NotAuthenticated("Send an API key, as Authorization: Bearer KEY.")
        if not (key := find_key(token.strip())) or key.revoked_at:
            raise AuthenticationFailed("The API key is unknown or revoked.")
        if not key.is_live:
            raise AuthenticationFailed("The API key has expired. Ask for a new one.", "key_expired")
        return AnonymousUser(), key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class WhateverIsAskedFor(DefaultContentNegotiation):
    """Each address has one format, which clients ask for by many names."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class PartnerView(APIView):
    # All set here, so that a project's own REST_FRAMEWORK settings don't apply.
    authentication_classes = permission_classes = throttle_classes = ()
    versioning_class = None
    schema: Any = WithScopesAndErrors()
    content_negotiation_class: Any = WhateverIsAskedFor
    renderer_classes = [JSONRenderer]
    metadata_class = None

    @classmethod
    def as_view(cls, **options: Any) -> Any:
        # This keeps them out of a project's own schema. `OwnEndpoints` finds them for ours.
        view: Any = super().as_view(schema=None, **options)
        # Clients follow a redirect with a GET, so a post would seem to work and store nothing.
        view.should_append_slash = False
        return view

    def get_exception_handler(self) -> Callable:
        return as_problem


class SourceView(PartnerView):
    authentication_classes: Any = [KeyAuthentication]
    # What each method needs. None lets in any key, and a method that is missing lets in none.
    scopes: ClassVar[Mapping[str, Scope | None]] = {}

    @property
    def key(self) -> ApiKey:
        return cast(ApiKey, self.request.auth)

    def check_permissions(self, request: Request) -> None:
        if wait := count_request(self.key):
            limit = f"This key may make {self.key.requests_a_minute:,} requests a minute."
            raise Throttled(math.ceil(wait.total_seconds()), limit)
        method = "GET" if request.method == "HEAD" else request.method or ""
        if method not in self.scopes or method not in self.allowed_methods:
            self.http_method_not_allowed(request)
        if (scope := self.scopes[method]) and scope not in self.key.scopes:
            raise PermissionDenied(f"This key lacks the scope {scope}.")

    def log_view(self, what: str, patients: Collection[int]) -> None:
        if patients:
            said = f"{what}, through the API"
            audit.record(audit.Action.VIEWED, said, by=str(self.key), patients=patients)

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kw: Any
    ) -> Response:
        add_never_cache_headers(response)
        return super().finalize_response(request, response, *args, **kw)
