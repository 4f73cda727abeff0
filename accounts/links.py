"""The link with which someone chooses a password. It works once."""

import logging
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from accounts import staff
from scheduling import audit

logger = logging.getLogger(__name__)
DAYS_VALID = settings.PASSWORD_RESET_TIMEOUT // (24 * 3600)
BETWEEN_REQUESTS = timedelta(minutes=5)
REQUESTED = "Password link requested"


def path_for(user: User) -> str:
    token = default_token_generator.make_token(user)
    return reverse("choose_password", args=[urlsafe_base64_encode(b"%d" % user.pk), token])


def address_for(user: User) -> str:
    # Never from a request's Host header, which whoever asks for the link controls.
    return settings.PUBLIC_URL + path_for(user)


def send(user: User) -> bool:
    """Whether it went by e-mail."""
    if not (settings.EMAIL_IS_SET_UP and user.email):
        return False
    context = {"user": user, "link": address_for(user), "days": DAYS_VALID}
    body = render_to_string("accounts/link.txt", context)
    try:
        send_mail(_("Choose your Showup password"), body, None, [user.email])
    except OSError:
        logger.exception("A password link could not be sent.")
        return False
    return True


def send_on_request(email: str) -> None:
    """The old password keeps working, because anyone can ask."""
    for user in User.objects.filter(email__iexact=email, is_active=True, is_staff=True):
        lately = audit.history_of(user).filter(at__gt=timezone.now() - BETWEEN_REQUESTS)
        # An invitation that has run out is an administrator's to renew.
        if user.has_usable_password() and not lately.filter(what__startswith=REQUESTED).exists():
            staff.log(user, REQUESTED, by="Not logged in")
            send(user)
