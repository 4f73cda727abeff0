"""Who gains most from a call, learned from randomised visits and judged on others."""
