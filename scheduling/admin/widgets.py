from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminIntegerFieldWidget


class NumberOf(UnfoldAdminIntegerFieldWidget):
    """A short box for a number, followed by its unit."""

    template_name = "scheduling/widgets/number_of.html"

    def __init__(self, unit: Any) -> None:
        super().__init__({"aria-description": unit})
        self.unit = unit

    def get_context(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {**super().get_context(*args, **kwargs), "unit": self.unit}


class TickBoxes(UnfoldAdminCheckboxSelectMultipleWidget):
    """Side by side, and scrolling when there are many."""

    template_name = "scheduling/widgets/tick_boxes.html"


class WeekdaysField(forms.MultipleChoiceField):
    """Tick boxes for a string of ISO weekday numbers."""

    def __init__(self, **options: Any) -> None:
        choices = [(str(number + 1), name) for number, name in WEEKDAYS.items()]
        super().__init__(choices=choices, widget=TickBoxes, **options)

    def prepare_value(self, value: Any) -> list[str]:
        return list(value or "")

    def clean(self, value: Any) -> str:
        return "".join(sorted(set(super().clean(value))))
