from django import template

from reviewapp.studies.networks import offers

register = template.Library()
register.simple_tag(offers, name="offered_models")
