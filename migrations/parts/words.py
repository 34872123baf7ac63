"""Speech, screen text and the written words of topics."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, REAL, TSVECTOR


def _video_id(primary_key: bool = False) -> sa.Column[Any]:
    key = sa.ForeignKey("reel.files.video_id", ondelete="CASCADE")
    return sa.Column("video_id", sa.BigInteger, key, nullable=False, primary_key=primary_key)


def _line() -> list[sa.Column[Any]]:
    return [
        sa.Column("line_id", sa.BigInteger, sa.Identity(), primary_key=True),
        _video_id(),
        sa.Column("start_s", sa.Double, nullable=False),
        sa.Column("end_s", sa.Double, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    ]


def upgrade() -> None:
    op.create_table(
        "speech",
        *_line(),
        sa.Column("language", sa.Text, comment="An ISO 639 code such as en; NULL if unknown."),
        sa.Column(
            "source", sa.Text, nullable=False, server_default="subtitles", comment="subtitles, or the model's name."
        ),
        sa.Column("track", sa.Text, comment="Its name in reel.speech_tracks."),
        sa.Column("words", ARRAY(sa.Text), comment="The text in parts, if a model timed them. See reel.spoken_words."),
        sa.Column("word_starts_s", ARRAY(REAL)),
        sa.Column("word_ends_s", ARRAY(REAL)),
        sa.Column(
            "next_text", sa.Text, comment="The line that follows at once, so that a phrase is found across both."
        ),
        sa.Column("next_end_s", sa.Double),
        sa.Column("terms", TSVECTOR, sa.Computed("reel._terms(text, next_text, language)", persisted=True)),
        sa.CheckConstraint("start_s <= end_s", name=op.f("speech_times_check")),
        schema="reel",
        comment="A subtitle, or a line that a model transcribed.",
    )
    op.create_index("speech_language_idx", "speech", ["language"], schema="reel")
    op.create_table(
        "speech_tracks",
        _video_id(primary_key=True),
        sa.Column("track", sa.Text, primary_key=True, comment="A subtitle file's name, `track N`, or a model's name."),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("language", sa.Text),
        sa.Column(
            "forced", sa.Boolean, nullable=False, server_default="false", comment="It covers only some of the speech."
        ),
        sa.Column("stamp", sa.Text, comment="For a subtitle file: its size and time of change when it was read."),
        sa.Column("problem", sa.Text, comment="Why it gave no lines."),
        sa.Column("read_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        schema="reel",
        comment="Each subtitle file, subtitle track and transcription that a load has met.",
    )
    op.create_table(
        "screen_text",
        *_line(),
        sa.Column("box", ARRAY(sa.Integer), nullable=False, comment="Where the line is at time_s."),
        sa.Column("time_s", sa.Double, comment="When it was read best."),
        sa.Column("confidence", REAL),
        sa.Column("next_text", sa.Text, comment="The line below it, so that a phrase is found across both."),
        sa.Column("next_box", ARRAY(sa.Integer)),
        sa.Column("terms", TSVECTOR, sa.Computed("reel._terms(text, next_text, NULL::text)", persisted=True)),
        sa.CheckConstraint("start_s <= end_s", name=op.f("screen_text_times_check")),
        schema="reel",
        comment="A line of text in the picture, for as long as it stays there.",
    )
    for table in ("speech", "screen_text"):
        op.create_index(f"{table}_video_id_start_s_idx", table, ["video_id", "start_s"], schema="reel")
        op.create_index(
            f"{table}_terms_idx",
            table,
            ["terms"],
            schema="reel",
            postgresql_using="gin",
            postgresql_with={"gin_pending_list_limit": 256},
        )
    op.create_table(
        "topic_words",
        sa.Column(
            "topic",
            sa.Text,
            sa.ForeignKey("reel.topics.name", onupdate="CASCADE", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("words", sa.Text, primary_key=True),
        schema="reel",
        comment="Words that count as a sighting of a topic where they are written on screen.",
    )
