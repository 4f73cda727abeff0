from typing import Any, cast

from drf_spectacular.openapi import AutoSchema
from rest_framework.settings import api_settings

from scheduling.api.errors import MEDIA_TYPE, ProblemSerializer

ALWAYS = {
    400: "The query or the body can't be used.",
    401: "The key is missing, unknown, expired or revoked.",
    403: "The key lacks the scope.",
    404: "There is no such thing, or the key may not see it.",
    429: "Over the key's rate limit. Wait for `Retry-After` seconds.",
}
WITH_A_BODY = {413: "The body is too large.", 415: "The body is not plain JSON."}
# `extend_schema` builds on the project's default class, which must come after ours.
ProjectsSchema: Any = api_settings.DEFAULT_SCHEMA_CLASS
BASES = (
    (ProjectsSchema,) if issubclass(ProjectsSchema, AutoSchema) else (AutoSchema, ProjectsSchema)
)


class WithScopesAndErrors(*BASES):  # type: ignore[misc]
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        if not (operation := super().get_operation(*args, **kwargs)):
            return None
        problem = self.resolve_serializer(ProblemSerializer, "response")
        content = {MEDIA_TYPE: {"schema": problem.ref}}
        for status, meaning in (ALWAYS | (WITH_A_BODY if self.method == "POST" else {})).items():
            operation["responses"][str(status)] = {"description": meaning, "content": content}
        operation["summary"] = operation["operationId"].replace("_", " ").capitalize()
        if scope := cast(Any, self.view).scopes[self.method]:
            operation["description"] += f"\n\nNeeds the scope `{scope}`."
        return operation

    def map_parsers(self) -> list[str]:
        return ["application/json"]
