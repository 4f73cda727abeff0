import polars as pl
import pytest
from django.urls import reverse
from django.utils.html import escape

from interventions.arrivals import route_arrivals
from interventions.benefit.switching import CannotSwitch, rank_by_benefit, rank_by_risk
from interventions.models import BenefitModel, Run
from interventions.models.benefit import Obstacle, checksum_of
from interventions.teams import move_clinics
from interventions.worklists import everyone_listed_by
from risk.estimators import Predictor
from risk.labels import NHS_DNA
from risk.models import PolicyChoice, RiskModel
from risk.reasons import stored_features
from scheduling import audit
from tests.benefiting import OLD, YOUNG, stored_model
from tests.clinic import NOW, TODAY, decisions, listed, night, past_visits, send, staff, team, visit
from tests.piloting import DAILY, arms, running

pytestmark = pytest.mark.usefixtures("db", "clock")
# Visits missed and kept, and date of birth, from the highest risk down.
PATIENTS = {
    "extreme": (25, 0, YOUNG),
    "young3": (3, 0, YOUNG),
    "young2": (2, 0, YOUNG),
    "old1": (1, 0, OLD),
    "old0": (0, 1, OLD),
    "steady": (0, 16, OLD),
}
BY_RISK = list(PATIENTS)
WORKLIST = "/admin/interventions/workitem/"


def booking(who, **more):
    return visit(who, who, birth_date=PATIENTS[who][2], **more)


@pytest.fixture
def model(db, clock):
    others = past_visits("others", *["no_show", "attended", "attended", "attended"] * 3)
    pasts = [
        row
        for who, (missed, kept, born) in PATIENTS.items()
        for row in past_visits(who, *["no_show"] * missed, *["attended"] * kept, birth_date=born)
    ]
    crowd = [
        r | {"appointment_id": f"{r['appointment_id']}-{n}"} for n in range(20) for r in others
    ]
    send(*crowd, *pasts)
    team(investigate_capacity=0)
    return stored_model()


def morning(model, *booked, **settings):
    send(*map(booking, booked or PATIENTS))
    rank_by_benefit(team(**settings), model, by="test")
    return night()


def test_benefit_orders_only_the_risks_that_were_randomised(model):
    run = morning(model)
    order = listed(run)
    assert (order[:3], order[-1]) == (["extreme", "old1", "old0"], "steady")
    unranked = run.decisions.filter(benefit=None).values_list("appointment__external_id", flat=True)
    assert set(unranked) == {"extreme", "steady"}


def test_capacity_goes_to_those_who_gain_most(model):
    assert listed(morning(model, outreach_capacity=3)) == ["extreme", "old1", "old0"]


def test_a_win_alone_switches_nobody(model):
    send(*map(booking, PATIENTS))
    assert listed(night()) == BY_RISK


def test_a_newcomer_displaces_by_benefit_as_the_night_did_even_after_switching_back(model, clock):
    run = morning(model, "young3", outreach_capacity=1)
    rank_by_risk(team(), by="test")
    send(booking("old1"))
    route_arrivals()
    assert decisions(run) == {"young3": "displaced", "old1": "at_risk"}
    send(booking("young2"))
    route_arrivals()
    assert listed(run) == ["old1"]

    clock.advance(days=1)
    assert night().benefit_model is None


def test_a_new_score_brings_a_new_benefit(model):
    run = morning(model, "young2", "old0", outreach_capacity=1)
    send(visit("young2", "young2", birth_date=OLD, visit_type="Review"))
    route_arrivals()
    assert listed(run) == ["young2"]


def test_a_month_later_the_order_follows_from_what_was_stored(model, clock):
    order = listed(run := morning(model))
    rank_by_risk(team(), by="test")
    clock.advance(days=30)
    run = Run.objects.get(pk=run.pk)
    assert [e.item.patient.external_id for e in everyone_listed_by(run, run.items.all())] == order
    for decision in run.decisions.all():
        visits = pl.DataFrame(
            {"risk": decision.score.risk, "clinic": decision.appointment.clinic_id}
        )
        again = run.benefit_model.study.rank(run.team_id, visits, stored_features([decision.score]))
        stored = decision.benefit, decision.benefit_rank
        assert again.select("benefit", "benefit_rank").row(0) == pytest.approx(stored)


def test_a_replay_from_before_the_model_goes_by_risk(model):
    morning(model)
    replay = night(day=TODAY.replace(day=9))
    assert (replay.benefit_model, replay.benefit_obstacle) == (None, "")


