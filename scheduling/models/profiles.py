from django.db import models
from django.utils.translation import gettext_lazy as _


class ImportProfile(models.Model):
    """How to read one system's files. It is kept as the TOML that a profile file would hold."""

    name = models.SlugField(
        _("name"), max_length=100, unique=True, help_text=_("As in --profile NAME.")
    )
    text = models.TextField(_("mapping"))
    updated_at = models.DateTimeField(_("last changed"), auto_now=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("import profile")

    def __str__(self) -> str:
        return self.name
