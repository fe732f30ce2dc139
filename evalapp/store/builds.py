"""Queries on built studies and their samples."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from evalapp.store.tables import BuildRow, Record, SampleRow
from evalapp.study.material import Clip, Item, Material, Sample, Speaker

READY = "ready"
"""The state of a study that the console built, until it is first opened."""

_CURRENT = BuildRow.replaced_at.is_(None)


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(BuildRow.name).where(_CURRENT).order_by(BuildRow.name)))


def current(connection: Connection, name: str) -> Record | None:
    """The id, inputs digest and state of the build that listeners of `name` get."""
    query = select(BuildRow.id, BuildRow.inputs_digest, BuildRow.state).where(
        BuildRow.name == name, _CURRENT
    )
    return connection.execute(query).first()


def heading(connection: Connection, name: str) -> Record | None:
    query = select(BuildRow.id, BuildRow.state, BuildRow.study_file, BuildRow.built_at)
    return connection.execute(query.where(BuildRow.name == name, _CURRENT)).first()


def audio_digests(connection: Connection, name: str | None = None) -> set[str]:
    """Of every build of `name`, or of every study."""
    query = select(SampleRow.digest).distinct()
    if name is not None:
        query = query.join(BuildRow).where(BuildRow.name == name)
    return set(connection.scalars(query))


def load(connection: Connection, build_id: int) -> Record:
    return connection.execute(select(BuildRow).where(BuildRow.id == build_id)).one()


def samples(connection: Connection, build_id: int) -> Sequence[Record]:
    query = select(SampleRow).where(SampleRow.build_id == build_id).order_by(SampleRow.position)
    return connection.execute(query).all()


def material(connection: Connection, build: Record) -> Material:
    clips = {
        Sample(row.name, Item(row.pair, row.sentence), row.origin, row.effect): Clip(
            row.digest, row.seconds
        )
        for row in samples(connection, build.id)
    }
    speakers = {name: Speaker(**speaker) for name, speaker in build.speakers.items()}
    return Material(clips, build.rate, speakers, build.prompts)


def add(connection: Connection, name: str, **columns: object) -> int:
    """Add a build of `name`, and mark any earlier one as replaced."""
    now = datetime.now(UTC)
    connection.execute(
        update(BuildRow).where(BuildRow.name == name, _CURRENT).values(replaced_at=now)
    )
    added = insert(BuildRow).values(name=name, built_at=now, **columns).returning(BuildRow.id)
    return connection.execute(added).scalar_one()


def amend(connection: Connection, build_id: int, **columns: object) -> None:
    connection.execute(update(BuildRow).where(BuildRow.id == build_id).values(**columns))


def material_columns(material: Material) -> dict[str, object]:
    speakers = {name: speaker._asdict() for name, speaker in material.speakers.items()}
    return {"rate": material.rate, "speakers": speakers, "prompts": dict(material.prompts)}


def set_samples(
    connection: Connection, build_id: int, material: Material, feature_mcd: Mapping[Sample, float]
) -> None:
    """In place of any earlier ones, and of their measures."""
    amend(connection, build_id, measures_digest=None, model_sentences=None, mcd_band_hz=None)
    connection.execute(delete(SampleRow).where(SampleRow.build_id == build_id))
    rows = [
        {"build_id": build_id, "position": position, "feature_mcd": feature_mcd.get(sample)}
        | {"name": sample.name, "origin": sample.origin, "effect": sample.effect}
        | sample.item._asdict()
        | clip._asdict()
        for position, (sample, clip) in enumerate(material.clips.items())
    ]
    connection.execute(insert(SampleRow), rows)


def set_measures(
    connection: Connection,
    build_id: int,
    material: Material,
    measures: Mapping[Sample, Mapping[str, object]],
) -> None:
    rows = [
        {"at": position, **measures[sample]}
        for position, sample in enumerate(material.clips)
        if sample in measures
    ]
    where = SampleRow.build_id == build_id, SampleRow.position == bindparam("at")
    connection.execute(update(SampleRow).where(*where), rows)