def test_a_pilot_still_enrols_by_risk_and_its_calls_come_first(model):
    team(outreach_capacity=1)
    pilot = running(**DAILY)
    run = morning(model, "young3", "young2", "old1", "old0")
    assert set(arms(pilot)) == {"young3", "young2"}
    called = [who for who, arm in arms(pilot).items() if arm == "call"]
    assert listed(run) == called
    team(outreach_capacity=3)
    send(booking("old1", visit_type="Review"))
    route_arrivals()
    assert listed(run) == [*called, "old1", "old0"]


def damage(model):
    BenefitModel.objects.update(stored_study=model.stored_study.replace('"share":0.', '"share":9.'))


def outdate(model):
    BenefitModel.objects.update(stored_study="{}", checksum=checksum_of("{}"))


def change_policy(model):
    PolicyChoice.objects.create(policy=NHS_DNA.key)


def train(model):
    RiskModel.objects.create(
        status="approved",
        policy=model.policy,
        data_until=NOW,
        last_day=TODAY,
        stored_predictor=Predictor().model_dump_json(),
        evidence={},
    )


def overturn(model):
    stored_model("no effect")


def do_worse_here(model):
    study = model.study.model_dump()
    study["teams"][team().pk]["over_risk"] = {"value": -5, "error": 2}
    text = type(model.study)(**study).model_dump_json()
    BenefitModel.objects.update(stored_study=text, checksum=checksum_of(text))


@pytest.mark.parametrize(
    ("change", "obstacle"),
    [
        (damage, Obstacle.DAMAGED),
        (outdate, Obstacle.DAMAGED),
        (change_policy, Obstacle.OTHER_POLICY),
        (train, Obstacle.OTHER_RISKS),
        (overturn, Obstacle.OVERTURNED),
        (do_worse_here, Obstacle.WORSE_HERE),
    ],
)
def test_a_model_that_no_longer_applies_gives_way_to_risk_and_the_list_says_so(
    model, client, change, obstacle
):
    send(*map(booking, PATIENTS))
    rank_by_benefit(team(), model, by="test")
    change(model)
    run = night()
    assert (listed(run), run.benefit_model, run.benefit_obstacle) == (BY_RISK, None, obstacle)
    client.force_login(staff())
    assert escape(str(obstacle.label)) in client.get(WORKLIST).text
    with pytest.raises(CannotSwitch, match=str(obstacle.label)):
        rank_by_benefit(team(), BenefitModel.objects.get(pk=model.pk), by="test")


def test_damage_during_the_day_leaves_newcomers_to_rank_by_risk(model):
    run = morning(model, "old1")
    damage(model)
    send(booking("old0"))
    assert route_arrivals() == 0
    assert run.decisions.get(appointment__external_id="old0").benefit is None


def test_a_team_cannot_go_by_other_clinics_patients(model):
    send(visit("s", "s", clinic="South"))
    north, south = team(), team("South")
    with pytest.raises(CannotSwitch, match="Too few"):
        rank_by_benefit(south, model, by="test")

    rank_by_benefit(north, model, by="test")
    theirs = list(north.clinics())
    move_clinics(list(south.clinics()), north, by="test")
    move_clinics(theirs, south, by="test")
    assert night("South").benefit_obstacle == Obstacle.UNTRIED


def test_only_the_latest_model_can_be_chosen_and_only_if_it_won(model):
    stored_model()
    with pytest.raises(CannotSwitch, match="later"):
        rank_by_benefit(team(), model, by="test")
    with pytest.raises(CannotSwitch, match="did not beat"):
        rank_by_benefit(team(), stored_model("no effect"), by="test")
    assert team().benefit_model is None


def test_each_switch_is_audited_once(model):
    for _ in range(2):
        rank_by_benefit(team(), model, by="ann")
    rank_by_risk(team(), by="bo")
    assert [(entry.actor, *entry.changes.values()) for entry in audit.history_of(team())] == [
        ("bo", [str(model), "Risk"]),
        ("ann", ["Risk", str(model)]),
    ]


def test_the_list_the_card_and_the_decision_say_how_it_was_ranked(model, client):
    run = morning(model)
    client.force_login(staff("admin", "Administrator"))
    old, extreme = (run.decisions.get(appointment__external_id=who) for who in ("old1", "extreme"))
    assert "whom a call should help most" in client.get(WORKLIST).text
    card, other = (
        client.get(reverse("admin:interventions_workitem_change", args=[each.item_id])).text
        for each in (old, extreme)
    )
    assert f"about {100 * old.benefit:.0f} in 100 calls like this" in card
    assert "Ranked by benefit" not in other
    page = "/admin/interventions/decision/{}/change/".format
    assert f"lower the risk by {100 * old.benefit:.1f} points" in client.get(page(old.pk)).text
    assert "could say nothing" in client.get(page(extreme.pk)).text
