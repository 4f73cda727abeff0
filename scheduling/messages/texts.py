import json
from typing import Any

from scheduling.imports.contents import decode
from scheduling.ingest import Refused


def as_text(content: bytes, declared: str | None = None) -> str:
    return decode(content, declared)[0] if content else ""


def parse_json(document: str) -> Any:
    try:
        return json.loads(document)
    except RecursionError:
        raise Refused("The JSON is nested too deeply.") from None
    except json.JSONDecodeError as error:
        raise Refused(f"The JSON is not valid at line {error.lineno}: {error.msg}.") from None
    except ValueError:
        raise Refused("The JSON is not valid.") from None
