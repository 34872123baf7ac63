"""The bodies of the training functions: rows in through PL/Python's `plpy`, weights out."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import plpy

from pgreel_extension.in_server.backend import computing
from pgreel_extension.ranking.training import LAMBDAS, Settings, train
from pgreel_extension.runtime.errors import InputError
from pgreel_extension.sound.indoor import train_indoor

MAX_VALUES = 250_000_000


class _Undo(Exception):
    pass


@contextmanager
def _without_keeping_locks() -> Iterator[None]:
    """Roll back what is read here, which frees its locks. Two trainings that kept them could not both publish."""
    with suppress(_Undo), plpy.subtransaction():
        yield
        raise _Undo


def fit_ranker(feature_set: str, collection: str, video_ids: list[int] | None, settings: str | None) -> Any:
    if settings is None:
        raise InputError("the settings of a training are NULL")
    arguments = plpy.prepare(
        "SELECT * FROM reel._training_moments($1, $2, $3, $4)", ["text", "text", "bigint[]", "boolean"]
    )
    asked = json.loads(settings)
    with _without_keeping_locks():
        found = arguments.execute([feature_set, collection, video_ids, asked["selection"] == "paper"])[0]
        features = _read_features(found["features_query"], found["moment_ids"], found["dimensions"])

    motion = None if None in found["motions"] else np.array(found["motions"])
    with computing() as tick:
        trained = train(
            features,
            np.array(found["highlights"]),
            np.unique(found["moment_video_ids"], return_inverse=True)[1],
            Settings(
                asked["method"], asked["latent"], asked["selection"], [asked["lambda"]] if asked["lambda"] else LAMBDAS
            ),
            motion,
            tick,
        )
    chosen = {"lambda": trained.chosen.lambda_, "loose_quarters": trained.chosen.pace}
    return trained.weights.tolist(), trained.bias, json.dumps(asked | chosen), json.dumps(trained.figures)


def _read_features(query: str, moment_ids: Sequence[int], dimensions: int) -> Any:
    if len(moment_ids) * dimensions > MAX_VALUES:
        raise InputError(
            f"{len(moment_ids):,} labeled moments of {dimensions:,} values are more than the limit of "
            f"{MAX_VALUES:,} values; train on fewer videos"
        )
    features = np.empty((len(moment_ids), dimensions), np.float32)
    plan, batch = plpy.prepare(query, ["bigint[]"]), max(1, 2_000_000 // dimensions)
    for start in range(0, len(moment_ids), batch):
        packed = plan.execute([moment_ids[start : start + batch]])[0]["packed"] or b""
        rows = features[start : start + batch]
        if len(packed) != rows.nbytes:
            raise InputError("moments were removed while the training was reading them; train again")
        rows[:] = np.frombuffer(packed, ">f4").reshape(rows.shape)
    return features


def fit_indoor(collection: str | None) -> Any:
    plan = plpy.prepare("SELECT * FROM reel._training_sounds($1)", ["text"])
    with _without_keeping_locks():
        rows = list(plan.execute([collection]))
    figures, indoor, places, videos = (
        np.array([row[name] for row in rows]) for name in ("sound", "indoor", "place", "video_id")
    )
    if not 0 < indoor.sum() < len(rows):
        raise InputError(
            f"training needs indoor and outdoor shots with sound; {int(indoor.sum())} and "
            f"{len(rows) - int(indoor.sum())} are labeled. Label some with: pgreel sound label FILE"
        )
    with computing() as tick:
        weights, validation = train_indoor(figures, indoor, places, tick)
    report = {"videos": len(set(videos)), "shots": len(rows), "indoor": int(indoor.sum()), "validation": validation}
    return weights[:-1].tolist(), float(weights[-1]), json.dumps({"method": "svm"}), json.dumps(report)
