"""Error rates and CPU time of transcribing, beside the publisher's model and faster-whisper, all on one thread.

The sound is laid under a picture and loaded. Words are compared in lower case without punctuation; Chinese by letter.
Only every fourth LibriSpeech file is used, and --scale below 1 takes fewer files of every set.
"""

import csv
import re
import time
from collections import defaultdict

import av
import numpy as np

from benchmarks._harness import report
from benchmarks._whisper_peers import ask_peer, sound_of
from pgreel.ingest.features.speech import Speech


def under_picture(source, path):
    sound = sound_of(str(source))
    with av.open(path, "w") as file:
        video, audio = file.add_stream("ffv1", rate=1), file.add_stream("pcm_f32le", rate=16_000, layout="mono")
        video.width = video.height = 32
        for _ in range(len(sound) // 16_000 + 1):
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), 99, np.uint8), "rgb24")))
        frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
        frame.sample_rate, frame.pts = 16_000, 0
        file.mux(video.encode() + audio.encode(frame) + audio.encode())
    return path, len(sound) / 16_000


def units(text, language):
    return re.findall(r"\w" if language == "zh" else r"\w+", re.sub("['’]", "", text.casefold()))


def edits(truth, heard):
    row = list(range(len(heard) + 1))
    for word in truth:
        above, row = row, [row[0] + 1]
        for n, other in enumerate(heard):
            row.append(min(above[n] + (word != other), above[n + 1] + 1, row[n] + 1))
    return row[-1]


def run(bench):
    folder, sets = bench.data / "speech", defaultdict(list)
    for row in csv.DictReader((folder / "transcripts.csv").read_text().splitlines()):
        sets[row["file"].partition("-")[0]].append(row)
    sets["en/libriother"] = sets["en/libriother"][::4]
    rows = [row for each in sets.values() for row in each[: bench.scaled(len(each))]]
    speech = Speech()
    with bench.connect() as connection:
        speech.prepare(connection)
        speech.open(connection)

    def transcribe(source):
        path, length_s = under_picture(source, bench.folder / "speech.mkv")
        start = time.process_time()
        lines = speech.read(path, 1, lambda fraction: None).lines
        return " ".join(line.text for line in lines), time.process_time() - start, length_s

    paths = [folder / row["file"] for row in rows]
    transcribe(paths[0])  # The peers' models are loaded before their clocks start, too.
    answers = {"pgreel": [transcribe(path) for path in paths]}
    answers |= {peer: found for peer in ("publisher", "faster-whisper") if (found := ask_peer(peer, paths))}
    for name, found in answers.items():
        for language in sorted({row["language"] for row in rows}):
            pairs = [
                (units(row["text"], language), units(answer[0], language))
                for row, answer in zip(rows, found, strict=True)
                if row["language"] == language
            ]
            count = sum(len(truth) for truth, _ in pairs)
            report(f"{name}: errors in {count} words of {language}", 100 * sum(edits(*p) for p in pairs) / count, "%")
    lengths = np.array([answer[2] for answer in answers["pgreel"]])
    for kind, chosen in (("clips", lengths <= 30), ("longer recordings", lengths > 30)):
        spent = {name: np.array([answer[1] for answer in found])[chosen].sum() for name, found in answers.items()}
        for peer in list(spent)[1:] or [None]:
            report(f"{lengths[chosen].sum():.0f} s of {kind}", spent["pgreel"], "CPU s", spent.get(peer), peer)
    sounds = sorted((bench.data / "audio").glob("*/*.opus"))
    quiet = [transcribe(path) for path in [bench.data / "video/films/demo.3gp", *sounds[: bench.scaled(len(sounds))]]]
    report(
        f"words in {sum(each[2] for each in quiet):.0f} s of music and ambience", sum(len(q[0].split()) for q in quiet)
    )
