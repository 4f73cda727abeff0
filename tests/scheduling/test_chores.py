import time

import pytest

from scheduling import chores
from scheduling.chores import Chore, wait_for_chores


@pytest.mark.django_db(transaction=True)
def test_a_command_also_waits_for_the_chores_that_others_prompt(settings, monkeypatch):
    done = []
    tasks = {"send": lambda: (time.sleep(0.1), done.append("sent")), "offer": lambda: send.nudge()}
    monkeypatch.setattr(chores, "_chores", [])
    monkeypatch.setattr(chores, "import_string", tasks.get)
    settings.CHORES_ARE_PROMPTED = settings.CELERY_TASK_ALWAYS_EAGER = True
    send, offer = Chore("send"), Chore("offer")
    offer.nudge()
    wait_for_chores()
    assert done == ["sent"]

    settings.CHORES_ARE_PROMPTED = False
    for chore in (send, offer):
        chore._wake()  # Its thread now ends.
    wait_for_chores()
