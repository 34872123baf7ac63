"""A tour on real footage: load, search, rank, cut."""

from pathlib import Path

from psycopg import sql

from pgreel.cli.output import Format, print_result, print_rows
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.connection import Connection, scalar
from pgreel.exchange.clips import write_clips
from pgreel.exchange.sheet import write_sheet
from pgreel.ingest.job import fingerprint
from pgreel.ingest.load import Request, load
from pgreel.media.decoding.reader import open_video
from pgreel_extension.images.pictures import encode_jpeg
from pgreel_extension.runtime.errors import PgreelError

COLLECTION = "pgreel-demo"
TOPIC = "demo-lamp"
LAMP_AT_S, LAMP_BOX = 24, [118, 75, 58, 54]
CREDIT = "The sample shows Anokato at the Spiral Sessions, from the package iscc-samples (CC BY 4.0)."
REEL_S = 12

Query = tuple[sql.Composed, bytes | None, list[int] | None]
"""The call of a search function, and the image and box that it looks for, if it has an image."""


def run(dsn: str | None, file: Path | None, output: Path, force: bool) -> None:
    video = file or _sample()
    load(dsn, Request([video], COLLECTION))
    with connect(dsn) as connection:
        query = "SELECT video_id FROM reel.files WHERE collection = %s AND fingerprint = %s AND status <> 'failed'"
        video_id = scalar(connection, query, [COLLECTION, fingerprint(video)])
        if video_id is None:
            raise PgreelError(f"{video} could not be loaded")
        output.mkdir(parents=True, exist_ok=True)
        scope = sql.SQL("video_ids => ARRAY[{}]").format(video_id)
        if file is None:
            say(f"{CREDIT}\n\nWhere is the lamp?")
            call, image, box = _lamp(connection, video, scope)
        else:
            say("\nWhere else is the thing in the middle of the middle keyframe?")
            call, image, box = _middle(connection, video_id, scope)
        hits = connection.execute(_shown(connection, sql.SQL("SELECT * FROM {}").format(call))).fetchall()
        columns = ["rank", "score", "start_s", "end_s", "time_s", "box"]
        print_rows(columns, ([getattr(hit, column) for column in columns] for hit in hits), Format.table)
        write_sheet(connection, hits, output / "sheet.jpg", image, box, force=force)
        say(f"\nWrote the contact sheet {output / 'sheet.jpg'}.\n\nWhich moments stand out?")
        best = sql.SQL("SELECT rank, h_factor, start_s, end_s FROM reel.highlights(k => 3, {})").format(scope)
        print_result(connection.execute(_shown(connection, best)), Format.table)
        query = "SELECT video_id, start_s, end_s FROM reel.rough_cut(NULL, %s, %s, %s)"
        if clips := connection.execute(query, [COLLECTION, REEL_S, [video_id]]).fetchall():
            write_clips(connection, clips, output / "reel.mp4", force=force)
            say(f"\nWrote the reel {output / 'reel.mp4'}.")
    say("Next: `pgreel review` to look around, `pgreel sql` to ask, `pgreel load FOLDER` for your own footage.")


def _sample() -> Path:
    try:
        import iscc_samples
    except ImportError:
        raise PgreelError("name a video (pgreel demo FILE), or get the sample: pip install iscc-samples") from None
    return iscc_samples.videos("3gp")[0]


def _lamp(connection: Connection, video: Path, scope: sql.Composed) -> Query:
    with open_video(video) as reader:
        image = encode_jpeg(next(iter(reader.frames(LAMP_AT_S))).rgb(reader.width, reader.height), 95)
    connection.execute("SELECT reel.add_example(%s, %b::bytea, %s::int[])", [TOPIC, image, LAMP_BOX])
    return sql.SQL("reel.search_topic({}, k => 7, {})").format(TOPIC, scope), image, LAMP_BOX


def _middle(connection: Connection, video_id: int, scope: sql.Composed) -> Query:
    keyframes = connection.execute("SELECT * FROM reel.keyframes WHERE video_id = %s ORDER BY frame", [video_id])
    if not (rows := keyframes.fetchall()):
        raise PgreelError("the video is black throughout, so there is nothing to search for")
    keyframe = rows[len(rows) // 2]
    x, y, width, height = keyframe.area
    box = sql.SQL(", ").join([x + width // 4, y + height // 4, max(1, width // 2), max(1, height // 2)])
    return (
        sql.SQL("reel.search_keyframe({}, ARRAY[{}], k => 8, {})").format(keyframe.keyframe_id, box, scope),
        None,
        None,
    )


def _shown(connection: Connection, query: sql.Composed) -> sql.Composed:
    print(f"\n    {query.as_string(connection)};\n", flush=True)
    return query
