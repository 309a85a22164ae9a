from django import template

from reviewapp.cases.overlap import study_warnings

register = template.Library()
register.simple_tag(study_warnings, name="training_overlap")
