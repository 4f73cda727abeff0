from scheduling.api.access import SourceView
from scheduling.api.parsing import LARGEST_BODY_BYTES, TooLarge
from scheduling.messages.delivering import Sender


class MessageView(SourceView):
    """Reads the body itself, because senders seldom agree on a content type."""

    channel: str

    def body(self) -> bytes:
        content: bytes = (
            self.request.stream.read(LARGEST_BODY_BYTES + 1) if self.request.stream else b""
        )
        if len(content) > LARGEST_BODY_BYTES:
            raise TooLarge
        return content

    def sender(self) -> Sender:
        return Sender(self.key.source.name, self.channel, str(self.key))
