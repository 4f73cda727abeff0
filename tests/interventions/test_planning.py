from datetime import timedelta

import pytest
from django.urls import reverse

from interventions.models import StoredTrackRecord
from interventions.planning.comparison import compare
from interventions.planning.forecasts import Figures, forecast
from interventions.planning.past import track_record
from interventions.reports.periods import Period
from risk.models import Score
from risk.planning.replay import Proposal
from scheduling.models import Appointment, Clinic
from tests.api_client import Partner
from tests.clinic import TODAY, at, exported, night, send, staff, visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]
ATTENDANCE, WHAT_IF = (
    f"admin:interventions_{page}_changelist" for page in ("expectedattendance", "diarywhatif")
)
PAST = [TODAY - timedelta(days) for days in range(1, 21)]


def session(provider, count, day="2027-03-11", **more):
    return [
        visit(f"{provider}-{day}-{n}", f"{provider}-{n}", f"{day} {8 + n // 3:02}:{n % 3 * 20:02}")
        | {"provider": provider, "family_name": "Ashwick", "duration_minutes": 20, **more}
        for n in range(count)
    ]


def score(visits, risk, days_ahead=1):
    Score.objects.bulk_create(
        Score(
            appointment=each,
            scored_at=at(f"{each.day - timedelta(days_ahead)} 05:00"),
            risk=risk,
            **{"is_replay": False, "drift": 0, "baseline": 0, "baseline_visits": 0, "features": {}},
        )
        for each in visits
    )


def tomorrow():
    return forecast(list(Clinic.objects.all()), track_record())[0]


def shown():
    return {name for name, figures in tomorrow().providers.items() if figures}


def test_it_counts_what_is_booked_now_as_far_as_the_night_scored():
    send(*session("Ames", 21), *session("Ames", 6, "2027-03-10"), *session("Ames", 6, "2027-04-20"))
    night()
    send({"appointment_id": "Ames-2027-03-11-0", "status": "cancelled"})
    send(visit("w", "w", provider="Ames", walk_in=True))
    (day,) = forecast(list(Clinic.objects.all()), track_record())
    # With no history every risk is 15%. The variance is 2.55, and 3.14 with the day's luck.
    assert (str(day.day), day.figures) == ("2027-03-11", Figures(20, 0, 17, 15, 19))
    assert day.providers == {"Ames": day.figures}


def test_a_visit_not_yet_scored_takes_the_clinics_mean_risk():
    send(*session("Ames", 20))
    night()
    Score.objects.update(risk=0.5)
    send(*session("Bell", 10))
    late = tomorrow().providers["Bell"]
    assert (late.booked, late.unscored, late.expected) == (10, 10, 5)


@pytest.mark.parametrize(
    ("sizes", "visible"),
    [
        ((5, 6, 7), {"A", "B", "C"}),
        ((1, 6, 7), {"C"}),
        ((1, 9), set()),
        ((2, 2, 6, 7), {"D"}),
        ((3, 3, 6), {"C"}),
    ],
)
def test_a_small_day_cannot_be_read_or_worked_out_from_the_total(sizes, visible):
    send(*(row for name, size in zip("ABCD", sizes, strict=False) for row in session(name, size)))
    night()
    assert (shown(), tomorrow().figures.booked) == (visible, sum(sizes))


def test_one_patient_with_many_visits_is_still_one_patient():
    send(*session("Ames", 8, patient_id="p1"))
    night()
    assert (tomorrow().figures, shown()) == (None, set())


def test_the_page_and_the_api_keep_to_their_clinics_and_name_nobody(client):
    send(*session("Ames", 20), *session("Bell", 9, clinic="South"))
    send(*session("Cole", 7, clinic="Elsewhere"), source="other")
    for clinic in ("North", "South", "Elsewhere"):
        night(clinic)
    client.force_login(staff("ana", "Analyst"))
    page = client.get(reverse(ATTENDANCE)).text
    assert "15\N{EN DASH}19" in page
    assert "standard allowance" in page
    assert not any(word in page for word in ("Bell", "South", "Ashwick"))
    south = Clinic.objects.get(name="South")
    for name in (ATTENDANCE, WHAT_IF):
        assert client.get(reverse(name), {"scope": f"clinic-{south.pk}"}).status_code == 400

    figures = {"booked": 20, "unscored": 0, "expected": 17, "low": 15, "high": 19}
    north = {"clinics": ["North"], "day": "2027-03-11", "attendance": figures}
    north["providers"] = [{"provider": "Ames", "attendance": figures}]
    for partner, query in ((Partner(clinics=["North"]), {}), (Partner(), {"clinic": "North"})):
        told = partner.get("/api/v1/expected-attendance/", query).json()
        assert told == {"coverage": 0.9, "from_own_past": False, "results": [north]}


