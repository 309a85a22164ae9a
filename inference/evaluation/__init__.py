"""Scoring on a site's own labelled cases."""
