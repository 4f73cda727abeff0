"""The effect of calls where nobody may be randomised: a regression discontinuity."""
