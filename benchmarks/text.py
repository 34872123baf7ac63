"""Text search: encoding a keyframe beside the publisher's model, and searching at the paper's size beside a scan."""

import statistics
from itertools import product

import numpy as np
import psutil

from benchmarks._archive import PER_VIDEO, VIDEOS, add_archive, compare, costs, shot_of
from benchmarks._harness import report, seconds
from benchmarks._siglip_publisher import ask_publisher
from pgreel.database import indexes
from pgreel.database.connection import scalar
from pgreel.ingest.features import text as feature
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.text.siglip import WIDTH, embed_picture

SUBJECTS = "a dragon", "a red car", "people talking", "a shop sign", "a dog", "a cup of coffee"
PHRASES = [" ".join(each) for each in product(SUBJECTS, ["in the sky", "at night", "on a street", "indoors"])]
SEARCH = "SELECT shot_id FROM reel.search_text(%s, k => 100)"
# A row of COPY's binary format: the number of fields, and each field after its length.
ROW = np.dtype(
    [
        ("fields", ">i2"),
        ("ids", [("size", ">i4"), ("id", ">i8")], 4),
        ("size", ">i4"),
        ("dims", ">i2", 2),
        ("vector", ">f2", WIDTH),
    ]
)


def synthetic_video(random, real, shots):
    """Gaussian vectors with the mean and covariance of the real ones, which is harder than clusters.

    The keyframes of a shot differ about as in films: three in ten have a cosine under 0.9 with the first.
    """
    mean, (_, shots) = real.mean(0), np.unique(shots, return_inverse=True)
    spread = random.uniform(0.1, 0.6, shots.max() + 1).astype(np.float32)[shots, None]
    shared = random.standard_normal((shots.max() + 1, len(real)), np.float32)[shots]
    weights = np.sqrt(1 - spread**2) * shared + spread * random.standard_normal(shared.shape, np.float32)
    vectors = mean + weights @ ((real - mean) / np.float32(np.sqrt(len(real))))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def fill(db, real, videos, network_id):
    add_archive(db, videos, PER_VIDEO, "text")
    random, rows = np.random.default_rng(0), np.zeros(PER_VIDEO, ROW)
    rows["fields"], rows["ids"]["size"], rows["size"], rows["dims"] = 5, 8, 4 + 2 * WIDTH, (WIDTH, 0)
    with db.cursor().copy(
        f"COPY reel.text_descriptors ({', '.join(feature.COLUMNS)}) FROM STDIN (FORMAT binary)"
    ) as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8))
        for video in range(videos):
            keyframes = video * PER_VIDEO + np.arange(PER_VIDEO)
            rows["ids"]["id"] = np.column_stack(np.broadcast_arrays(keyframes, shot_of(keyframes), video, network_id))
            rows["vector"] = synthetic_video(random, real, shot_of(keyframes))
            copy.write(rows.tobytes())
        copy.write(b"\xff\xff")
    db.execute("VACUUM (ANALYZE) reel.files, reel.shots, reel.keyframes, reel.text_descriptors")


def measure_search(db, real, videos, network_id):
    fill(db, real, videos, network_id)
    phrases = [[each] for each in PHRASES]
    encode = "SELECT FROM reel._encode_phrases(ARRAY[%s], '{f}')"
    encoding = [seconds(lambda each=each: db.execute(encode, each)) for each in phrases]
    report("encoding a new phrase, which the searches below leave out", 1000 * statistics.median(encoding), "ms")
    exact, scan = costs(db, SEARCH, phrases[::3])
    report(f"indexing {videos * PER_VIDEO:,} keyframes", seconds(lambda: indexes.build(db, "text")), "s")
    size = scalar(db, "SELECT size_bytes FROM reel.indexes('text')")
    report("the index, for a keyframe", size / (videos * PER_VIDEO), "bytes")
    found, ours = costs(db, SEARCH, phrases)
    compare("the top 100", ours, scan)
    report("recall at 100", np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(found[::3], exact, strict=True)]))


def run(bench):
    paths = sorted((bench.data / "logos" / "collection").iterdir())[:300]
    with bench.connect() as db:
        text = feature.Text()
        text.prepare(db)
        text.finish(db, renewed=False)
        session, real, times = text.network.session(db), [], []
        for picture in (read_picture(path.read_bytes()) for path in paths):
            times.append(seconds(lambda picture=picture: real.append(embed_picture(session, picture))))
        peer = (published := ask_publisher(paths[:12])) and 1000 * statistics.median(published["seconds"])
        report("encoding a keyframe on one core", 1000 * statistics.median(times[:12]), "ms", peer, "PyTorch")
        measure_search(db, np.array(real), bench.scaled(VIDEOS), text.network.network_id)

    with bench.connect() as db:
        report("first search on a connection", seconds(lambda: db.execute(SEARCH, ["a lighthouse"])), "s")
        memory = psutil.Process(db.info.backend_pid).memory_info()
        report("its memory then, besides shared buffers and libraries", (memory.rss - memory.shared) / 1e6, "MB")
