"""How the patient keeps in touch."""

import polars as pl
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as title

from risk.features.declaration import Family, Values, days_between, topic
from risk.features.ledger import Ledger
from risk.history import History

YEAR = 365


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    events = history.events.with_columns(begins="occurred_at", day_end="occurred_at")
    events = events.join(history.listings, "appointment", "left", maintain_order="left")
    theirs, kind = history.of_whole_person(events).sort("begins"), pl.col("kind")
    confirmed = kind == "confirmed"
    # Confirming unasked is a habit of those who come. Saying yes to a caller is not, and would
    # make the patients who are called most often look the most reliable.
    unasked = confirmed & (pl.col("known_from") < pl.col("listed_at")).fill_null(True)
    logins = Ledger(visits, theirs.filter(kind="portal_login"), ["patient"])
    return [
        logins.latest(1, "occurred_at")[0].to_frame("last_login"),
        Ledger(visits, theirs, ["patient"]).totals(
            YEAR, confirmations=unasked, bounces=kind == "bounced"
        ),
        Ledger(visits, theirs, ["patient", "appointment"]).totals(
            confirmed=confirmed, confirmed_unasked=unasked
        ),
    ]


@topic(title("Portal use"), days_since_login=days_between(pl.col("last_login"), pl.col("moment")))
def portal(values: Values) -> str | None:
    if values["days_since_login"] is None:
        return _("No portal login on record")
    months = int(values["days_since_login"]) // 30
    return _("Last used the portal %d months ago") % months if months >= 2 else None


@topic(
    title("Confirmations"),
    confirmed=pl.col("confirmed") > 0,
    past_confirmations=(pl.col("confirmations") - pl.col("confirmed_unasked")).clip(lower_bound=0),
)
def confirming(values: Values) -> str | None:
    return None if values["confirmed"] else _("Has not confirmed this visit")


@topic(title("Failed messages"), bounces=pl.col("bounces"))
def reachability(values: Values) -> str | None:
    return (
        _("Messages have failed to reach them: check their details") if values["bounces"] else None
    )


FAMILY = Family(
    "engagement", title("Engagement"), "patient", [portal, confirming, reachability], gather
)
