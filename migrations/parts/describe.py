"""Packs for the layout and text searches. The latter take the place of the IVFFlat index on text_descriptors."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    _create("layout_packs", "keyframes", "The color layouts of a video's keyframes, as many as fit a page.")
    _create("text_packs", "text_descriptors", "The index of text search: short codes of a video's descriptors.")
    op.execute("SELECT reel._pack_layouts(ARRAY(SELECT video_id FROM reel.files))")
    made_by_pgreel = """SELECT indexname FROM pg_indexes
                        WHERE schemaname = 'reel' AND indexname ~ '^text_descriptors_[0-9]+_vector_idx$'"""
    for name in op.get_bind().scalars(sa.text(made_by_pgreel)).all():
        op.drop_index(name, schema="reel")


def _create(name: str, source: str, comment: str) -> None:
    video = sa.ForeignKey("reel.files.video_id", name=f"{name}_video_id_fkey", ondelete="CASCADE")
    last = sa.ForeignKey(f"reel.{source}.keyframe_id", name=f"{name}_last_keyframe_id_fkey", ondelete="CASCADE")
    op.create_table(
        name,
        sa.Column("video_id", sa.BigInteger, video, nullable=False),
        sa.Column("last_keyframe_id", sa.BigInteger, last, nullable=False, autoincrement=False),
        sa.Column("codes", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("last_keyframe_id", name=f"{name}_pkey"),
        schema="reel",
        comment=comment,
    )
    op.create_index(f"{name}_video_id_idx", name, ["video_id"], schema="reel")
    op.execute(f"ALTER TABLE reel.{name} ALTER codes SET STORAGE PLAIN")
