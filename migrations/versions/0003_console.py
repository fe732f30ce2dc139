"""The console's accounts and drafts, and exclusion by hand."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.String(), nullable=False)


def upgrade() -> None:
    op.add_column("listeners", sa.Column("excluded", sa.String()))
    op.create_table(
        "drafts",
        _text("name"),
        _text("study_file"),
        sa.Column("saved_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_drafts"),
    )
    op.create_table(
        "accounts",
        _text("name"),
        _text("password_hash"),
        sa.PrimaryKeyConstraint("name", name="pk_accounts"),
    )
    op.create_table(
        "passes",
        _text("digest"),
        _text("kind"),
        sa.Column("account", sa.String()),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_passes"),
    )
    op.create_table(
        "attempts",
        sa.Column("id", sa.Integer(), nullable=False),
        _text("name"),
        _text("address"),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
    )
    op.create_table(
        "secrets",
        _text("purpose"),
        _text("value"),
        sa.PrimaryKeyConstraint("purpose", name="pk_secrets"),
    )
