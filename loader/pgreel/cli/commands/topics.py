from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import BoxText, Dsn, Output, parse_box
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel_extension.runtime.errors import InputError

app = typer.Typer(name="topics", help="Keep what to search for, as examples.", no_args_is_help=True)

_EXAMPLES = """
    SELECT example_id, source, keyframe_id, phrase, box, mask IS NOT NULL AS masked, negative, from_clip
    FROM reel.examples WHERE topic = %s ORDER BY example_id"""


@app.command()
def add(
    name: str,
    image: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, help="An image or a short clip.")] = None,
    box: BoxText = None,
    mask: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="An image that is white on the object."),
    ] = None,
    text: Annotated[str | None, typer.Option(metavar="PHRASE", help="Words that describe it.")] = None,
    written: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Count it as seen where this is written on screen.")
    ] = None,
    negative: Annotated[bool, typer.Option("--negative", help="This is what the topic is not.")] = False,
    description: Annotated[str | None, typer.Option(metavar="TEXT", help="A note on the topic.")] = None,
    dsn: Dsn = None,
) -> None:
    """Add an example to a topic, which is made if it is new."""
    from pgreel.exchange.examples import store_examples
    from pgreel.formats.topics import Example

    if written is not None:
        if negative or image or text or box or mask:
            raise InputError("--written goes alone; add examples with another command")
        with connect(dsn) as connection, connection.transaction():
            connection.execute("SELECT reel.add_topic(%s, %s)", [name, description])
            connection.execute("SELECT reel.add_written_words(%s, %s)", [name, written])
        say(f"Topic {name} now counts where {written!r} is written.")
        return
    if image is None and text is None:
        raise InputError("give an IMAGE, or a phrase with --text, or words with --written")
    example = Example(name, image, text, parse_box(box), mask, negative, description)
    with connect(dsn) as connection:
        known = [row.name for row in connection.execute("SELECT name FROM reel.topics ORDER BY 1")]
        added = store_examples(connection, [example])
        only_negative = scalar(connection, "SELECT bool_and(negative) FROM reel.examples WHERE topic = %s", [name])
    if not added:
        say(f"Topic {name} already has this example. It now counts as {'negative' if negative else 'positive'}.")
    elif name in known:
        say(f"Added {added} example(s) to topic {name}.")
    else:
        alike = [each for each in known if get_close_matches(name.casefold(), [each.casefold()], cutoff=0.75)]
        say(f"Made topic {name} with {added} example(s)." + (f" There is also a topic {alike[0]}." if alike else ""))
    if only_negative:
        say("It has only negative examples, and cannot be searched until you add a positive one.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A table, or TRECVID's topic XML.")],
    folder: Annotated[
        Path | None,
        typer.Option(metavar="DIR", exists=True, file_okay=False, help="Where its images are.  [default: beside it]"),
    ] = None,
    dsn: Dsn = None,
) -> None:
    """Add the topics and examples that a file lists. Importing it again adds only what is new."""
    from pgreel.exchange.examples import store_examples
    from pgreel.formats.topics import read_topics

    examples = read_topics(file, folder or file.parent)
    with connect(dsn) as connection:
        added = store_examples(connection, examples)
    say(f"Imported {len({example.topic for example in examples}):,} topic(s) with {added:,} new example(s).")


@app.command("list")
def list_(
    name: Annotated[str | None, typer.Argument(help="List this topic's examples instead.")] = None,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """List the topics, or the examples of one."""
    with connect(dsn) as connection:
        if name is None:
            print_result(connection.execute("SELECT * FROM reel.topic_contents ORDER BY topic"), format)
        else:
            connection.execute("SELECT reel._check_topic(%s)", [name])
            print_result(connection.execute(_EXAMPLES, [name]), format)
            for (words,) in connection.execute(
                "SELECT words FROM reel.topic_words WHERE topic = %s ORDER BY 1", [name]
            ):
                say(f"It also counts where {words!r} is written.")


@app.command()
def rename(name: str, new_name: str, dsn: Dsn = None) -> None:
    """Rename a topic. Its examples, judgments and results in runs follow."""
    with connect(dsn) as connection:
        connection.execute("SELECT reel.rename_topic(%s, %s)", [name, new_name])
    say(f"Renamed topic {name} to {new_name}.")


@app.command()
def remove(
    name: str,
    example: Annotated[int | None, typer.Option(metavar="ID", help="Remove only this example.")] = None,
    written: Annotated[str | None, typer.Option(metavar="WORDS", help="Remove only these written words.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Also drop its judgments and results in runs.")] = False,
    dsn: Dsn = None,
) -> None:
    """Remove a topic, or one of its examples."""
    with connect(dsn) as connection:
        connection.execute("SELECT reel._check_topic(%s)", [name])
        if written is not None:
            if example is not None:
                raise InputError("give --example or --written, not both")
            connection.execute("SELECT reel.remove_written_words(%s, %s)", [name, written])
            say(f"Topic {name} no longer counts where {written!r} is written.")
            return
        if example is not None:
            query = "SELECT reel.remove_example(example_id) FROM reel.examples WHERE topic = %s AND example_id = %s"
            if not connection.execute(query, [name, example]).rowcount:
                raise InputError(f"topic {name} has no example {example}; see: pgreel topics list NAME")
            say(f"Removed example {example} from topic {name}.")
            return
        connection.execute("SELECT reel.remove_topic(%s, %s)", [name, force])
    say(f"Removed topic {name}.")
