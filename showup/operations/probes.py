from django.db import Error, connection
from django.http import HttpRequest, HttpResponse

from scheduling.middleware import View


def answer_health_checks(get_response: View) -> View:
    """Middleware rather than a view: a container's probe has no HTTPS and no public host name."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except Error:
            return HttpResponse("no database", status=503, content_type="text/plain")
        return HttpResponse("ok", content_type="text/plain")

    return middleware
