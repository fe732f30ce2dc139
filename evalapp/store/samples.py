"""Queries on a few of a build's samples, which may number tens of thousands."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from evalapp.store.tables import Record, SampleRow
from evalapp.study.material import Item


def items(connection: Connection, build_id: int, origin: str) -> list[Item]:
    """In the order of the build."""
    columns = SampleRow.pair, SampleRow.sentence
    query = select(*columns).filter_by(build_id=build_id, origin=origin).group_by(*columns)
    return [Item(*row) for row in connection.execute(query.order_by(func.min(SampleRow.position)))]


def of_item(connection: Connection, build_id: int, origin: str, item: Item) -> Sequence[Record]:
    query = select(SampleRow).filter_by(build_id=build_id, origin=origin, **item._asdict())
    return connection.execute(query.order_by(SampleRow.position)).all()


def has(connection: Connection, build_id: int, **columns: str) -> bool:
    query = select(SampleRow.position).filter_by(build_id=build_id, **columns)
    return connection.scalar(query.limit(1)) is not None
