"""How the patient does on visits like this one, against how they do in general."""

import polars as pl
from django.utils.functional import Promise
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from risk.features.attendance import may_have_cancelled
from risk.features.declaration import Family, Topic, Values, kept_aside, rising, topic
from risk.features.ledger import Ledger
from risk.features.rates import rate, tally
from risk.history import PERIOD, History

# What makes two visits alike, and how to say so.
LIKENESSES = {
    "specialty": (pl.col("specialty"), _("in this specialty")),
    "provider": (pl.col("provider"), _("with this provider")),
    "visit_type": (pl.col("visit_type"), _("of this type")),
    "weekday": (pl.col("day").dt.weekday(), _("on this day of the week")),
    "time_of_day": (pl.col("hour").clip(8, 17) // 3, _("at this time of day")),
}


def gather(history: History, visits: pl.DataFrame) -> list[pl.DataFrame]:
    likeness = {name: value for name, (value, _words) in LIKENESSES.items()}
    labelled = history.closed.filter(pl.col("missed").is_not_null())
    past = history.of_whole_person(labelled.select("patient", "missed", *PERIOD, **likeness))
    asked = visits.select("patient", "moment", **likeness)
    return [tally(Ledger(asked, past, ["patient", name]), f"same_{name}") for name in likeness]


def _topic(name: str, likeness: pl.Expr, words: str | Promise) -> Topic:
    usual, same = pl.col("lifetime_miss_rate"), f"same_{name}"

    def habit(values: Values) -> str | None:
        if not values[f"{same}_misses"] or (values[f"{same}_excess"] or 0) <= 0:
            return None
        text = _("Missed %(misses)d of %(visits)d visits %(like_this)s")
        if may_have_cancelled(values):
            text = _("Missed or cancelled late %(misses)d of %(visits)d visits %(like_this)s")
        return text % {
            "misses": values[f"{same}_misses"],
            "visits": values[f"{same}_visits"],
            "like_this": words,
        }

    habit.__name__ = same
    features = {
        f"{same}_excess": rising(pl.when(likeness.is_not_null()).then(rate(same, usual) - usual)),
        f"{same}_misses": kept_aside(pl.col(f"{same}_misses")),
        f"{same}_visits": kept_aside(pl.col(f"{same}_visits")),
    }
    return topic(format_lazy("{} {}", _("Past visits"), words), **features)(habit)


TOPICS = [_topic(name, *likeness) for name, likeness in LIKENESSES.items()]
FAMILY = Family("habits", _("Visits like this one"), "patient", TOPICS, gather)
