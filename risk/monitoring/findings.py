from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """The result of one check, in words that name no patient."""

    check: str
    message: str
    # None if there is too little to go on.
    is_fine: bool | None
