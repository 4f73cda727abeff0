"""Invites staff, resets their access and sees them out."""

from collections.abc import Iterable

from axes.utils import reset as forget_failed_logins
from django.contrib.auth.models import Group, Permission, User
from django.db import transaction
from django.utils.translation import gettext as _

from accounts import sessions, two_factor
from interventions.models import WorkItem
from scheduling import audit
from scheduling.audit import Action
from scheduling.models import Clinic
from scheduling.models.clinics import EVERY_CLINIC

SEES_ALL = EVERY_CLINIC.removeprefix("scheduling.")


class NotAllowed(Exception):
    """The message is for whoever tried."""


def why_not_managed(colleague: User, by: User) -> str:
    """A password link hands over an account, so resetting one must gain nobody any rights."""
    if colleague.pk == by.pk:
        return _("This is your own account. Another administrator can change it.")
    if colleague.is_superuser:
        outranks = not by.is_superuser
    else:
        # Asked of an active copy, because Django gives a leaver no permissions at all.
        outranks = not by.has_perms(User(pk=colleague.pk).get_all_permissions())
    return _("This account has rights that yours lacks.") if outranks else ""


def take_charge_of(colleague: User, *, by: User) -> User:
    """Locks both, so that two administrators can't remove each other and leave none."""
    both = User.objects.filter(pk__in=[colleague.pk, by.pk]).order_by("pk")
    fresh = {user.pk: user for user in both.select_for_update(no_key=True)}
    if not fresh[by.pk].has_perm("auth.change_user"):
        raise NotAllowed(_("You may no longer manage staff."))
    if why_not := why_not_managed(fresh[colleague.pk], fresh[by.pk]):
        raise NotAllowed(why_not)
    return fresh[colleague.pk]


@transaction.atomic
def admit(
    user: User, roles: Iterable[Group], clinics: Iterable[Clinic] = (), every_clinic: bool = False
) -> None:
    """A new account has no password until its owner follows a link."""
    if not user.pk:
        user.is_staff = True
        user.set_unusable_password()
    user.save()
    user.groups.set(roles)
    user.clinics.set(clinics)
    grant_or_revoke = user.user_permissions.add if every_clinic else user.user_permissions.remove
    grant_or_revoke(Permission.objects.get(codename=SEES_ALL))


def has_every_clinic(user: User) -> bool:
    """In their own right, and not through a role."""
    return any(permission.codename == SEES_ALL for permission in user.user_permissions.all())


@transaction.atomic
def reset_password(user: User, *, by: str) -> None:
    """Ends their sessions and voids their earlier links."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    log(user, "Password reset", by)


@transaction.atomic
def choose_password(user: User, password: str) -> None:
    user.set_password(password)
    user.save(update_fields=["password"])
    forget_failed_logins(username=user.username)
    log(user, "Password chosen", user.username)


@transaction.atomic
def reset_two_factor(user: User, *, by: str) -> None:
    """Ends their sessions, because one on a lost phone could set up an app of its own."""
    two_factor.forget(user)
    sessions.end_all(user)
    log(user, "Two-factor removed", by)


@transaction.atomic
def unlock(user: User, *, by: str) -> None:
    forget_failed_logins(username=user.username)
    log(user, "Unlocked", by)


@transaction.atomic
def mark_as_left(user: User, *, by: str) -> None:
    """The account stays, so that their calls keep their name."""
    user.is_active = False
    user.set_unusable_password()
    user.save(update_fields=["is_active", "password"])
    two_factor.forget(user)
    WorkItem.objects.filter(claimed_by=user).set_down(WorkItem.State.OPEN)
    log(user, "Left", by)


@transaction.atomic
def bring_back(user: User, *, by: str) -> None:
    user.is_active = True
    user.save(update_fields=["is_active"])
    log(user, "Came back", by)


def log(user: User, what: str, by: str) -> None:
    audit.record(Action.CHANGED, f"{what}: {user.username}", by=by, subject=user)
