import time
from contextlib import suppress

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core import mail
from django.core.management import CommandError
from django.db import connection, transaction
from django.test import Client

from accounts import staff as accounts
from interventions.claims import claim
from interventions.models import WorkItem
from interventions.roles import ADMINISTRATOR, ANALYST, CALLER, ROLES, SUPERVISOR, create_roles
from scheduling.models import AuditEntry, Clinic
from tests.accounts.logging_in import (
    CODE,
    LIST,
    LOGIN,
    NEW_PASSWORD,
    choose_password,
    lands_on,
    link_in,
    log_in,
    logged,
    set_up_two_factor,
)
from tests.admin_forms import page_of, submit
from tests.clinic import command, night, staff
from tests.processes import free_port, together

INVITE = "/admin/auth/user/add/"


def role(name):
    return Group.objects.get(name=name).pk


def invite(administrator, **changes):
    person = {"username": "dmitri", "roles": role(CALLER), "works_at": Clinic.objects.get().pk}
    return administrator.post(INVITE, person | changes)


def step(browser, user, name):
    return browser.post(f"/admin/auth/user/{user.pk}/step/{name}/")


def test_an_invitation_works_once_and_gives_the_role_and_clinics(administrator):
    link = link_in(invite(administrator).text)
    assert "too short" in choose_password(link, "heron9lamp").text
    choose_password(link)
    assert lands_on(log_in("dmitri", NEW_PASSWORD)) == LIST
    assert "no longer works" in Client().get(link).text
    changes = AuditEntry.objects.get(action="added", actor="amara").changes
    assert (changes["roles"], changes["works_at"]) == (["", "Caller"], ["", "North"])


def test_an_invitation_runs_out_and_a_new_one_voids_it(administrator, clock):
    first = link_in(invite(administrator).text)
    second = link_in(step(administrator, User.objects.get(username="dmitri"), "invite").text)
    assert "no longer works" in Client().get(first).text
    clock.advance(days=2)
    assert "Choose a password" in Client().get(second, follow=True).text
    clock.advance(days=2)
    assert "no longer works" in Client().get(second).text


def test_with_e_mail_the_link_goes_to_its_owner_alone(administrator, settings):
    settings.EMAIL_IS_SET_UP = True
    answer = invite(administrator, email="dmitri@example.org")
    assert "/choose/" not in answer.text + administrator.get(answer.url).text
    assert mail.outbox[0].to == ["dmitri@example.org"]
    assert choose_password(link_in(mail.outbox[0].body)).url == LOGIN


def test_when_e_mail_is_down_the_link_is_shown_instead(administrator, settings):
    settings.EMAIL_IS_SET_UP, settings.EMAIL_HOST, settings.EMAIL_PORT = (
        True,
        "127.0.0.1",
        free_port(),
    )
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    page = invite(administrator, email="dmitri@example.org").text
    assert "has not been e-mailed" in page
    assert choose_password(link_in(page)).url == LOGIN


@pytest.mark.parametrize(
    ("changes", "why"),
    [({"username": "CARYS"}, "has, or had"), ({"works_at": []}, "would see nothing")],
)
def test_a_useless_invitation_is_refused(administrator, changes, why):
    assert why in invite(administrator, **changes).text
    assert User.objects.count() == 2


def test_a_new_role_applies_at_once_and_the_form_can_set_nothing_else(administrator, caller):
    browser = log_in()
    smuggled = {"is_superuser": "on", "username": "amara2", "groups": role(ADMINISTRATOR)}
    submit(administrator, page_of(caller), roles=role(ANALYST), last_name="Ng", **smuggled)
    caller.refresh_from_db()
    assert (caller.username, caller.last_name, caller.is_superuser) == ("carys", "Ng", False)
    assert [group.name for group in caller.groups.all()] == [ANALYST]
    assert browser.get(LIST).status_code == 403


def test_an_analyst_of_every_clinic_sees_the_models_and_still_no_patient(administrator, caller):
    browser, models = log_in(), "/admin/risk/riskmodel/"
    submit(administrator, page_of(caller), roles=role(ANALYST), every_clinic="on", works_at=[])
    assert [browser.get(url).status_code for url in (models, LIST)] == [200, 403]
    submit(administrator, page_of(caller), every_clinic=[], works_at=Clinic.objects.get().pk)
    assert browser.get(models).status_code == 403


def test_a_password_reset_ends_sessions_but_leaves_two_factor_on(administrator, caller):
    browser = log_in()
    set_up_two_factor(browser)
    link = link_in(step(administrator, caller, "password").text)
    assert lands_on(browser) == lands_on(log_in()) == LOGIN
    choose_password(link)
    assert lands_on(log_in(password=NEW_PASSWORD)) == CODE
    step(administrator, caller, "two-factor")
    assert lands_on(log_in(password=NEW_PASSWORD)) == LIST
    assert ("amara", "changed", "Two-factor removed: carys") in logged()


