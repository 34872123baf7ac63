"""From 0.1.0 to 0.2.0."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, REAL, TSVECTOR

from pgreel_migrations.tables.base import Named

revision = "0002"
down_revision = "0001"

_CUES = {
    "action": "How fast things move apart from the camera, on a log scale.",
    "burst": "How far its best second of action exceeds the video's usual.",
    "rarity": "How unusual it looks within its video, from 0 to about 1.",
    "sound_peak": "Tens of decibels above the video's usual peak, up to 2.",
    "shake": "How abruptly the camera changes its speed, on a log scale.",
    "blur": "From 0 to 1.",
    "darkness": "From 0 to 1.",
}
_STANDOUT = "action + 0.4 * burst + 0.75 * rarity + 0.4 * sound_peak - 0.3 * shake - blur - darkness"

# In 0.1.0's default features, values 386 and 388 are 0.3 * ln(1 + speed / 0.03) of the camera and of the liveliest
# part of the picture, and value 420 is a tenth of the peak log energy above the video's usual.
_ESTIMATE_CUES = """
    DO $$
    DECLARE
        features CONSTANT text := (SELECT 'reel_features.set_' || feature_set_id FROM reel.feature_sets
                                   WHERE name = 'default' AND dimensions = 431);
    BEGIN
        IF features IS NOT NULL THEN
            EXECUTE format($query$
                INSERT INTO reel.moment_cues
                    (moment_id, action, burst, rarity, sound_peak, shake, blur, darkness, estimated)
                SELECT moment_id, ln(1 + greatest(0, subject - 0.5 * camera) / 0.05), 0, 0,
                       least(2, greatest(0, peak / 0.1 / ln(10))), ln(1 + greatest(0, camera) / 0.2), 0, 0, true
                FROM (SELECT moment_id, 0.03 * (exp(least(v[386], 6) / 0.3) - 1) AS camera,
                             0.03 * (exp(least(v[388], 6) / 0.3) - 1) AS subject, v[420] AS peak
                      FROM (SELECT moment_id, part_1::real[] AS v FROM %s OFFSET 0) stored) speeds
                $query$, features);
        END IF;
    END
    $$"""


def upgrade() -> None:
    _adopt()
    _file_metadata()
    _double_run_scores()
    _shared_databases()
    _search_packs()
    _uncompressed()
    _judgment_history()
    _screen_time()
    _words()
    _standout()


def _adopt() -> None:
    """0.1.0 did this after its migration, so an existing database has it already."""
    op.execute("""
        ALTER TABLE reel.tile_packs ALTER tiles SET STORAGE PLAIN;
        CREATE TABLE IF NOT EXISTS reel_features.sound (
            shot_id bigint PRIMARY KEY REFERENCES reel.shots ON DELETE CASCADE,
            part_1 vector(4) NOT NULL,
            if_missing_dump_again_0 boolean,
            score_1 double precision GENERATED ALWAYS AS (NULL::double precision) STORED
        );
        CREATE INDEX IF NOT EXISTS sound_score_1_idx ON reel_features.sound (score_1);
        COMMENT ON TABLE reel_features.sound IS 'The log-energy figures of each shot with sound, and the score of the model `indoor`.'
    """)


def _file_metadata() -> None:
    """What a file says about itself, and since when it is missing."""
    for column in (
        sa.Column("latitude", sa.Double),
        sa.Column("longitude", sa.Double),
        sa.Column("camera", sa.Text),
        sa.Column("codec", sa.Text),
        sa.Column("metadata", JSONB, comment="The file's tags. NULL until a load has read them."),
        sa.Column("missing_since", sa.DateTime(timezone=True), comment="When a load first found the file gone."),
    ):
        op.add_column("files", column, schema="reel")


def _double_run_scores() -> None:
    """A run's scores are stored in double precision, as trec_eval 10 compares them."""
    # Converted through text, so that 0.3 stays 0.3 and an exported run has the same digits as before.
    op.execute("""
        SET LOCAL extra_float_digits = 1;
        ALTER TABLE reel.run_results ALTER score TYPE double precision USING score::text::double precision;
        COMMENT ON COLUMN reel.run_results.score IS NULL
    """)


