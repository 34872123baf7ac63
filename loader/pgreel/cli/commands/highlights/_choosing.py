"""What `top` and `cut` have in common: the options that say which moments are ranked, and how."""

from typing import Annotated

import typer

from pgreel.common.messages import printable, say
from pgreel.database.connection import Connection, scalar
from pgreel_extension.runtime.errors import InputError

DEFAULT_MODEL = "standout"

Model = Annotated[
    str | None, typer.Option(metavar="NAME", help=f"A trained model, or motion.  [default: {DEFAULT_MODEL}]")
]
Videos = Annotated[
    list[str] | None,
    typer.Option("--video", metavar="FILE", help="Only this video, by its name or path. May be repeated."),
]
Phrase = Annotated[str | None, typer.Option("--text", metavar="PHRASE", help="The best moments that show this.")]
Topic = Annotated[str | None, typer.Option("--topic", metavar="NAME", help="The best moments that show this topic.")]

_TRAINED = "SELECT string_agg(name, ', ' ORDER BY name) FROM reel.models WHERE feature_set IS NOT NULL"
_ESTIMATED = """
    SELECT (SELECT reel._collection_option(f.collection)
            FROM reel.moment_cues JOIN reel.moments USING (moment_id) JOIN reel.files f USING (video_id)
            WHERE estimated AND moment_id = ANY (%s::bigint[]) LIMIT 1)"""


def find_videos(connection: Connection, names: list[str], collection: str | None) -> list[int]:
    from pgreel.exchange.sources import fetch_sources, finder_of

    finder = finder_of(connection, fetch_sources(connection, collection=collection))
    sources = [finder.find(name) for name in names]
    if finder.unknown:
        raise InputError(
            f"no video named {finder.unknown[0]!r} is {f'in collection {collection}' if collection else 'loaded'}"
        )
    return [source.video_id for source in sources if source]


def advise(connection: Connection, model: str | None, moment_ids: list[int]) -> None:
    """Say if a better ranking is at hand: by a model that the user trained, or after a load."""
    if model is None and (trained := scalar(connection, _TRAINED)):
        say(printable(f"Ranked by the built-in model {DEFAULT_MODEL}. For a trained one, give --model: {trained}"))
    if model in (None, DEFAULT_MODEL) and (option := scalar(connection, _ESTIMATED, [moment_ids])):
        say(printable(f"Scores of footage that pgreel 0.1.0 loaded are estimates until you run: pgreel load{option}"))


def why_none(topic: str | None) -> str:
    if topic is not None:
        return printable(f"no moment here shows the topic {topic}")
    return "there are no moments here. Videos get them from: pgreel load"
