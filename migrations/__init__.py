"""Tables, indexes and views, by Alembic."""
