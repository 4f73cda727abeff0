"""What is wrong with the settings, and what to do about it. No Polars or LightGBM work here."""

from showup.checks import deployment, project

__all__ = ["deployment", "project"]
