from datetime import timedelta
from typing import Self
from uuid import uuid4

from django.db import models
from django.utils import timezone

from scheduling.models.sources import Source

# Longer than a job can wait and then run.
KEPT_FOR = timedelta(hours=3)


class UploadQuerySet(models.QuerySet["Upload"]):
    def abandoned(self) -> Self:
        return self.filter(changed_at__lt=timezone.now() - KEPT_FOR)

    def of(self, actor: str) -> Self:
        return self.filter(sent_by=actor, changed_at__gte=timezone.now() - KEPT_FOR)


class Upload(models.Model):
    """A file on its way through the import wizard. It holds patient data, so it is short-lived."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    sent_by = models.CharField(max_length=200)
    changed_at = models.DateTimeField(default=timezone.now)
    file_name = models.CharField(max_length=255)
    source = models.ForeignKey(Source, models.CASCADE, related_name="+")
    is_history = models.BooleanField(default=False)
    # The profile so far, and the name of any stored one that it began as.
    mapping = models.JSONField()
    profile_name = models.CharField(max_length=100, blank=True)
    sheets = models.JSONField(default=list)
    headers = models.JSONField(default=list)
    # The first rows, each as its line and its cells.
    sample = models.JSONField(default=list)
    # How many rows of the whole file have each status, once a dry run has counted them.
    statuses = models.JSONField(default=dict)
    # What a dry run found. Any change empties it.
    dry_run = models.JSONField(default=dict)

    objects = UploadQuerySet.as_manager()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.file_name

    def content(self) -> bytes:
        return b"".join(self.pieces.order_by("pk").values_list("content", flat=True))


class UploadPiece(models.Model):
    """The database is all that the web server and a worker share."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    content = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Piece of upload {self.upload_id}"
