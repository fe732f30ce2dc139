"""The tables. `migrations/` creates them, and a test holds the two together."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    DateTime,
    Dialect,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    MetaData,
    Row,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from sqlalchemy.types import TypeDecorator

Record = Row[*tuple[Any, ...]]
"""A row that a query gives, with its columns as attributes."""


class UtcDateTime(TypeDecorator[datetime]):
    """Aware times, which SQLite would hand back naive."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    # A migration can alter a constraint in SQLite only by its name.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {datetime: UtcDateTime}


class BuildRow(Base):
    """A study as it was built. A rebuild that changes it marks this row and adds another."""

    __tablename__ = "builds"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(index=True)
    study_file: Mapped[str]
    script: Mapped[dict[str, Any]] = mapped_column(JSON)
    inputs_digest: Mapped[str]
    """Of the study file and all that it reads: tells that a rebuild has nothing to do."""
    measures_digest: Mapped[str | None]
    """Of all that the samples' measures were made from. Empty until they have been."""
    model_sentences: Mapped[dict[str, int] | None] = mapped_column(JSON(none_as_null=True))
    """How many sentences each speaker's identification model was given."""
    mcd_band_hz: Mapped[int | None]
    """The highest frequency that MCD covers."""
    state: Mapped[str]
    """`ready` (never opened), `open`, `paused` or `closed`."""
    speakers: Mapped[dict[str, Any]] = mapped_column(JSON)
    prompts: Mapped[dict[str, str]] = mapped_column(JSON)
    rate: Mapped[int]
    loudness_lufs: Mapped[float]
    built_at: Mapped[datetime]
    replaced_at: Mapped[datetime | None]


class SampleRow(Base):
    __tablename__ = "samples"

    build_id: Mapped[int] = mapped_column(ForeignKey("builds.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    origin: Mapped[str]
    effect: Mapped[str]
    pair: Mapped[str]
    sentence: Mapped[str]
    digest: Mapped[str]
    seconds: Mapped[float]
    feature_mcd: Mapped[float | None]
    """Of a method's features, before the postfilter."""
    mcd: Mapped[float | None]
    """Of the finished audio."""
    theta_st: Mapped[float | None]
    identified: Mapped[str | None]
    """The speaker whose model fits best."""
    note: Mapped[str | None]
    """Why a measure is empty."""


class InvitationRow(Base):
    """By the study's name, so that links already sent outlive a rebuild."""

    __tablename__ = "invitations"

    id: Mapped[int] = mapped_column(primary_key=True)
    study: Mapped[str] = mapped_column(index=True)
    label: Mapped[str]
    code: Mapped[str] = mapped_column(unique=True)


class ListenerRow(Base):
    __tablename__ = "listeners"
    __table_args__ = (
        Index(None, "build_id", "kind", "slot"),
        Index(None, "build_id", "held_until"),
        Index(None, "build_id", "participant", unique=True),
        Index(None, "build_id", "invitation_id", unique=True),
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    build_id: Mapped[int] = mapped_column(ForeignKey("builds.id"))
    kind: Mapped[str]
    """`real`, `simulated` or `preview`. Each kind has its own slots."""
    slot: Mapped[int | None]
    """Empty until a real listener's first answer."""
    owns_slot: Mapped[bool]
    held_until: Mapped[datetime | None]
    """When the slot may go to someone else. Empty once it has, or the listener has finished."""
    participant: Mapped[str | None]
    invitation_id: Mapped[int | None] = mapped_column(ForeignKey("invitations.id"))
    browser: Mapped[str | None]
    device: Mapped[str | None]
    outcome: Mapped[str | None]
    """`finished`, `screened_out` or `withdrawn`. Empty while they are under way."""
    reason: Mapped[str | None]
    """Why they were screened out."""
    excluded: Mapped[str | None]
    """Why an experimenter excluded them by hand."""
    position: Mapped[int]
    """The first step without an answer."""
    last_position: Mapped[int]
    joined_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class TokenRow(Base):
    """A listener gets another token each time that they return by their ID or invitation."""

    __tablename__ = "tokens"

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    listener_id: Mapped[int] = mapped_column(ForeignKey("listeners.id"), index=True)
    proven: Mapped[bool]
    """False if it was had for a participant ID alone, which others may know."""


class StepRow(Base):
    __tablename__ = "steps"

    listener_id: Mapped[int] = mapped_column(ForeignKey("listeners.id"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    test: Mapped[str | None]
    clips: Mapped[list[Any]] = mapped_column(JSON)
    facts: Mapped[dict[str, Any]] = mapped_column(JSON)
    number: Mapped[int]
    total: Mapped[int]


class AnswerRow(Base):
    __tablename__ = "answers"
    __table_args__ = (
        ForeignKeyConstraint(["listener_id", "position"], ["steps.listener_id", "steps.position"]),
    )

    listener_id: Mapped[int] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(JSON)
    token_id: Mapped[int]
    answered_at: Mapped[datetime]
    response_ms: Mapped[int | None]
    plays: Mapped[list[int] | None] = mapped_column(JSON(none_as_null=True))
    faults: Mapped[list[str] | None] = mapped_column(JSON(none_as_null=True))


class DraftRow(Base):
    """A study file that is edited in the console. Its paths are within the uploads."""

    __tablename__ = "drafts"

    name: Mapped[str] = mapped_column(primary_key=True)
    study_file: Mapped[str]
    saved_at: Mapped[datetime]


class AccountRow(Base):
    __tablename__ = "accounts"

    name: Mapped[str] = mapped_column(primary_key=True)
    password_hash: Mapped[str]


class PassRow(Base):
    """A signed-in browser's key, or that of a link which a starting server printed."""

    __tablename__ = "passes"

    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    account: Mapped[str | None]
    expires_at: Mapped[datetime]


class AttemptRow(Base):
    """A recent sign-in that failed."""

    __tablename__ = "attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    address: Mapped[str]
    made_at: Mapped[datetime]


class SecretRow(Base):
    __tablename__ = "secrets"

    purpose: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
