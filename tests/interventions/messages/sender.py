"""A sender in a process of its own. Takes the test's database, and Twilio's address."""

import sys
from datetime import datetime

import django
import time_machine
from django.conf import settings

if __name__ == "__main__":
    settings.DATABASES["default"]["NAME"], settings.TWILIO_URL, token, now = sys.argv[1:]
    settings.TWILIO_AUTH_TOKEN = token
    django.setup()
    from interventions.messages.sending import send_messages

    with time_machine.travel(datetime.fromisoformat(now).timestamp()):
        send_messages()
