"""Who may do what to the tables. The extension makes the roles, and reel_loader is also a reel_analyst."""

from collections.abc import Iterator

from .tables import metadata

SCHEMAS = "reel, reel_features"


def statements() -> Iterator[str]:
    yield f"GRANT USAGE ON SCHEMA {SCHEMAS} TO reel_analyst"
    yield f"GRANT SELECT ON ALL TABLES IN SCHEMA {SCHEMAS} TO reel_analyst"
    yield "GRANT SELECT ON ALL SEQUENCES IN SCHEMA reel TO reel_analyst"  # For pg_dump.
    yield f"GRANT MAINTAIN ON ALL TABLES IN SCHEMA {SCHEMAS} TO reel_loader"
    yield "GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA reel_features TO reel_loader"
    yield "GRANT USAGE ON ALL SEQUENCES IN SCHEMA reel TO reel_loader"
    for table in metadata.tables.values():
        if writer := table.info.get("writer", "reel_loader"):
            yield f"GRANT INSERT, UPDATE, DELETE ON {table.fullname} TO {writer}"