def _shared_databases() -> None:
    """Models that logical replication can carry, runs that outlive their shots, and hidden collections."""
    for column in (
        sa.Column(
            "weights", ARRAY(REAL), comment="As in the generated column, for subscribers. NULL if 0.1.0 trained it."
        ),
        sa.Column("bias", REAL),
        sa.Column(
            "rewrite", sa.BigInteger, comment="The N of the table's column if_missing_dump_again_N after this training."
        ),
    ):
        op.add_column("trained_models", column, schema="reel")
    for column in (
        sa.Column("hidden_from", Named("regrole[]"), comment="See reel.hidden_collections."),
        sa.Column("revealed_to", Named("regrole[]"), comment="Exceptions to hidden_from."),
    ):
        op.add_column("collections", column, schema="reel")
    op.create_table(
        "removed_results",
        sa.Column("run", sa.Text, primary_key=True),
        sa.Column("topic", sa.Text, primary_key=True),
        sa.Column("removed_shot_id", sa.BigInteger, primary_key=True),
        sa.Column("shot_name", sa.Text, nullable=False),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("rank", sa.Integer, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(
            ["run", "topic"], ["reel.run_topics.run", "reel.run_topics.topic"], onupdate="CASCADE", ondelete="CASCADE"
        ),
        schema="reel",
        comment="Results of runs whose shots have been removed. They keep their ranks in measures and exports.",
    )


def _search_packs() -> None:
    """Packs for the layout and text searches. The latter take the place of the IVFFlat index on text_descriptors."""
    _create_packs("layout_packs", "keyframes", "The color layouts of a video's keyframes, as many as fit a page.")
    _create_packs("text_packs", "text_descriptors", "The index of text search: short codes of a video's descriptors.")
    op.execute("SELECT reel._pack_layouts(ARRAY(SELECT video_id FROM reel.files))")
    made_by_pgreel = """SELECT indexname FROM pg_indexes
                        WHERE schemaname = 'reel' AND indexname ~ '^text_descriptors_[0-9]+_vector_idx$'"""
    for name in op.get_bind().scalars(sa.text(made_by_pgreel)).all():
        op.drop_index(name, schema="reel")


def _create_packs(name: str, source: str, comment: str) -> None:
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


def _uncompressed() -> None:
    """Values that hardly shrink. Those already stored stay as they are."""
    op.execute("ALTER TABLE reel.frame_signatures ALTER codes SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE reel.networks ALTER graph SET STORAGE EXTERNAL")


def _judgment_history() -> None:
    """The history of judgments, which starts with those that exist."""
    op.execute("""
        CREATE TABLE reel.judgment_history (
            judgment_id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
            topic text NOT NULL REFERENCES reel.topics ON UPDATE CASCADE ON DELETE CASCADE,
            shot_id bigint NOT NULL REFERENCES reel.shots ON DELETE CASCADE,
            relevant boolean,
            judged_by text NOT NULL DEFAULT CURRENT_USER,
            judged_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            elapsed_s double precision,
            keyframe_id bigint REFERENCES reel.keyframes ON DELETE CASCADE,
            box integer[],
            role text DEFAULT CURRENT_USER,
            step uuid NOT NULL DEFAULT gen_random_uuid()
        );
        COMMENT ON TABLE reel.judgment_history
        IS 'Every judgment by a searcher, in order. reel.judgments holds the verdicts that result.';
        COMMENT ON COLUMN reel.judgment_history.relevant IS 'NULL withdraws the searcher''s earlier verdict.';
        COMMENT ON COLUMN reel.judgment_history.role IS 'The database role that judged, if known.';
        COMMENT ON COLUMN reel.judgment_history.step IS 'What one undo takes back.';
        CREATE INDEX ON reel.judgment_history (keyframe_id);
        CREATE INDEX ON reel.judgment_history (shot_id, topic);
        CREATE INDEX ON reel.judgment_history (topic, step);
        CREATE INDEX judgment_history_searcher_idx ON reel.judgment_history (lower(btrim(judged_by)), judgment_id);

        INSERT INTO reel.judgment_history
            (topic, shot_id, relevant, judged_by, judged_at, elapsed_s, keyframe_id, box, role)
        SELECT topic, shot_id, relevant, judged_by, judged_at, elapsed_s, keyframe_id, box, NULL
        FROM reel.judgments WHERE NOT imported ORDER BY judged_at, shot_id;

        CREATE TRIGGER record_direct_judgment AFTER INSERT OR UPDATE OR DELETE ON reel.judgments
        FOR EACH ROW EXECUTE FUNCTION reel._record_direct_judgment();
        CREATE TRIGGER guard_judgment BEFORE INSERT OR UPDATE OR DELETE ON reel.judgment_history
        FOR EACH ROW EXECUTE FUNCTION reel._guard_judgment();
        CREATE TRIGGER settle_verdict AFTER INSERT OR UPDATE OR DELETE ON reel.judgment_history
        FOR EACH ROW EXECUTE FUNCTION reel._settle_verdict()
    """)


def _screen_time() -> None:
    """Screen time."""
    op.execute("""
        CREATE TABLE reel.overlays (
            overlay_id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
            video_id bigint NOT NULL REFERENCES reel.files ON DELETE CASCADE,
            box integer[] NOT NULL,
            keyframe_ids bigint[] NOT NULL,
            png bytea NOT NULL,
            area integer[] NOT NULL
        );
        CREATE INDEX overlays_video_id_idx ON reel.overlays (video_id);
        COMMENT ON TABLE reel.overlays IS 'Something that stays in place while the picture under it changes, such as a channel''s logo.';
        COMMENT ON COLUMN reel.overlays.keyframe_ids IS 'The keyframes that show it.';
        COMMENT ON COLUMN reel.overlays.png IS 'Its edges, with some of their surroundings.';
        COMMENT ON COLUMN reel.overlays.area IS 'The box of the frame that the PNG shows.';

        CREATE TABLE reel.judged_ranges (
            range_id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
            topic text NOT NULL REFERENCES reel.topics ON UPDATE CASCADE ON DELETE CASCADE,
            video_id bigint NOT NULL REFERENCES reel.files,
            start_s double precision NOT NULL,
            end_s double precision NOT NULL,
            relevant boolean NOT NULL,
            judged_by text NOT NULL DEFAULT current_user,
            judged_at timestamptz NOT NULL DEFAULT clock_timestamp(),
            role text DEFAULT current_user,
            CONSTRAINT judged_ranges_times_check CHECK (0 <= start_s AND start_s <= end_s AND end_s < 'infinity')
        );
        CREATE INDEX judged_ranges_video_id_idx ON reel.judged_ranges (video_id);
        CREATE TRIGGER guard_judgment BEFORE INSERT OR UPDATE OR DELETE ON reel.judged_ranges
        FOR EACH ROW EXECUTE FUNCTION reel._guard_judgment();
        COMMENT ON TABLE reel.judged_ranges IS 'Whether a topic is seen throughout a range of time, or nowhere in it. The latest judgment holds.';
        COMMENT ON COLUMN reel.judged_ranges.role IS 'The database role that judged.';

        CREATE TABLE reel.topic_checks (
            topic text NOT NULL REFERENCES reel.topics ON UPDATE CASCADE ON DELETE CASCADE,
            video_id bigint NOT NULL REFERENCES reel.files ON DELETE CASCADE,
            examined uuid NOT NULL,
            findings bytea NOT NULL,
            taught uuid NOT NULL,
            confidences jsonb NOT NULL,
            PRIMARY KEY (topic, video_id)
        );
        CREATE INDEX topic_checks_video_id_idx ON reel.topic_checks (video_id);
        COMMENT ON TABLE reel.topic_checks IS 'A cache of what reel.sightings has found in each video. Its rows can be deleted at any time.';
        COMMENT ON COLUMN reel.topic_checks.examined IS 'A digest of the video and of the topic''s examples.';
        COMMENT ON COLUMN reel.topic_checks.findings IS 'The keyframes that may show the topic, before judgments.';
        COMMENT ON COLUMN reel.topic_checks.taught IS 'A digest of the topic''s judgments.';
        COMMENT ON COLUMN reel.topic_checks.confidences IS 'The same keyframes, after judgments.'
    """)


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


def _words() -> None:
    """Speech, screen text and the written words of topics."""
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


def _standout() -> None:
    """The built-in model `standout`."""
    op.create_table(
        "moment_cues",
        sa.Column(
            "moment_id", sa.BigInteger, sa.ForeignKey("reel.moments.moment_id", ondelete="CASCADE"), primary_key=True
        ),
        *(sa.Column(name, REAL, nullable=False, comment=comment) for name, comment in _CUES.items()),
        sa.Column(
            "estimated",
            sa.Boolean,
            nullable=False,
            server_default=sa.false(),
            comment="From 0.1.0, until the next load.",
        ),
        sa.Column("standout", sa.Double, sa.Computed(_STANDOUT, persisted=True), nullable=False),
        schema="reel",
        comment="The signs of a highlight in each moment, and their sum: the score of the built-in model `standout`.",
    )
    op.execute(sa.text(_ESTIMATE_CUES.replace(":", r"\:")))
    op.create_index("moment_cues_standout_idx", "moment_cues", ["standout"], schema="reel")
    op.create_index(
        "moment_cues_estimated_idx", "moment_cues", ["moment_id"], schema="reel", postgresql_where=sa.text("estimated")
    )
    op.execute("UPDATE reel.trained_models SET name = 'standout (trained)' WHERE name = 'standout'")
