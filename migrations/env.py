"""Runs the migrations on the connection that `Store` hands over, inside its transaction."""

from alembic import context

from evalapp.errors import StorageError

connection = context.config.attributes["connection"]
context.configure(connection=connection, render_as_batch=True, transactional_ddl=True)
before = context.get_context().get_current_revision()
context.run_migrations()
migrated = context.get_context().get_current_revision() != before
unchecked = migrated and connection.dialect.name == "sqlite"
if unchecked and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
    raise StorageError("A migration would have broken the database, so it was undone.")
