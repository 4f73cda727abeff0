"""The 24-hour clock in the admin's own lists, as on every other page."""

DATETIME_FORMAT = "j M Y, H:i"
TIME_FORMAT = "H:i"
