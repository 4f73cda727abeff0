import asyncio
import re
from ipaddress import ip_network
from itertools import cycle, islice
from unittest.mock import AsyncMock, Mock

from hypothesis import given
from hypothesis import strategies as st

from scheduling.hl7.listener import END, START, Listener
from scheduling.ingest import Refused
from tests.fuzz.damage import EFFORT, cases, reworded, spliced, texts
from tests.fuzz.promises import accounted_for_or_refused, assert_batches_add_up
from tests.fuzz.samples import HL7_MESSAGES

VALUE = r"[^|^~\r]+"
MARKS = ["|", "^", "~", "&", "\\", "^~\\&", "\rMSH", "\rPID|", "T", "NE", "8859/12"]
ESCAPES = ["\\F\\", "\\.br\\", "\\X00\\", "\\X0D\\", "\\X81\\", "\\XFFFE00D8\\", "\\X1C0D\\"]
STREAM = "".join(HL7_MESSAGES)
FRAMES = [text.encode() for text in HL7_MESSAGES]


def post(feed, body):
    """Returns the code of each acknowledgement."""
    response = feed.post("/hl7/", body, "x-application/hl7-v2+er7")
    if response.status_code == 400:
        raise Refused(response.json()["detail"])
    assert response.status_code in (200, 204)
    assert not {START, END[:1]} & {bytes([byte]) for byte in response.content}
    codes = re.findall(r"\rMSA.([AC][AER])", response.text)
    assert len(codes) == len(re.findall(r"(?:^|\r)MSH", response.text))
    return codes


def test_the_samples_are_valid(feed):
    assert post(feed, STREAM) == ["CA", "AA", "AA", "AA", "AA"]


def test_every_message_with_one_bad_value_is_acknowledged(feed):
    bad = cycle(["a\0b", '""', "\\X81\\", "00010101000000+1400", "x" * 201, "", "9" * 19])
    spoilt = [
        text[: value.start()] + each + text[value.end() :]
        for text in HL7_MESSAGES
        for value in list(re.finditer(VALUE, text))[2:]
        for each in islice(bad, min(EFFORT, 7))
    ]
    assert len(post(feed, "".join(spoilt).encode())) == len(spoilt)
    assert_batches_add_up()


@cases(5)
@given(reworded(STREAM, f"{VALUE}|[|^~]", texts | st.sampled_from([*MARKS, *ESCAPES])))
def test_damaged_fields_and_separators(feed, text):
    with accounted_for_or_refused():
        post(feed, text.encode())


@cases(4)
@given(st.one_of(spliced(STREAM.encode(encoding)) for encoding in ("utf-8", "utf-16")))
def test_damaged_bytes(feed, body):
    with accounted_for_or_refused():
        post(feed, body)


class Echo(Listener):
    def store(self, frame, host):
        return [frame.hex() + "."]


async def answers_to(pieces):
    reader, writer = asyncio.StreamReader(), Mock(drain=AsyncMock())
    writer.get_extra_info.return_value = ("127.0.0.1", 1)
    listener = Echo("pas", [ip_network("127.0.0.1")])
    with listener.storing:
        conversation = asyncio.create_task(listener.converse(reader, writer))
        for piece in pieces:
            reader.feed_data(piece)
            await asyncio.sleep(0)
        reader.feed_eof()
        await conversation
    return [answer for call in writer.writelines.call_args_list for answer in call.args[0]]


@cases(20)
@given(st.data())
def test_mllp_finds_each_whole_frame_among_noise_however_the_stream_is_cut(data):
    noise = st.sampled_from([b"", b"\r\n", b"\0", START, START + FRAMES[0][:40], b"\x1c"])
    frames = data.draw(st.lists(st.sampled_from(FRAMES), max_size=4))
    stream = b"".join(data.draw(noise) + START + each + END for each in frames) + data.draw(noise)
    cuts = sorted(data.draw(st.lists(st.sampled_from(range(len(stream) + 1)), max_size=6)))
    pieces = [stream[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    expected = [START + each.hex().encode() + b"." + END for each in frames]
    assert asyncio.run(answers_to(pieces)) == expected
