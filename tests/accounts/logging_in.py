import re
from base64 import b32decode

from django.test import Client
from django_otp.oath import totp

from scheduling.models import AuditEntry

PASSWORD, NEW_PASSWORD = "heron lantern meadow", "walnut harbour drum"
LOGIN, LIST = "/admin/login/", "/admin/interventions/workitem/"
CODE, SET_UP = "/admin/two-factor/code/", "/admin/two-factor/set-up/"


def log_in(username="carys", password=PASSWORD, browser=None, **request):
    browser = browser or Client()
    browser.answer = browser.post(LOGIN, {"username": username, "password": password}, **request)
    return browser


def lands_on(browser, url=LIST):
    return browser.get(url, follow=True).request["PATH_INFO"]


def link_in(text):
    return re.search(r"/admin/choose/[\w-]+/[\w-]+/", text)[0]


def choose_password(link, password=NEW_PASSWORD):
    browser = Client()
    form = lands_on(browser, link)
    return browser.post(form, {"new_password1": password, "new_password2": password})


def code_from(key):
    return f"{totp(b32decode(key.replace(' ', ''))):06}"


def set_up_two_factor(browser, **more):
    """Returns the app's key and the recovery codes."""
    key = browser.get(SET_UP).context["key"]
    return key, browser.post(SET_UP, {"code": code_from(key), **more}).context["codes"]


def logged():
    return list(AuditEntry.objects.order_by("pk").values_list("actor", "action", "what"))