def test_before_any_night_the_pages_say_so(client):
    assert Partner().read("expected-attendance")["results"] == []
    send(visit())
    client.force_login(staff("ana", "Analyst"))
    assert "Nothing to forecast" in client.get(reverse(ATTENDANCE)).text
    assert "Too few visits to replay" in client.get(reverse(WHAT_IF)).text
    assert client.get(reverse(WHAT_IF), {"high_risk": "21"}).status_code == 400
    assert Partner().get("/api/v1/expected-attendance/").json()["results"] == []


@pytest.fixture
def past():
    """Twelve slots a day. The first two are high risk, and the first and last are missed."""
    rows = []
    for day in PAST:
        for n, row in enumerate(session("Ames", 12, day)):
            more = {"status": "no_show" if n in (0, 11) else "attended"}
            more |= {"patient_id": f"{day}-{n}", "language": "Polish" if n == 5 else "English"}
            rows.append(row | more | {"sex": "female" if n < 6 else "male"})
    send(*rows)
    visits = Appointment.objects.all()
    score(visits, 0.1, days_ahead=2)
    score(visits.filter(external_id__regex="[0-9]{2}-[01]$"), 0.5)


def replayed(high_risk_from=0.3):
    period = Period(PAST[-1], PAST[0])
    return compare(list(Clinic.objects.all()), period, Proposal(high_risk_from, 0.5, 1, 0))


def texts(cells):
    return [cell.text for cell in cells]


def test_the_track_record_is_worked_out_once_a_day(past, clock, django_assert_num_queries):
    assert track_record().days == 20
    with django_assert_num_queries(4):
        track_record()
    clock.advance(days=80)
    assert (track_record().days, StoredTrackRecord.objects.count()) == (11, 1)


def test_a_replay_shows_the_gain_and_who_waits_for_it(past):
    comparison = replayed()
    gains = {title: texts(cells) for title, cells, _ in comparison.gains}
    assert gains["Extra bookings"][1:] == ["20", "20"]
    # Five in six of the clinic's patients come.
    assert [float(each) for each in gains["Visits gained"][1:]] == pytest.approx([16.7] * 2, abs=1)
    assert gains["Idle time, hours"][0] == "13.3"
    # The extra patient takes the missed first slot. A halved slot that is kept delays the rest.
    as_it_was, shorter, overbooked = map(float, texts(comparison.everyone.minutes))
    assert (as_it_was, overbooked) == (0, 0)
    assert shorter == pytest.approx(9 / 10 * 5 / 6 * 10, abs=0.5)
    tables = {str(table["title"]): table for table in comparison.tables}
    assert {group.name: group.visits for group in tables["Sex"]["shown"]} == {
        "Female": 120,
        "Male": 120,
    }
    assert (tables["Language"]["shown"], tables["Language"]["hidden"]) == ([], 2)


def test_a_replay_uses_no_risk_from_the_day_itself_or_later(past):
    before = replayed()
    for days_ahead in (0, -1):
        score(Appointment.objects.all(), 0.9, days_ahead)
    assert replayed() == before != replayed(0.05)


def test_a_day_with_an_unknown_outcome_is_left_out_and_counted(past):
    send(visit("late", "late", f"{PAST[0]} 15:00", provider="Ames"))
    assert (replayed().sessions, replayed().sessions_left_out) == (19, 1)


def test_the_what_if_page_changes_nothing_and_names_nobody(past, client):
    client.force_login(staff("ana", "Analyst"))
    before = exported()
    page = client.get(reverse(WHAT_IF), {"high_risk": 30}).text
    assert "Totals over 20 providers" in page
    assert "What it assumes" in page
    assert "Ashwick" not in page
    assert exported() == before
