"""Scans and contours in the form that the browser's viewer reads; see docs/viewer.md.

The web process imports `bundle` and `colours`, so this file imports nothing.
"""
