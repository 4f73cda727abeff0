"""An MLLP listener. MLLP has no login, so a sender is known by its address alone."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address

from django.db import close_old_connections

from scheduling.hl7 import acks
from scheduling.hl7.message import LARGEST_MESSAGE_BYTES, Message, split_messages
from scheduling.hl7.receiving import receive
from scheduling.ingest import Refused
from scheduling.messages.delivering import Sender
from scheduling.models import Batch

logger = logging.getLogger(__name__)
START, END = b"\x0b", b"\x1c\r"


@dataclass(frozen=True)
class Listener:
    source: str
    allowed: Sequence[IPv4Network | IPv6Network]
    timezone: str | None = None
    # One thread, so that messages are stored in the order in which they came.
    storing: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    async def start(self, host: str, port: int) -> asyncio.Server:
        return await asyncio.start_server(self.converse, host, port, limit=LARGEST_MESSAGE_BYTES)

    def admits(self, host: str) -> bool:
        address = ip_address(host.partition("%")[0])
        address = getattr(address, "ipv4_mapped", None) or address
        return any(address in network for network in self.allowed)

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = writer.get_extra_info("peername")[0]
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            if not self.admits(host):
                logger.warning("Refused an HL7 connection from %s, which is not allowed.", host)
                return
            try:
                while True:
                    frame = (await reader.readuntil(END)).rpartition(START)[2].removesuffix(END)
                    loop = asyncio.get_running_loop()
                    await _send(
                        writer, await loop.run_in_executor(self.storing, self.store, frame, host)
                    )
            except asyncio.LimitOverrunError:
                why = f"The message is over {LARGEST_MESSAGE_BYTES >> 20} MB."
                await _send(writer, [acks.refuse(None, acks.MALFORMED, why)])

    def store(self, frame: bytes, host: str) -> list[str | None]:
        """Returns the acknowledgements. After a rejection, a sender tries again later."""
        close_old_connections()
        try:
            texts = list(split_messages(frame)) or [""]
        except Refused as refusal:
            return [acks.refuse(None, acks.MALFORMED, str(refusal))]
        try:
            sender = Sender(self.source, Batch.Channel.HL7, f"MLLP from {host}", self.timezone)
            return [acks.acknowledge(reception) for reception in receive(texts, sender)]
        except Exception:
            logger.exception("An HL7 message from %s could not be stored.", host)
            why = "The message could not be stored. Send it again."
            return [acks.refuse(_header(text), acks.OUR_FAULT, why) for text in texts]


def _header(text: str) -> Message | None:
    with suppress(Refused):
        return Message.parse(text.partition("\r")[0])
    return None


async def _send(writer: asyncio.StreamWriter, answers: list[str | None]) -> None:
    writer.writelines(START + answer.encode() + END for answer in answers if answer)
    await writer.drain()