@pytest.mark.parametrize("is_required", [False, True])
def test_a_session_on_a_lost_phone_ends_with_its_two_factor(
    administrator, caller, settings, is_required
):
    lost_phone = log_in()
    set_up_two_factor(lost_phone)
    waiting_for_a_code = log_in()
    step(administrator, caller, "two-factor")
    assert lands_on(administrator, INVITE) == INVITE
    settings.REQUIRE_TWO_FACTOR = is_required
    assert lands_on(lost_phone) == lands_on(waiting_for_a_code) == LOGIN


def test_a_lockout_shows_and_can_be_lifted(administrator, caller):
    for _ in range(5):
        log_in(password="slip")
    locked = administrator.get("/admin/auth/user/?status=locked").context["cl"].result_list
    assert list(locked) == [caller]
    step(administrator, caller, "unlock")
    assert lands_on(log_in()) == LIST


def test_a_leaver_is_out_at_once_and_their_patient_is_free(administrator, caller):
    browser = log_in()
    night()
    item = WorkItem.objects.get()
    claim(item, by=caller)
    step(administrator, caller, "left")
    item.refresh_from_db()
    assert (item.state, item.claimed_by) == ("open", None)
    link = link_in(step(administrator, caller, "back").text)
    assert lands_on(browser) == lands_on(log_in()) == LOGIN
    choose_password(link)
    assert lands_on(log_in(password=NEW_PASSWORD)) == LIST


def test_a_link_dies_with_its_owners_leaving(administrator, caller):
    link = link_in(step(administrator, caller, "password").text)
    step(administrator, caller, "left")
    assert "no longer works" in Client().get(link).text


@pytest.mark.parametrize("has_left", [False, True])
def test_nobody_manages_their_own_account_or_one_with_more_rights(administrator, has_left):
    root = User.objects.create_superuser("root", is_active=not has_left)
    special = staff("special")
    special.user_permissions.add(Permission.objects.get(codename="change_group"))
    User.objects.filter(pk=special.pk).update(is_active=not has_left)
    for user in (administrator.user, root, special):
        answers = [step(administrator, user, name) for name in ("password", "left", "back")]
        answers.append(administrator.post(page_of(user), {"roles": role(SUPERVISOR)}))
        assert {answer.status_code for answer in answers} == {403}
        assert administrator.get(page_of(user)).status_code == 200


def test_only_a_role_that_has_every_right_can_hand_out_roles():
    managers = [role for role, rights in ROLES.items() if rights & {"add_user", "change_user"}]
    assert managers == [ADMINISTRATOR]
    assert all(rights <= ROLES[ADMINISTRATOR] for rights in ROLES.values())


def test_an_upgrade_takes_back_a_right_that_a_role_has_lost(caller):
    caller.groups.get().permissions.add(Permission.objects.get(codename="change_user"))
    create_roles("default")
    assert not User.objects.get(pk=caller.pk).has_perm("auth.change_user")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")
@pytest.mark.django_db(transaction=True)
def test_two_administrators_cannot_remove_each_other():
    one, other = staff("one", ADMINISTRATOR), staff("other", ADMINISTRATOR)

    def removes(by, colleague):
        with suppress(accounts.NotAllowed), transaction.atomic():
            colleague = accounts.take_charge_of(colleague, by=by)
            time.sleep(0.3)
            accounts.mark_as_left(colleague, by=by.username)

    together(lambda: removes(one, other), lambda: removes(other, one))
    assert User.objects.filter(is_active=True).count() == 1


def test_the_first_administrator_comes_from_a_command_that_the_login_page_names(db):
    create_roles("default")
    assert "invite_administrator" in Client().get(LOGIN).text
    choose_password(link_in(command("invite_administrator", "amara")))
    assert log_in("amara", NEW_PASSWORD).get(INVITE).status_code == 200
    assert "invite_administrator" not in Client().get(LOGIN).text


def test_the_command_lets_a_shut_out_administrator_back_in_and_promotes_nobody(administrator):
    set_up_two_factor(administrator)
    for arguments in (["amara"], ["carys"], ["carys", "--reset"], ["two words"]):
        with pytest.raises(CommandError):
            command("invite_administrator", *arguments)
    choose_password(link_in(command("invite_administrator", "amara", "--reset")))
    assert log_in("amara", NEW_PASSWORD).get(INVITE).status_code == 200
