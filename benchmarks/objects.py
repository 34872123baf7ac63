"""How well object search finds logos, beside the color methods, and how well it measures their screen time."""

import statistics

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks._harness import report
from benchmarks._logos import average_precision, read_topics


def run(bench):
    logos = bench.data / "logos"
    topics = read_topics(logos)
    bench.pgreel("load", logos / "collection", "--collection", "logos", "--features", "color,object,text")
    bench.pgreel("topics", "import", logos / "topics.csv")
    with bench.connect() as db:
        for method in ("object", "color", "layout"):
            precision(db, topics, method)
        with av.open(bench.data / "video" / "films" / "bbb_trailer.webm") as container:
            frames = [frame.to_image(width=640, height=360) for frame in container.decode(video=0)]
        screen_time(bench, db, topics, frames)
        lettering(bench, db, frames)


def precision(db, topics, method):
    def found(search, *arguments):
        return db.execute(f"SELECT path FROM reel.{search}, %s, 'logos', 1000)", [*arguments, method]).fetchall()

    one, four = [], []
    for name, topic in topics.items():
        singles = [found("search_image(%s, %s::int[]", image.read_bytes(), box) for image, box in topic.examples]
        one.append(statistics.mean(average_precision(hits, topic) for hits in singles))
        four.append(average_precision(found("search_topic(%s", name), topic))
    for brands, chosen in ("all", slice(None)), ("odd", slice(1, None, 2)):
        report(f"MAP of {method}, {brands} brands, one example", statistics.mean(one[chosen]))
        report(f"MAP of {method}, {brands} brands, four examples", statistics.mean(four[chosen]))


def screen_time(bench, db, topics, frames):
    """Every second brand's first example lies over a film for two stretches, which pay no heed to its cuts."""
    (folder := bench.folder / "screen").mkdir()
    random, truth = np.random.default_rng(0), {}
    for name in list(topics)[1::2][: bench.scaled(7)]:
        image, (x, y, width, height) = topics[name].examples[0]
        scale = (0.04 * 640 * 360 / width / height) ** 0.5
        logo = Image.open(image).crop((x, y, x + width, y + height)).resize((int(width * scale), int(height * scale)))
        starts = random.integers(25, 175), random.integers(400, 550)
        truth[name] = {number for start in starts for number in range(start, start + 175)}
        place = random.integers(20, (620 - logo.width, 340 - logo.height)).tolist()
        write_over(folder / f"{name}.mp4", frames, logo, place, truth[name])
    write_over(folder / "plain.mp4", frames, None, None, set())
    bench.pgreel("load", folder, "--collection", "screen", "--features", "object,text")

    query = """SELECT coalesce(sum(end_s - start_s), 0) FROM reel.appearances(%s, collection => 'screen')
               WHERE path LIKE '%%/' || %s || '.mp4'"""
    for name, shown in truth.items():
        marked, plain = (db.execute(query, [name, video]).fetchone()[0] for video in (name, "plain"))
        report(f"screen time of {name}, truly {len(shown) / 25} s", marked, "s")
        report(f"screen time of {name} in the film without it", plain, "s")


def lettering(bench, db, frames):
    """Made-up words in one font and two color schemes each lie over six stills of the film, at 2 to 8% of the frame."""
    (folder := bench.folder / "words").mkdir()
    random, words = np.random.default_rng(0), []
    for number in range(bench.scaled(20)):
        word = "".join(random.choice([*"bdfgklmnprstvz"]) + random.choice([*"aeiou"]) for _ in range(3)).title()
        ink, paper = [("navy", "white"), ("white", "darkred")][number % 2]
        logo = Image.new("RGB", (340, 100), paper)
        ImageDraw.Draw(logo).text((170, 50), word, ink, ImageFont.load_default(76), "mm", stroke_width=2)
        logo.save(example := bench.folder / "word.png")
        db.execute("SELECT reel.add_example(%s, %s)", [word, example.read_bytes()])
        words.append(word)
        for index, share in enumerate(np.geomspace(0.02, 0.08, 6)):
            scale = (share * 640 * 360 / 340 / 100) ** 0.5
            still, small = (
                frames[random.integers(len(frames))].copy(),
                logo.resize((int(340 * scale), int(100 * scale))),
            )
            still.paste(small, random.integers(20, (620 - small.width, 340 - small.height)).tolist())
            still.save(folder / f"{word}{index}.jpg")
    bench.pgreel("load", folder, "--collection", "words", "--features", "object,text")

    query = """SELECT count(*) FILTER (WHERE path ~ word) AS own, count(*) FILTER (WHERE path !~ word)
               FROM unnest(%s::text[]) word, reel.appearances(word, collection => 'words')"""
    own, other = db.execute(query, [words]).fetchone()
    report(f"counted of {6 * len(words)} stills of a word", own)
    report(f"counted of {6 * len(words) * (len(words) - 1)} stills of another word", other)


def write_over(path, frames, logo, place, shown):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=25, width=640, height=360, options={"preset": "ultrafast"})
        for number, frame in enumerate(frames):
            if number in shown:
                frame = frame.copy()
                frame.paste(logo, place)
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
