"""Moments, their labels, and the registers of feature sets and models."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    func,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, REAL

from .base import ANALYSTS_WRITE, OWNER_WRITES, entered_for, identity, metadata, part_of

Table(
    "moments",
    metadata,
    identity("moment_id"),
    part_of("files.video_id"),
    Column("start_s", Double, nullable=False),
    Column("end_s", Double, nullable=False),
    UniqueConstraint("video_id", "start_s", "end_s"),
    CheckConstraint("0 <= start_s AND start_s < end_s AND end_s < 'Infinity'", name="range"),
    comment="A window of about four seconds, which models rank. Neighbors overlap by half.",
)

Table(
    "moment_motion",
    metadata,
    part_of("moments.moment_id", primary_key=True),
    Column("motion", Double, nullable=False, comment="Mean optical flow, in picture widths a second."),
    Index(None, "motion"),
    comment="The scores of the built-in model `motion`.",
)

Table(
    "given_labels",
    metadata,
    entered_for("moments.moment_id", primary_key=True),
    Column("highlight", Boolean, comment="NULL leaves the moment out of training."),
    comment="Labels that were imported or entered for single moments. They override those that edits imply.",
    info=ANALYSTS_WRITE,
)

Table(
    "feature_sets",
    metadata,
    identity("feature_set_id"),
    Column("name", Text, nullable=False, unique=True),
    Column("dimensions", Integer, nullable=False),
    Column("source", Text, nullable=False, comment="The command that computes these features for a video."),
    comment="A kind of vector that describes moments. Its rows are in the table reel_features.set_<feature_set_id>.",
    info=OWNER_WRITES,
)

Table(
    "trained_models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("feature_set_id", BigInteger, ForeignKey("feature_sets.feature_set_id"), comment="NULL for `indoor`."),
    Column("slot", Integer, nullable=False, comment="The generated column is score_<slot>."),
    Column("collection", Text, comment="Where its labels came from. The model outlives the collection."),
    Column("settings", JSONB, nullable=False),
    Column("figures", JSONB, nullable=False),
    Column("trained_at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Column("weights", ARRAY(REAL), comment="As in the generated column, for subscribers. NULL if 0.1.0 trained it."),
    Column("bias", REAL),
    Column("rewrite", BigInteger, comment="The N of the table's column if_missing_dump_again_N after this training."),
    UniqueConstraint("feature_set_id", "slot"),
    comment="The rows behind reel.models, which adds the built-in model.",
    info=OWNER_WRITES,
)

Table(
    "sound_labels",
    metadata,
    entered_for("shots.shot_id", primary_key=True),
    Column("indoor", Boolean, nullable=False),
    comment="Shots that a person called indoor or outdoor, from which the model `indoor` learns.",
    info=ANALYSTS_WRITE,
)
