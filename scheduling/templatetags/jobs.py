from uuid import uuid4

from django import template
from django.utils.html import format_html

register = template.Library()


@register.simple_tag
def job_key() -> str:
    """For a form that starts a job, so that sending it twice starts one."""
    return format_html('<input type="hidden" name="key" value="{}">', uuid4())
