from django.contrib import admin
from django.urls import path

from accounts.views import codes, leaving, passwords

staff_only = admin.site.admin_view

urlpatterns = [
    path("forgotten/", passwords.forgotten, name="admin_password_reset"),
    path("choose/<uidb64>/<token>/", passwords.ChoosePassword.as_view(), name="choose_password"),
    # In place of Django's page, where guesses at the old password are not throttled.
    path("password_change/", staff_only(passwords.change_password), name="change_password"),
    path("two-factor/", staff_only(codes.settings_page), name="two_factor"),
    path("two-factor/code/", staff_only(codes.enter_code), name="enter_code"),
    path("two-factor/set-up/", staff_only(codes.set_up), name="set_up_two_factor"),
    path("session/still-here/", leaving.still_here, name="still_here"),
    path("session/ran-out/", leaving.ran_out, name="session_ran_out"),
]
