"""The admin's look."""

from django.templatetags.static import static
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

TEAL = "f0fdfa ccfbf1 99f6e4 5eead4 2dd4bf 14b8a6 0f766e 115e59 134e4a 0f3f3c 042f2e"
SHADES = (50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 950)

UNFOLD = {
    "SITE_TITLE": "Showup",
    "SITE_HEADER": "Showup",
    "SITE_SYMBOL": "event_available",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": lambda request: static("showup/icon.svg")}],
    "STYLES": [lambda request: static("showup/admin.css")],
    "COLORS": {"primary": {str(n): f"#{c}" for n, c in zip(SHADES, TEAL.split(), strict=True)}},
    "SIDEBAR": {"navigation": "showup.menu.menu"},
}
WITH_ACCOUNTS = {
    "STYLES": [lambda request: static("showup/accounts.css")],
    "LOGIN": {"form": "accounts.forms.LoginForm"},
    "ACCOUNT": {
        "navigation": [
            {"title": _("Change password"), "link": lambda request: reverse("change_password")},
            {"title": _("Two-factor"), "link": lambda request: reverse("two_factor")},
        ]
    },
}
