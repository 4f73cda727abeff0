from risk.models.monitoring import Alert, Checkup
from risk.models.scores import Drift, Score
from risk.models.trained import PolicyChoice, RiskModel, Training
from risk.models.weather import Weather

__all__ = ["Alert", "Checkup", "Drift", "PolicyChoice", "RiskModel", "Score", "Training", "Weather"]
