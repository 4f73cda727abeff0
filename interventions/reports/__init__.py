"""The dashboard and the monthly report. docs/reports.md defines each figure.

`loading` reads a month's facts, `counting` tallies them, `tallies` keeps the result until `changes`
finds it out of date, and `figures` adds tallies up for a page.
"""
