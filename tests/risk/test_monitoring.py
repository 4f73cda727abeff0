import numpy as np
import pytest
from django.contrib.auth.models import User

from interventions import tasks
from risk.models import Alert, Checkup, Score
from scheduling.models import Appointment, Clinic
from tests.clinic import command, load_simulated, past_visits, send, staff, team, visit
from tests.processes import free_port

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def findings():
    return {each["check"]: each["is_fine"] for each in command("monitor", "--json")["findings"]}


def open_alerts():
    return list(Alert.objects.filter(cleared_at=None).values_list("check_name", flat=True))


@pytest.fixture
def stale_feed(clock, settings):
    settings.EMAIL_IS_SET_UP = True
    send(visit())
    for user in (staff(), staff("admin", "Administrator")):
        User.objects.filter(pk=user.pk).update(email=f"{user}@example.org")
    clock.advance(days=4)


@pytest.mark.usefixtures("stale_feed")
class TestAlerts:
    def test_one_is_raised_and_e_mailed_once_and_clears_by_itself(self, mailoutbox, clock):
        for _ in range(3):
            tasks.monitor_if_due()
            clock.advance(hours=2)
        assert (open_alerts(), Checkup.objects.count()) == (["Feed from pas"], 2)
        assert [(mail.to, "4\xa0days old" in mail.body) for mail in mailoutbox] == [
            (["admin@example.org"], True)
        ]
        send(visit())
        assert (findings()["Feed from pas"], open_alerts()) == (True, [])

    def test_nothing_is_sent_until_a_mail_server_is_set_up(self, mailoutbox, settings):
        settings.EMAIL_IS_SET_UP = False
        findings()
        assert (open_alerts(), mailoutbox) == (["Feed from pas"], [])

    def test_an_e_mail_that_fails_is_tried_again(self, mailoutbox, settings):
        working = settings.EMAIL_BACKEND
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
        findings()
        settings.EMAIL_BACKEND = working
        findings()
        assert len(mailoutbox) == 1

    def test_administrators_see_it_where_they_land_and_callers_do_not(self, client):
        findings()
        for name, sees in (("admin", True), ("caller", False)):
            client.force_login(User.objects.get(username=name))
            assert ("Feed from pas" in client.get("/admin/", follow=True).text) == sees


@pytest.mark.parametrize(
    ("lately", "expected"),
    [("attended", (True, True)), ("booked", (False, None)), ("no_show", (True, False))],
)
def test_missing_outcomes_and_a_jump_in_no_shows_are_noticed(lately, expected):
    send(
        *(row for n in range(40) for row in past_visits(f"p{n}", *["attended"] * 4, lately, lately))
    )
    found = findings()
    assert (found["Missing outcomes"], found["No-show rate"]) == expected


def test_one_silent_clinic_is_noticed_among_many_visits():
    busy = (row for n in range(400) for row in past_visits(f"p{n}", "attended"))
    silent = (row for n in range(30) for row in past_visits(f"q{n}", "booked", clinic="South"))
    send(*busy, *silent)
    findings()
    assert "Most have none at: South" in Alert.objects.get().message


def test_a_holiday_weekend_is_no_stale_feed(clock):
    clock.move_to("2027-03-25 02:00")
    send(visit(start="2027-04-20 10:00"))
    Clinic.objects.update(country="GB", region="ENG")
    clock.move_to("2027-03-30 01:00")
    assert findings()["Feed from pas"] is True


@pytest.mark.slow
class TestLiveScores:
    @pytest.fixture(autouse=True)
    def _three_weeks_scored(self, db, clock):
        load_simulated(9000, 3)
        command("train")
        for clinic in Clinic.objects.all():
            team(clinic.name, is_shadow=True, latest_days=15)

    def play_out(self, clock, chance_of_missing):
        command("nightly")
        scores = list(Score.objects.values_list("appointment__external_id", "risk").order_by("pk"))
        draws = np.random.default_rng(0).random(len(scores))
        clock.advance(days=24)
        outcomes = [
            {
                "appointment_id": id,
                "status": "no_show" if draw < chance_of_missing(risk) else "attended",
            }
            for (id, risk), draw in zip(scores, draws, strict=True)
        ]
        send(*outcomes, source="simulated")
        return findings()

    def test_scores_that_come_true_raise_nothing(self, clock):
        found = self.play_out(clock, lambda risk: risk)
        assert (found["Ranking"], found["Calibration"]) == (True, True)

    def test_scores_that_mislead_raise_alerts(self, clock):
        found = self.play_out(clock, lambda risk: 0.6 - 1.5 * risk)
        assert (found["Ranking"], found["Calibration"]) == (False, False)

    def test_an_input_that_changed_is_named(self):
        upcoming = Appointment.objects.filter(status="booked").values_list("external_id", flat=True)
        send(*({"appointment_id": id, "distance_km": 900} for id in upcoming), source="simulated")
        command("nightly")
        assert "Distance" in Alert.objects.get(check_name="Inputs").message
