"""Indoor or outdoor on the ambience loops, through SQL. Their labels are model-labelled from file names."""

import av
import numpy as np

from benchmarks._harness import report
from pgreel.media.footage import SOUND_RATE
from tests.support.footage import scenery, write_video

SHOT_S, MOST_SHOTS, RATE = 4, 7, 2


def heard(path):
    with av.open(path) as container:
        resampler = av.AudioResampler("flt", "mono", SOUND_RATE)
        frames = (each for frame in container.decode(audio=0) for each in resampler.resample(frame))
        return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def run(bench):
    footage, shots = bench.folder / "footage", ["video,start_s,end_s"]
    footage.mkdir()
    for seed, path in enumerate(sorted((bench.data / "audio").glob("*door/*.opus"))):
        samples, name = heard(path), f"{path.parent.name} {path.stem}.mp4"
        count = min(max(1, len(samples) // (SHOT_S * SOUND_RATE)), MOST_SHOTS)
        frames = [scenery(seed, 64, 36)] * (count * SHOT_S * RATE)
        write_video(footage / name, frames, RATE, samples[: count * SHOT_S * SOUND_RATE])
        shots += [f"{name},{n * SHOT_S},{(n + 1) * SHOT_S}" for n in range(count)]
    (bench.folder / "shots.csv").write_text("\n".join(shots))
    bench.pgreel("load", footage, "--features", "color", "--shots", bench.folder / "shots.csv")

    with bench.connect() as connection:
        query = (
            "SELECT shot_id, video_id, relative_path LIKE 'indoor%' FROM reel.shots JOIN reel.files USING (video_id)"
        )
        shot_ids, videos, truth = map(np.array, zip(*connection.execute(query + " ORDER BY 1"), strict=True))

        def said():
            return np.array(connection.execute("SELECT indoor FROM reel.shot_sounds ORDER BY shot_id").fetchall())[:, 0]

        def show(name, indoor):
            right = indoor == truth
            report(f"{name}: accuracy on {len(truth)} shots of {len(set(videos))} recordings", right.mean())
            report(f"{name}: balanced accuracy", (right[truth].mean() + right[~truth].mean()) / 2)

        show("always outdoor", np.zeros(len(truth), bool))
        connection.execute("SELECT reel.train_indoor(threshold => -11.5)")
        show("threshold -11.5", said())
        held_out = np.zeros(len(truth), bool)
        for video in set(videos):
            labels = np.where(videos == video, None, truth).tolist()
            query = "SELECT reel.label_sound(s, i) FROM unnest(%s::bigint[], %s::boolean[]) l (s, i)"
            connection.execute(query, [shot_ids.tolist(), labels])
            connection.execute("SET client_min_messages = error; SELECT reel.train_indoor()")
            held_out[videos == video] = said()[videos == video]
        show("SVM, leaving out one recording at a time", held_out)
