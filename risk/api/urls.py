from django.urls import path

from risk.api.better_times import BetterTimes
from risk.api.scores import Scores
from risk.api.what_if import WhatIf

urlpatterns = [
    path("scores/better-times/", BetterTimes.as_view()),
    path("scores/", Scores.as_view()),
    path("scores/what-if/", WhatIf.as_view()),
]
