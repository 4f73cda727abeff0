from django import template

from showup.menu import page_name

register = template.Library()
register.filter(page_name)
