from datetime import date, datetime, time, timedelta
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from scheduling.models.batches import Batch
from scheduling.models.sources import Source

# The folders, inside a watched one, to which its files are moved.
ASIDE = ("imported", "refused")


def validate_folder(name: str) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or "\\" in name or str(path) != name:
        raise ValidationError(_("Give a name like pas or pas/nightly, inside the server's root."))
    if set(ASIDE) & set(path.parts):
        raise ValidationError(_("Files are moved to folders of that name once they are read."))


def validate_pattern(pattern: str) -> None:
    if {"/", "\\"} & set(pattern):
        raise ValidationError(_("Give a pattern for the file's name alone, like diary-*.csv."))


class WatchedFolder(models.Model):
    """Where a source leaves its nightly export."""

    source = models.OneToOneField(Source, models.CASCADE, related_name="folder")
    name = models.CharField(
        _("folder"),
        max_length=200,
        unique=True,
        validators=[validate_folder],
        help_text=_("Inside the root that whoever runs the server has set."),
    )
    pattern = models.CharField(
        _("file pattern"),
        max_length=200,
        default="*.csv",
        validators=[validate_pattern],
        help_text=_("* stands for any text. Other files are left alone."),
    )
    profile = models.CharField(_("import profile"), max_length=100, blank=True)
    expected_from = models.TimeField(
        _("expected from"),
        default=time(18),
        help_text=_("A file written since this time counts as the night's."),
    )
    deadline = models.TimeField(
        _("deadline"),
        default=time(6),
        help_text=_("Lists wait for the night's file until this time, on the source's clock."),
    )
    is_on = models.BooleanField(_("watch this folder"), default=True)

    class Meta:
        verbose_name = _("watched folder")

    def __str__(self) -> str:
        return self.name

    def deadline_on(self, day: date) -> datetime:
        return datetime.combine(day, self.deadline, ZoneInfo(self.source.timezone))

    def has_file_for(self, day: date) -> bool:
        evening = day - timedelta(days=self.expected_from >= self.deadline)
        since = datetime.combine(evening, self.expected_from, ZoneInfo(self.source.timezone))
        return self.files.filter(
            state=FolderFile.State.IMPORTED, batch__undone_at=None, written_at__gte=since
        ).exists()

    def is_overdue(self, day: date, now: datetime) -> bool:
        return now >= self.deadline_on(day) and not self.has_file_for(day)


class FolderFile(models.Model):
    """Remembers a file, so that it is imported once even if it can't be moved."""

    class State(models.TextChoices):
        READING = "reading", _("Being read")
        IMPORTED = "imported", _("Imported")
        REFUSED = "refused", _("Refused")

    folder = models.ForeignKey(WatchedFolder, models.CASCADE, related_name="files")
    name = models.CharField(_("file"), max_length=255)
    written_at = models.DateTimeField(_("written"))
    size = models.PositiveBigIntegerField(_("bytes"))
    state = models.CharField(_("result"), max_length=10, choices=State, default=State.READING)
    attempts = models.PositiveSmallIntegerField(default=0)
    finished_at = models.DateTimeField(_("read"), null=True)
    is_moved = models.BooleanField(_("moved aside"), default=False)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="+")
    # For administrators. It can quote the file, so it is never logged or e-mailed.
    error = models.TextField(_("why"), blank=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["folder", "written_at", "name", "size"],
                condition=models.Q(is_moved=False),
                name="file_is_read_once",
            )
        ]

    def __str__(self) -> str:
        return self.name
