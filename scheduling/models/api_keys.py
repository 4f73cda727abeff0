import hashlib

from django.db import models
from django.utils.translation import gettext_lazy as _

from scheduling.models.sources import Source


class ApiKey(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="api_keys")
    name = models.CharField(_("name"), max_length=100, help_text=_("Who or what will use it."))
    prefix = models.CharField(_("starts with"), max_length=16, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    created_by = models.CharField(_("created by"), max_length=200, editable=False)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)
    revoked_by = models.CharField(_("revoked by"), max_length=200, editable=False, blank=True)

    class Meta:
        verbose_name = _("API key")

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @staticmethod
    def digest_of(token: str) -> str:
        # A token is 256 random bits, so a slow password hash would add nothing.
        return hashlib.sha256(token.encode()).hexdigest()
