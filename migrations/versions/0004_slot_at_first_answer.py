"""A listener has no design slot until their first answer."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    with op.batch_alter_table("listeners") as listeners:
        listeners.alter_column("slot", nullable=True)
