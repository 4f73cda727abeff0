from accounts.admin import staff_pages  # noqa: F401
