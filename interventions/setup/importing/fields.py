from collections.abc import Iterable
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminSelectWidget


def choice(
    label: Any, choices: Iterable[Any], blank: Any = None, **options: Any
) -> forms.ChoiceField:
    """`blank` names what it means to choose nothing, where that is allowed."""
    options.setdefault("required", blank is None)
    listed = [*([] if blank is None else [("", blank)]), *choices]
    return forms.ChoiceField(label=label, choices=listed, widget=UnfoldAdminSelectWidget, **options)
