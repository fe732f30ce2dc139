"""θst and waveform MCD for each sample. What was `mcd` is a method's feature MCD."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.alter_column("samples", "mcd", new_column_name="feature_mcd")
    op.add_column("samples", sa.Column("mcd", sa.Double()))
    op.add_column("samples", sa.Column("theta_st", sa.Double()))
    op.add_column("samples", sa.Column("identified", sa.String()))
    op.add_column("samples", sa.Column("note", sa.String()))
    op.add_column("builds", sa.Column("measures_digest", sa.String()))
    op.add_column("builds", sa.Column("model_sentences", sa.JSON(none_as_null=True)))
    op.add_column("builds", sa.Column("mcd_band_hz", sa.Integer()))
