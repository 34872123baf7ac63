"""Layout search at the paper's size, beside a scan of reel.keyframes with the distance as a SQL expression."""

from benchmarks._archive import PER_VIDEO, VIDEOS, add_archive, compare, costs
from benchmarks._harness import report, seconds
from benchmarks._tiles import real_frames
from pgreel_extension.color.layout import color_layout
from pgreel_extension.images.pictures import encode_jpeg

SEARCH = "SELECT shot_id FROM reel.search_image(%s, method => 'layout', k => %s)"
# It sorts keyframes and not shots, which is the quickest way in plain SQL.
SCAN = """
    SELECT shot_id FROM (
        SELECT shot_id, sqrt(2 * ((c[1] - q[1]) ^ 2 + (c[2] - q[2]) ^ 2 + (c[3] - q[3]) ^ 2)
                             + (c[4] - q[4]) ^ 2 + (c[5] - q[5]) ^ 2 + (c[6] - q[6]) ^ 2)
                        + sqrt(2 * (c[7] - q[7]) ^ 2 + (c[8] - q[8]) ^ 2 + (c[9] - q[9]) ^ 2)
                        + sqrt(4 * (c[10] - q[10]) ^ 2 + 2 * ((c[11] - q[11]) ^ 2 + (c[12] - q[12]) ^ 2)) AS distance
        FROM reel.keyframes, LATERAL (SELECT color_layout, %s::smallint[]) l (c, q)
        ORDER BY 2, 1 LIMIT 5 * %s::integer) nearest
    GROUP BY 1 ORDER BY 1 / (1 + min(distance)) DESC, 1 LIMIT %s"""


def run(bench):
    frames = real_frames(bench.data)
    real = str([color_layout(frame) for frame in frames]).replace("[", "{").replace("]", "}")
    # Each code of a real layout, moved by up to three steps.
    codes = (
        f"greatest(0, least({63 if i in (1, 7, 10) else 31}, "
        f"('{real}'::integer[])[1 + n / 3 % {len(frames)}][{i}] + hashint4(12 * n + {i}) % 4))"
        for i in range(1, 13)
    )
    with bench.connect() as db:
        videos = bench.scaled(VIDEOS)
        add_archive(db, videos, PER_VIDEO, "color", f"ARRAY[{', '.join(codes)}]::smallint[]")
        pack = "SELECT reel._pack_layouts(ARRAY(SELECT video_id FROM reel.files))"
        report(f"packing {videos * PER_VIDEO:,} layouts", seconds(lambda: db.execute(pack)), "s")
        db.execute("VACUUM (ANALYZE) reel.files, reel.shots, reel.keyframes, reel.layout_packs")
        images = [encode_jpeg(frame[::4, ::4]) for frame in frames[:: len(frames) // 12]]
        described = "SELECT array_agg(codes::smallint[]) FROM reel._example_layouts(%s, NULL, NULL, NULL) codes"
        layouts = [db.execute(described, [image]).fetchone()[0] for image in images]
        images, layouts = zip(
            *((i, each[0]) for i, each in zip(images, layouts, strict=True) if len(each) == 1), strict=True
        )
        for k in 20, 1000:
            exact, scan = costs(db, SCAN, [(layout, k, k) for layout in layouts[:3]])
            found, ours = costs(db, SEARCH, [(image, k) for image in images * 2])
            assert found[:3] == exact
            compare(f"the top {k:,}", ours, scan)
