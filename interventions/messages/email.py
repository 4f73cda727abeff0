"""E-mails, in plain text, through the installation's mail server."""

from contextlib import suppress
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPSenderRefused

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.utils.translation import gettext as _

from interventions.messages.results import Result, State
from interventions.messages.wording import Words

PERMANENT = 500


def send_email(address: str, words: Words, unsubscribe_at: str = "") -> Result:
    if not settings.EMAIL_IS_SET_UP:
        return Result(State.WAITING, _("EMAIL_URL is not set"))
    headers = {"Auto-Submitted": "auto-generated"}
    if unsubscribe_at:
        headers["List-Unsubscribe"] = f"<{unsubscribe_at}>"
        headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    server = get_connection()
    mail = EmailMessage(words.subject, words.text, to=[address], headers=headers, connection=server)
    try:
        server.open()
    except OSError:
        return Result(State.WAITING, _("The mail server could not be reached, or refused us"))
    else:
        return _hand_over(mail)
    finally:
        with suppress(OSError):
            server.close()


def _hand_over(mail: EmailMessage) -> Result:
    try:
        mail.send()
    except SMTPRecipientsRefused as refusal:
        [(code, text)] = refusal.recipients.values()
        # 5.7 is a policy, such as on relaying, and would be the same for every patient.
        if code < PERMANENT or text.startswith(b"5.7."):
            return Result(State.WAITING, _answered(code))
        return Result(
            State.FAILED, _answered(code), never_left=True, bounced=True, address_is_dead=True
        )
    except SMTPSenderRefused as refusal:
        return Result(State.WAITING, _answered(refusal.smtp_code))
    except SMTPDataError as refusal:
        state = State.WAITING if refusal.smtp_code < PERMANENT else State.FAILED
        return Result(state, _answered(refusal.smtp_code), never_left=True)
    except OSError:
        return Result(State.UNKNOWN, _("The mail server gave no answer"))
    return Result(State.SENT)


def _answered(code: int) -> str:
    return _("The mail server answered %d") % code
