"""Form fields that put the settings in a clinic manager's terms."""

from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS, WEEKDAYS_ABBR
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminIntegerFieldWidget, UnfoldAdminTextareaWidget

from interventions.models.settings import DAYS, MOST_CALLS


class PercentField(forms.FloatField):
    """Shows a share from 0 to 1 in per cent."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.widget.attrs |= {"min": 0, "max": 100}

    def prepare_value(self, value: Any) -> Any:
        # Text is what the user typed, which is in per cent already.
        return f"{value * 100:.10g}" if isinstance(value, int | float) else value

    def to_python(self, value: Any) -> Any:
        percent = super().to_python(value)
        if percent is not None and not 0 <= percent <= 100:
            raise forms.ValidationError(_("Enter a number from 0 to 100."))
        return None if percent is None else round(percent / 100, 12)


class ByWeekdayWidget(forms.MultiWidget):
    template_name = "interventions/setup/by_weekday.html"

    def __init__(self) -> None:
        super().__init__(
            {
                day: UnfoldAdminIntegerFieldWidget({"min": 0, "title": WEEKDAYS[number]})
                for number, day in enumerate(DAYS)
            }
        )

    def decompress(self, value: Any) -> list[int | None]:
        return [(value or {}).get(day) for day in DAYS]

    def get_context(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context(*args, **kwargs)
        boxes = zip(WEEKDAYS_ABBR.values(), context["widget"]["subwidgets"], strict=True)
        return {**context, "boxes": list(boxes)}


class ByWeekdayField(forms.MultiValueField):
    def __init__(self, label: str, **options: Any) -> None:
        super().__init__(
            [forms.IntegerField(min_value=0, max_value=MOST_CALLS, required=False) for _ in DAYS],
            widget=ByWeekdayWidget,
            label=label,
            required=False,
            help_text=_("Fill in only the days that differ. With 0, nobody new is listed."),
        )

    def compress(self, calls: list[int | None]) -> dict[str, int]:
        return {day: n for day, n in zip(DAYS, calls, strict=False) if n is not None}


class ScriptField(forms.CharField):
    """Starts from the standard wording, which is stored as a blank so that it stays standard."""

    def __init__(self, standard: Any, blanks: tuple[str, ...], rows: int, **options: Any) -> None:
        self.standard = standard
        listed = ", ".join(f"{{{name}}}" for name in blanks)
        hint = _("These are filled in for the caller: %s. Empty the box to restore the standard.")
        options["widget"] = UnfoldAdminTextareaWidget({"rows": rows})
        options.update(help_text=hint % listed, max_length=4000)
        super().__init__(**options)

    def prepare_value(self, value: Any) -> str:
        return str(value or self.standard)

    def to_python(self, value: Any) -> str:
        text = (super().to_python(value) or "").replace("\r\n", "\n")
        return "" if text == str(self.standard) else text
