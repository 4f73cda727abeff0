"""The demo's health system, and the weeks in which it has been using Showup."""
