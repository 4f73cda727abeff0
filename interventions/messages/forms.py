import re
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminRadioSelectWidget, UnfoldAdminTextareaWidget

from interventions.messages.checking import faults_in
from interventions.messages.languages import language_code
from interventions.messages.recipients import mobiles_in
from interventions.models import Channel
from interventions.models.channels import Medium

ACCOUNT = re.compile(r"AC[0-9a-f]{32}")
# A sender's name in letters could take no replies, and so no STOP.
SENDER = re.compile(r"\+[0-9]{7,15}|[0-9]{5,6}|MG[0-9a-f]{32}")
LANGUAGE = re.compile(r"[\w -]+")


class ChannelForm(forms.ModelForm):
    class Meta:
        widgets = {"mode": UnfoldAdminRadioSelectWidget}

    def clean_account(self) -> str:
        # Which also keeps a token that is pasted here out of the audit log.
        if (account := self.cleaned_data["account"]) and not ACCOUNT.fullmatch(account):
            raise forms.ValidationError(_("It is AC and 32 more characters."))
        return str(account)

    def clean_sender(self) -> str:
        sender = re.sub(r"[\s().-]", "", self.cleaned_data["sender"])
        if sender and not SENDER.fullmatch(sender):
            raise forms.ValidationError(
                _("Give a number with its + and country, a short code, or MG and 32 characters.")
            )
        return sender

    def clean(self) -> None:
        if self.cleaned_data.get("mode") != Channel.Mode.LIVE:
            return
        for name in "account", "sender":
            if self.cleaned_data.get(name) == "":
                self.add_error(name, _("A live channel needs this."))
        for lack in lacking(self.instance):
            self.add_error("mode", lack)


class TestForm(forms.Form):
    address = forms.CharField(max_length=200)

    def __init__(self, channel: Channel, *args: Any) -> None:
        super().__init__(*args)
        self.channel = channel

    def clean_address(self) -> str:
        if self.channel.medium == Medium.EMAIL:
            return str(forms.EmailField().clean(self.cleaned_data["address"]))
        if not (self.channel.account and self.channel.sender):
            raise forms.ValidationError(_("Save the account and the sender first."))
        if not (numbers := mobiles_in(self.cleaned_data["address"], "")):
            raise forms.ValidationError(_("Give a mobile number with its + and country."))
        return numbers[0]


class TemplateForm(forms.ModelForm):
    class Meta:
        widgets = {
            "kind": forms.HiddenInput,
            "text": UnfoldAdminTextareaWidget({"rows": 4, "dir": "auto"}),
            "neutral_text": UnfoldAdminTextareaWidget({"rows": 4, "dir": "auto"}),
        }

    def clean_language(self) -> str:
        if not LANGUAGE.fullmatch(code := language_code(self.cleaned_data["language"])):
            raise forms.ValidationError(_("Give one language, as a code or a name."))
        return code

    def clean(self) -> None:
        for name in self.cleaned_data.keys() & {"text", "neutral_text"}:
            self.cleaned_data[name] = self.cleaned_data[name].replace("\r\n", "\n")
        if kind := self.cleaned_data.get("kind"):
            for name, fault in list(faults_in(kind, self.cleaned_data)):
                self.add_error(name, fault)


def lacking(channel: Channel) -> list[str]:
    """What the server's settings still need before it can be live."""
    is_sms = channel.medium == Medium.SMS
    needs = [
        (is_sms and not settings.TWILIO_AUTH_TOKEN, _("Set TWILIO_AUTH_TOKEN on the server.")),
        (
            not (is_sms or settings.EMAIL_IS_SET_UP),
            _("Set EMAIL_URL and EMAIL_FROM on the server."),
        ),
        (
            not settings.PUBLIC_URL.startswith("https://"),
            _("Set PUBLIC_URL on the server to an https address that patients can reach."),
        ),
    ]
    return [str(advice) for is_lacking, advice in needs if is_lacking]
