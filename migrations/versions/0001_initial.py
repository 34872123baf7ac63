"""The first schema."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

from pgreel_migrations.tables.base import Named

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "collections",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column(
            "loaded_at", sa.DateTime(timezone=True), nullable=True, comment="When the last load with work to do ended."
        ),
        sa.CheckConstraint("name <> ''", name=op.f("collections_name_check")),
        sa.PrimaryKeyConstraint("name", name=op.f("collections_pkey")),
        schema="reel",
        comment="A named set of videos.",
    )
    op.create_table(
        "feature_sets",
        sa.Column("feature_set_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("dimensions", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False, comment="The command that computes these features for a video."),
        sa.PrimaryKeyConstraint("feature_set_id", name=op.f("feature_sets_pkey")),
        sa.UniqueConstraint("name", name=op.f("feature_sets_name_key")),
        schema="reel",
        comment="A kind of vector that describes moments. Its rows are in the table reel_features.set_<feature_set_id>.",
        info={"writer": None},
    )
    op.create_table(
        "networks",
        sa.Column("network_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "graph",
            sa.LargeBinary(),
            nullable=False,
            comment="An ONNX model that holds all its weights, or a tokenizer.",
        ),
        sa.Column("sha256", sa.LargeBinary(), sa.Computed("sha256(graph)", persisted=True), nullable=False),
        sa.PrimaryKeyConstraint("network_id", name=op.f("networks_pkey")),
        sa.UniqueConstraint("name", name=op.f("networks_name_key")),
        schema="reel",
        comment="The neural networks that made the stored descriptors, and that describe queries.",
    )
    op.create_table(
        "roots",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("directory", sa.Text(), nullable=False),
        sa.CheckConstraint("name ~ '^[^:=]+$'", name=op.f("roots_name_check")),
        sa.PrimaryKeyConstraint("name", name=op.f("roots_pkey")),
        schema="reel",
        comment="A named folder that files are found under, so that an archive can move.",
    )
    op.create_table(
        "runs",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column(
            "recipe",
            sa.Text(),
            nullable=True,
            comment="NULL for a run that was imported or made from the analyst's own queries.",
        ),
        sa.Column("collection", sa.Text(), nullable=True),
        sa.Column("interactive", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("created_by", sa.Text(), server_default=sa.text("CURRENT_USER"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint("name <> ''", name=op.f("runs_name_check")),
        sa.PrimaryKeyConstraint("name", name=op.f("runs_pkey")),
        schema="reel",
        comment="A stored ranking of shots for each of several topics.",
        info={"writer": "reel_analyst"},
    )
    op.create_table(
        "topics",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint("name <> ''", name=op.f("topics_name_check")),
        sa.PrimaryKeyConstraint("name", name=op.f("topics_pkey")),
        schema="reel",
        comment="Something to search for, given by examples.",
        info={"writer": "reel_analyst"},
    )
    op.create_table(
        "codebooks",
        sa.Column("feature_set_id", sa.BigInteger(), nullable=False),
        sa.Column("trajectories", sa.Integer(), nullable=False, comment="How many it was learned from."),
        sa.Column(
            "arrays",
            sa.LargeBinary(),
            nullable=False,
            comment="The principal axes and the mixture, as a NumPy .npz file.",
        ),
        sa.ForeignKeyConstraint(
            ["feature_set_id"],
            ["reel.feature_sets.feature_set_id"],
            name=op.f("codebooks_feature_set_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("feature_set_id", name=op.f("codebooks_pkey")),
        schema="reel",
        comment="What turns dense trajectories into the Fisher vectors of a feature set.",
    )
    op.create_table(
        "files",
        sa.Column("video_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("collection", sa.Text(), nullable=False),
        sa.Column("root", sa.Text(), nullable=True, comment="NULL for imported features: no file."),
        sa.Column("relative_path", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=True, comment="SHA-256 of the content."),
        sa.Column("size_bytes", sa.BigInteger(), nullable=True),
        sa.Column("modified_ns", sa.BigInteger(), nullable=True),
        sa.Column("width", sa.Integer(), nullable=True),
        sa.Column("height", sa.Integer(), nullable=True),
        sa.Column("duration_s", sa.Double(), nullable=True),
        sa.Column("frame_count", sa.Integer(), nullable=True),
        sa.Column("frame_rate_numerator", sa.BigInteger(), nullable=True),
        sa.Column("frame_rate_denominator", sa.BigInteger(), nullable=True),
        sa.Column("start_timecode", sa.Text(), nullable=True),
        sa.Column("recorded_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("has_sound", sa.Boolean(), nullable=True),
        sa.Column("features", postgresql.ARRAY(sa.Text()), server_default="{}", nullable=False),
        sa.Column(
            "shots_digest", sa.LargeBinary(), nullable=True, comment="Of the list of shots that was given, if any."
        ),
        sa.Column("loaded_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.CheckConstraint("status IN ('loaded', 'partial', 'failed')", name=op.f("files_status_check")),
        sa.ForeignKeyConstraint(
            ["collection"], ["reel.collections.name"], name=op.f("files_collection_fkey"), onupdate="CASCADE"
        ),
        sa.ForeignKeyConstraint(["root"], ["reel.roots.name"], name=op.f("files_root_fkey"), onupdate="CASCADE"),
        sa.PrimaryKeyConstraint("video_id", name=op.f("files_pkey")),
        schema="reel",
        comment="The rows behind reel.videos, which adds the whole path.",
    )
    op.create_index(
        "files_by_name_idx", "files", ["collection", "relative_path", "video_id"], unique=False, schema="reel"
    )
    op.create_index(
        op.f("files_fingerprint_collection_idx"),
        "files",
        ["fingerprint", "collection"],
        unique=True,
        schema="reel",
        postgresql_where=sa.text("status <> 'failed'"),
    )
    op.create_index(
        op.f("files_root_relative_path_idx"), "files", ["root", "relative_path"], unique=False, schema="reel"
    )
    op.create_index(
        "files_with_problems_idx",
        "files",
        ["collection", "relative_path", "video_id"],
        unique=False,
        schema="reel",
        postgresql_where=sa.text("status != 'loaded'"),
    )
    op.create_table(
        "run_topics",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("elapsed_s", sa.Double(), nullable=False),
        sa.Column("searcher", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["run"], ["reel.runs.name"], name=op.f("run_topics_run_fkey"), onupdate="CASCADE", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["topic"], ["reel.topics.name"], name=op.f("run_topics_topic_fkey"), onupdate="CASCADE", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run", "topic", name=op.f("run_topics_pkey")),
        schema="reel",
        comment="The topics that a run answered, even with nothing.",
        info={"writer": "reel_analyst"},
    )
    op.create_index(op.f("run_topics_topic_idx"), "run_topics", ["topic"], unique=False, schema="reel")
    op.create_table(
        "trained_models",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("feature_set_id", sa.BigInteger(), nullable=True, comment="NULL for `indoor`."),
        sa.Column("slot", sa.Integer(), nullable=False, comment="The generated column is score_<slot>."),
        sa.Column(
            "collection",
            sa.Text(),
            nullable=True,
            comment="Where its labels came from. The model outlives the collection.",
        ),
        sa.Column("settings", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("figures", postgresql.JSONB(astext_type=sa.Text()), nullable=False),
        sa.Column("trained_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["feature_set_id"], ["reel.feature_sets.feature_set_id"], name=op.f("trained_models_feature_set_id_fkey")
        ),
        sa.PrimaryKeyConstraint("name", name=op.f("trained_models_pkey")),
        sa.UniqueConstraint("feature_set_id", "slot", name=op.f("trained_models_feature_set_id_slot_key")),
        schema="reel",
        comment="The rows behind reel.models, which adds the built-in model.",
        info={"writer": None},
    )
    op.create_table(
        "edit_matches",
        sa.Column("edit_match_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("raw_video_id", sa.BigInteger(), nullable=False),
        sa.Column("raw_start_s", sa.Double(), nullable=False),
        sa.Column("raw_end_s", sa.Double(), nullable=False),
        sa.Column("edited_video_id", sa.BigInteger(), nullable=False),
        sa.Column("edited_start_s", sa.Double(), nullable=False),
        sa.Column("edited_end_s", sa.Double(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True, comment="How alike the two stretches look, up to 1."),
        sa.CheckConstraint(
            "0 <= edited_start_s AND edited_start_s < edited_end_s AND edited_end_s < 'Infinity'",
            name=op.f("edit_matches_edited_check"),
        ),
        sa.CheckConstraint(
            "0 <= raw_start_s AND raw_start_s < raw_end_s AND raw_end_s < 'Infinity'",
            name=op.f("edit_matches_raw_check"),
        ),
        sa.ForeignKeyConstraint(
            ["edited_video_id"],
            ["reel.files.video_id"],
            name=op.f("edit_matches_edited_video_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["raw_video_id"], ["reel.files.video_id"], name=op.f("edit_matches_raw_video_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("edit_match_id", name=op.f("edit_matches_pkey")),
        schema="reel",
        comment="A stretch of a raw video that appears in an edited one.",
        info={"writer": "reel_analyst"},
    )
    op.create_index(
        op.f("edit_matches_edited_video_id_idx"), "edit_matches", ["edited_video_id"], unique=False, schema="reel"
    )
    op.create_index(
        op.f("edit_matches_raw_video_id_idx"), "edit_matches", ["raw_video_id"], unique=False, schema="reel"
    )
    op.create_table(
        "file_copies",
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("relative_path", sa.Text(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["root"], ["reel.roots.name"], name=op.f("file_copies_root_fkey"), onupdate="CASCADE"),
        sa.ForeignKeyConstraint(
            ["video_id"], ["reel.files.video_id"], name=op.f("file_copies_video_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("video_id", "root", "relative_path", name=op.f("file_copies_pkey")),
        schema="reel",
        comment="The rows behind reel.copies.",
    )
    op.create_table(
        "frame_signatures",
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("minute", sa.Integer(), nullable=False, comment="From 0 in each video."),
        sa.Column(
            "shot_ids",
            postgresql.ARRAY(sa.BigInteger()),
            nullable=False,
            comment="The shots in order; 0 for frames in none.",
        ),
        sa.Column(
            "shot_sizes",
            postgresql.ARRAY(sa.SmallInteger()),
            nullable=False,
            comment="How many signatures each of those shots has.",
        ),
        sa.Column(
            "codes",
            sa.LargeBinary(),
            nullable=False,
            comment="128 wavelet signs each: all first words, then all second.",
        ),
        sa.Column(
            "times", sa.LargeBinary(), nullable=False, comment="Seconds into the minute, as little-endian float4."
        ),
        sa.Column("thumbnails", sa.LargeBinary(), nullable=False, comment="8 rows of 16 gray levels each."),
        sa.CheckConstraint(
            "length(times) > 0 AND length(codes) = 4 * length(times) AND length(thumbnails) = 32 * length(times)",
            name=op.f("frame_signatures_sizes_check"),
        ),
        sa.ForeignKeyConstraint(
            ["video_id"], ["reel.files.video_id"], name=op.f("frame_signatures_video_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("video_id", "minute", name=op.f("frame_signatures_pkey")),
        schema="reel",
        comment="The signatures of some frames in one minute of a video.",
    )
    op.create_table(
        "kept_ranges",
        sa.Column("kept_range_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True, comment="The timeline or table that the range was read from."),
        sa.CheckConstraint(
            "0 <= start_s AND start_s < end_s AND end_s < 'Infinity'", name=op.f("kept_ranges_range_check")
        ),
        sa.ForeignKeyConstraint(["video_id"], ["reel.files.video_id"], name=op.f("kept_ranges_video_id_fkey")),
        sa.PrimaryKeyConstraint("kept_range_id", name=op.f("kept_ranges_pkey")),
        schema="reel",
        comment="A stretch of a raw video that an editor kept, given directly.",
        info={"writer": "reel_analyst"},
    )
    op.create_index(op.f("kept_ranges_video_id_idx"), "kept_ranges", ["video_id"], unique=False, schema="reel")
    op.create_table(
        "moments",
        sa.Column("moment_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.CheckConstraint("0 <= start_s AND start_s < end_s AND end_s < 'Infinity'", name=op.f("moments_range_check")),
        sa.ForeignKeyConstraint(
            ["video_id"], ["reel.files.video_id"], name=op.f("moments_video_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("moment_id", name=op.f("moments_pkey")),
        sa.UniqueConstraint("video_id", "start_s", "end_s", name=op.f("moments_video_id_start_s_end_s_key")),
        schema="reel",
        comment="A window of about four seconds, which models rank. Neighbors overlap by half.",
    )
    op.create_table(
        "scenes",
        sa.Column("scene_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["video_id"], ["reel.files.video_id"], name=op.f("scenes_video_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("scene_id", name=op.f("scenes_pkey")),
        sa.UniqueConstraint("video_id", "number", name=op.f("scenes_video_id_number_key")),
        schema="reel",
        comment="Consecutive shots in one setting.",
    )
    op.create_table(
        "tile_packs",
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("last_keyframe_id", sa.BigInteger(), nullable=False),
        sa.Column("tiles", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["video_id"], ["reel.files.video_id"], name=op.f("tile_packs_video_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("video_id", "last_keyframe_id", name=op.f("tile_packs_pkey")),
        schema="reel",
        comment="The rows behind reel.tiles: the tiles of consecutive keyframes, as many as fit a page.",
    )
    op.create_table(
        "given_labels",
        sa.Column("moment_id", sa.BigInteger(), nullable=False),
        sa.Column("highlight", sa.Boolean(), nullable=True, comment="NULL leaves the moment out of training."),
        sa.ForeignKeyConstraint(["moment_id"], ["reel.moments.moment_id"], name=op.f("given_labels_moment_id_fkey")),
        sa.PrimaryKeyConstraint("moment_id", name=op.f("given_labels_pkey")),
        schema="reel",
        comment="Labels that were imported or entered for single moments. They override those that edits imply.",
        info={"writer": "reel_analyst"},
    )
    op.create_table(
        "moment_motion",
        sa.Column("moment_id", sa.BigInteger(), nullable=False),
        sa.Column("motion", sa.Double(), nullable=False, comment="Mean optical flow, in picture widths a second."),
        sa.ForeignKeyConstraint(
            ["moment_id"], ["reel.moments.moment_id"], name=op.f("moment_motion_moment_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("moment_id", name=op.f("moment_motion_pkey")),
        schema="reel",
        comment="The scores of the built-in model `motion`.",
    )
    op.create_index(op.f("moment_motion_motion_idx"), "moment_motion", ["motion"], unique=False, schema="reel")
    op.create_table(
        "shots",
        sa.Column("shot_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False, comment="From 1 in each video."),
        sa.Column("name", sa.Text(), nullable=True, comment="From the list of shots that the video was loaded with."),
        sa.Column("start_frame", sa.Integer(), nullable=False),
        sa.Column("end_frame", sa.Integer(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("scene_id", sa.BigInteger(), nullable=True),
        sa.CheckConstraint("start_frame < end_frame", name=op.f("shots_frames_check")),
        sa.ForeignKeyConstraint(
            ["scene_id"], ["reel.scenes.scene_id"], name=op.f("shots_scene_id_fkey"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["video_id"], ["reel.files.video_id"], name=op.f("shots_video_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("shot_id", name=op.f("shots_pkey")),
        sa.UniqueConstraint("video_id", "number", name=op.f("shots_video_id_number_key")),
        schema="reel",
        comment="An uninterrupted run of the camera. Ranges are half-open.",
    )
    op.create_index(
        "shots_length_idx",
        "shots",
        [sa.literal_column("(end_s - start_s) DESC"), "shot_id"],
        unique=False,
        schema="reel",
    )
    op.create_index(
        op.f("shots_name_idx"),
        "shots",
        ["name"],
        unique=False,
        schema="reel",
        postgresql_where=sa.text("name IS NOT NULL"),
    )
    op.create_index(op.f("shots_scene_id_idx"), "shots", ["scene_id"], unique=False, schema="reel")
    op.create_table(
        "keyframes",
        sa.Column("keyframe_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("shot_id", sa.BigInteger(), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("time_s", sa.Double(), nullable=False),
        sa.Column("frame", sa.Integer(), nullable=False),
        sa.Column(
            "area",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="The described box: the frame less bars and border.",
        ),
        sa.Column("color_layout", Named("reel.color_layout_codes"), nullable=True),
        sa.ForeignKeyConstraint(
            ["shot_id"], ["reel.shots.shot_id"], name=op.f("keyframes_shot_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("keyframe_id", name=op.f("keyframes_pkey")),
        schema="reel",
        comment="A frame that stands for a part of its shot.",
    )
    op.create_index(op.f("keyframes_shot_id_idx"), "keyframes", ["shot_id"], unique=False, schema="reel")
    op.create_index(op.f("keyframes_video_id_idx"), "keyframes", ["video_id"], unique=False, schema="reel")
    op.create_table(
        "run_results",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("shot_id", sa.BigInteger(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("score", sa.REAL(), nullable=False, comment="In single precision, as trec_eval compares scores."),
        sa.ForeignKeyConstraint(
            ["run", "topic"],
            ["reel.run_topics.run", "reel.run_topics.topic"],
            name=op.f("run_results_run_topic_fkey"),
            onupdate="CASCADE",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["shot_id"], ["reel.shots.shot_id"], name=op.f("run_results_shot_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run", "topic", "shot_id", name=op.f("run_results_pkey")),
        schema="reel",
        comment="The shots that a run gave for a topic.",
        info={"writer": "reel_analyst"},
    )
    op.create_index(op.f("run_results_shot_id_idx"), "run_results", ["shot_id"], unique=False, schema="reel")
    op.create_table(
        "sound_labels",
        sa.Column("shot_id", sa.BigInteger(), nullable=False),
        sa.Column("indoor", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["shot_id"], ["reel.shots.shot_id"], name=op.f("sound_labels_shot_id_fkey")),
        sa.PrimaryKeyConstraint("shot_id", name=op.f("sound_labels_pkey")),
        schema="reel",
        comment="Shots that a person called indoor or outdoor, from which the model `indoor` learns.",
        info={"writer": "reel_analyst"},
    )
    op.create_table(
        "examples",
        sa.Column("example_id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("image", sa.LargeBinary(), nullable=True),
        sa.Column("keyframe_id", sa.BigInteger(), nullable=True),
        sa.Column("phrase", sa.Text(), nullable=True),
        sa.Column("box", postgresql.ARRAY(sa.Integer()), nullable=True, comment="With a mask, the box around it."),
        sa.Column(
            "mask", sa.LargeBinary(), nullable=True, comment="A PNG of the example's size that is white on the object."
        ),
        sa.Column("negative", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("source", sa.Text(), nullable=True, comment="The name of the file that it came from."),
        sa.Column(
            "source_shot",
            sa.Text(),
            nullable=True,
            comment="The name of the shot that it came from, if the topic file says so.",
        ),
        sa.Column(
            "sound",
            postgresql.ARRAY(sa.REAL()),
            nullable=True,
            comment="For a frame of a clip: the clip's log-energy figures, as for a shot.",
        ),
        sa.Column("from_clip", sa.Boolean(), server_default="false", nullable=False),
        sa.Column(
            "digest",
            sa.LargeBinary(),
            sa.Computed("sha256(coalesce(image, '') || coalesce(mask, ''))", persisted=True),
            nullable=True,
        ),
        sa.CheckConstraint("num_nonnulls(image, keyframe_id, phrase) = 1", name=op.f("examples_kind_check")),
        sa.ForeignKeyConstraint(
            ["keyframe_id"], ["reel.keyframes.keyframe_id"], name=op.f("examples_keyframe_id_fkey")
        ),
        sa.ForeignKeyConstraint(
            ["topic"], ["reel.topics.name"], name=op.f("examples_topic_fkey"), onupdate="CASCADE", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("example_id", name=op.f("examples_pkey")),
        sa.UniqueConstraint(
            "topic",
            "digest",
            "keyframe_id",
            "phrase",
            "box",
            name=op.f("examples_topic_digest_keyframe_id_phrase_box_key"),
            postgresql_nulls_not_distinct=True,
        ),
        schema="reel",
        comment="An image, a stored keyframe or a phrase that shows what a topic is, or (negative) what it is not.",
        info={"writer": "reel_analyst"},
    )
    op.create_index(op.f("examples_keyframe_id_idx"), "examples", ["keyframe_id"], unique=False, schema="reel")
    op.create_table(
        "judgments",
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("shot_id", sa.BigInteger(), nullable=False),
        sa.Column("relevant", sa.Boolean(), nullable=False),
        sa.Column("judged_by", sa.Text(), server_default=sa.text("CURRENT_USER"), nullable=False),
        sa.Column("judged_at", sa.DateTime(timezone=True), server_default=sa.text("clock_timestamp()"), nullable=False),
        sa.Column("elapsed_s", sa.Double(), nullable=True, comment="Since the search for this topic began."),
        sa.Column("keyframe_id", sa.BigInteger(), nullable=True, comment="The keyframe that was shown."),
        sa.Column(
            "box", postgresql.ARRAY(sa.Integer()), nullable=True, comment="Where that keyframe shows the object."
        ),
        sa.Column("imported", sa.Boolean(), server_default="false", nullable=False, comment="From an answer key."),
        sa.CheckConstraint("elapsed_s >= 0 AND elapsed_s < 'infinity'", name=op.f("judgments_elapsed_check")),
        sa.ForeignKeyConstraint(
            ["keyframe_id"], ["reel.keyframes.keyframe_id"], name=op.f("judgments_keyframe_id_fkey")
        ),
        sa.ForeignKeyConstraint(["shot_id"], ["reel.shots.shot_id"], name=op.f("judgments_shot_id_fkey")),
        sa.ForeignKeyConstraint(
            ["topic"], ["reel.topics.name"], name=op.f("judgments_topic_fkey"), onupdate="CASCADE", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("topic", "shot_id", "imported", name=op.f("judgments_pkey")),
        schema="reel",
        comment="Whether a shot shows a topic. It keeps the searchers' latest judgment apart from the answer key's.",
        info={"writer": "reel_analyst"},
    )
    op.create_index(op.f("judgments_keyframe_id_idx"), "judgments", ["keyframe_id"], unique=False, schema="reel")
    op.create_index(op.f("judgments_shot_id_idx"), "judgments", ["shot_id"], unique=False, schema="reel")
    op.create_table(
        "keyframe_pictures",
        sa.Column("keyframe_id", sa.BigInteger(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["keyframe_id"],
            ["reel.keyframes.keyframe_id"],
            name=op.f("keyframe_pictures_keyframe_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("keyframe_id", name=op.f("keyframe_pictures_pkey")),
        schema="reel",
        comment="A small picture of each keyframe's area.",
    )
    op.create_table(
        "object_descriptors",
        sa.Column("keyframe_id", sa.BigInteger(), nullable=False),
        sa.Column("shot_id", sa.BigInteger(), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("network_id", sa.BigInteger(), nullable=False),
        sa.Column("grid_columns", sa.SmallInteger(), nullable=False),
        sa.Column("embedding", Named("halfvec(384)"), nullable=False, comment="The whole keyframe, at unit length."),
        sa.Column(
            "patches", sa.LargeBinary(), nullable=False, comment="For each cell, by rows: 256 sign bits, Y, Cb, Cr."
        ),
        sa.CheckConstraint(
            "grid_columns > 0 AND mod(octet_length(patches), 35 * grid_columns) = 0",
            name=op.f("object_descriptors_grid_check"),
        ),
        sa.ForeignKeyConstraint(
            ["keyframe_id"],
            ["reel.keyframes.keyframe_id"],
            name=op.f("object_descriptors_keyframe_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["network_id"], ["reel.networks.network_id"], name=op.f("object_descriptors_network_id_fkey")
        ),
        sa.PrimaryKeyConstraint("keyframe_id", name=op.f("object_descriptors_pkey")),
        schema="reel",
        comment="A keyframe as DINOv2 sees it.",
    )
    op.create_index(
        op.f("object_descriptors_network_id_idx"), "object_descriptors", ["network_id"], unique=False, schema="reel"
    )
    op.create_index(
        op.f("object_descriptors_shot_id_idx"), "object_descriptors", ["shot_id"], unique=False, schema="reel"
    )
    op.create_index(
        op.f("object_descriptors_video_id_idx"), "object_descriptors", ["video_id"], unique=False, schema="reel"
    )
    op.create_table(
        "text_descriptors",
        sa.Column("keyframe_id", sa.BigInteger(), nullable=False),
        sa.Column("shot_id", sa.BigInteger(), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("network_id", sa.BigInteger(), nullable=False),
        sa.Column("embedding", Named("halfvec(768)"), nullable=False, comment="At unit length."),
        sa.ForeignKeyConstraint(
            ["keyframe_id"],
            ["reel.keyframes.keyframe_id"],
            name=op.f("text_descriptors_keyframe_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["network_id"], ["reel.networks.network_id"], name=op.f("text_descriptors_network_id_fkey")
        ),
        sa.PrimaryKeyConstraint("keyframe_id", name=op.f("text_descriptors_pkey")),
        schema="reel",
        comment="A keyframe as SigLIP sees it.",
    )
    op.create_index(
        op.f("text_descriptors_network_id_idx"), "text_descriptors", ["network_id"], unique=False, schema="reel"
    )
    op.create_index(op.f("text_descriptors_shot_id_idx"), "text_descriptors", ["shot_id"], unique=False, schema="reel")
    op.create_index(
        op.f("text_descriptors_video_id_idx"), "text_descriptors", ["video_id"], unique=False, schema="reel"
    )
    op.create_table(
        "object_regions",
        sa.Column("keyframe_id", sa.BigInteger(), nullable=False),
        sa.Column("shot_id", sa.BigInteger(), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("region", sa.SmallInteger(), nullable=False),
        sa.Column("code", postgresql.BIT(length=256), nullable=False),
        sa.ForeignKeyConstraint(
            ["keyframe_id"],
            ["reel.object_descriptors.keyframe_id"],
            name=op.f("object_regions_keyframe_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("keyframe_id", "region", name=op.f("object_regions_pkey")),
        schema="reel",
        comment="Up to 16 groups of like patches in each keyframe. An index on their codes gives a search its shortlist.",
    )
