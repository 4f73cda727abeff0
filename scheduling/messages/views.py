from scheduling.api.access import SourceView
from scheduling.messages.delivering import Sender
from scheduling.models.api_keys import Scope


class MessageView(SourceView):
    """Reads the body itself, because senders seldom agree on a content type."""

    schema = None
    scopes = dict.fromkeys(["POST", "PUT", "DELETE"], Scope.WRITE_RECORDS)
    channel: str

    def sender(self) -> Sender:
        return Sender.with_key(self.key, self.channel)
