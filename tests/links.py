import html
import re
from urllib.parse import parse_qs, urljoin, urlsplit


def links_on(page):
    found = re.findall(r'<a [^>]*?href="([^"#]+)"', page.text)
    return [urljoin(page.request["PATH_INFO"], html.unescape(link)) for link in found]


def wander(client):
    """Follows links from the first page, to one page of each kind. Yields address and response."""
    waiting, seen = ["/admin/"], set()
    while waiting:
        parts = urlsplit(address := waiting.pop(0))
        kind = re.sub(r"\d+", "", parts.path), min(parse_qs(parts.query, True), default="")
        if kind not in seen and parts.path.startswith("/admin/") and kind[1] != "o":
            seen.add(kind)
            yield address, (page := client.get(address, follow=True))
            if not page.streaming:
                waiting += links_on(page)
