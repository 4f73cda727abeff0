import io
from typing import IO, Any

from rest_framework.exceptions import APIException, ParseError
from rest_framework.parsers import JSONParser

MOST_RECORDS = 5000
LARGEST_BODY_BYTES = 10 * 2**20


class TooLarge(APIException):
    status_code = 413
    default_detail = (
        f"Send at most {MOST_RECORDS:,} records and {LARGEST_BODY_BYTES >> 20} MB in one request."
    )


class BoundedJSONParser(JSONParser):
    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        body = stream.read(LARGEST_BODY_BYTES + 1)
        if len(body) > LARGEST_BODY_BYTES:
            raise TooLarge
        try:
            return super().parse(io.BytesIO(body), *args, **kwargs)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None
