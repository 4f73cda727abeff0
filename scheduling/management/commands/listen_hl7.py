import asyncio
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Any

from django.core.management.base import CommandError, CommandParser

from scheduling.console import ShowupCommand, short_name, whole_number, zone
from scheduling.hl7.listener import Listener

THIS_COMPUTER = [ip_network("127.0.0.0/8"), ip_network("::1")]


class Command(ShowupCommand):
    help = "Receives HL7 v2 messages by MLLP for one source, until it is stopped."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--source", metavar="NAME", type=short_name, default="default", help="Owns the ids.")
        add("--timezone", metavar="ZONE", type=zone, help="Of new clinics and of offsetless times.")
        add("--host", type=ip_address, default="127.0.0.1", help="The address to listen on.")
        add("--port", type=whole_number(1, 65535), default=2575)
        add(
            "--allow",
            metavar="ADDRESS_OR_NETWORK",
            type=ip_network,
            action="append",
            help="A sender to accept. Repeat it for more. Without it, only this computer.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["host"].is_loopback and not options["allow"]:
            raise CommandError("To listen beyond this computer, name the senders with --allow.")
        listener = Listener(
            options["source"], options["allow"] or THIS_COMPUTER, options["timezone"]
        )
        with suppress(KeyboardInterrupt):
            asyncio.run(self.listen(listener, str(options["host"]), options["port"]))

    async def listen(self, listener: Listener, host: str, port: int) -> None:
        try:
            server = await listener.start(host, port)
        except OSError as error:
            raise CommandError(f"Can't listen on {host} port {port}: {error.strerror}.") from None
        self.note(f"Listening on {host} port {port} for the source “{listener.source}”.")
        await server.serve_forever()
