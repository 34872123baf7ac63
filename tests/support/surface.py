"""All that is public: the commands, and the queries that list functions, tables and views."""

import typer

from pgreel.cli.main import app

FUNCTIONS = """
    SELECT proname, obj_description(oid, 'pg_proc'), array_to_string(proargnames[:pronargs], ', ') FROM pg_proc
    WHERE pronamespace = 'reel'::regnamespace AND proname !~ '^_' ORDER BY 1, 3"""
RELATIONS = """
    SELECT relname, obj_description(oid, 'pg_class') FROM pg_class
    WHERE relnamespace = 'reel'::regnamespace AND relkind IN ('r', 'v') AND relname !~ '^(_|alembic)' ORDER BY 1"""
VIEWS = "SELECT viewname FROM pg_views WHERE schemaname = 'reel' AND viewname !~ '^_'"


def commands(command=None, words=("pgreel",)):
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        return {" ".join(words): command}
    nested = (commands(each, (*words, name)) for name, each in sorted(command.commands.items()))
    return {name: each for group in nested for name, each in group.items()}
