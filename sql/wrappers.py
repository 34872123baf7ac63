"""Making PL/Python functions report a user's mistake as any other function does.

PL/Python puts the exception's type before every message and a traceback after it, and neither can be switched off. So
each function whose body uses `in_server.call` is installed as two. `reel._py_NAME` has the body; it keeps an error that
is meant for the user, and returns nothing. `reel.NAME` calls it, and then `reel._succeeded`, which raises that error.
A fault in pgreel itself keeps its traceback.
"""

import re
import textwrap

CHEAPEST_WRAPPED = 100_000
"""An internal function that states a lower COST runs once for each row of a scan. It is left as it is, for speed."""

_FUNCTION = re.compile(
    r"""^CREATE\ OR\ REPLACE\ FUNCTION\ reel\.(?P<name>\w+)
        \((?P<parameters>(?:[^()$]|\([^()]*\))*)\)(?P<result>[^$]*?)
        LANGUAGE\ plpython3u(?P<options>[^$]*?)\sAS\ \$\$\n(?P<body>.*?)\$\$;""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_DEFAULT = re.compile(r"\s+DEFAULT\s+(?:'[^']*'|\([^()]*\)|\[[^][]*\]|[^,])*")

# The subquery runs before any row is returned, and only after all of them have been computed.
_PAIR = """CREATE OR REPLACE FUNCTION reel._py_{name}({parameters}){result}LANGUAGE plpython3u{inner_options} AS $$
GD["pgreel_failure"] = None
try:
{body}except (plpy.Error, plpy.SPIError) as failure:
    GD["pgreel_failure"] = [str(failure), *(getattr(failure, "spidata", None) or [None] * 3)[1:3], failure.sqlstate]
    return {nothing}
$$;
COMMENT ON FUNCTION reel._py_{name}({signature}) IS 'The Python body of reel.{name}.';

CREATE OR REPLACE FUNCTION reel.{name}({parameters}){result}LANGUAGE sql{options} AS $$
    WITH answer AS MATERIALIZED (SELECT {source}reel._py_{name}({arguments}))
    SELECT * FROM answer WHERE (SELECT reel._succeeded(count(*)) FROM answer)
$$;"""


def wrap_python(script: str) -> str:
    return _FUNCTION.sub(_wrap, script)


def _wrap(function: re.Match[str]) -> str:
    cost = re.search(r"\bCOST (\d+)", function["options"])
    is_per_row = function["name"].startswith("_") and cost and int(cost[1]) < CHEAPEST_WRAPPED
    if is_per_row or not re.search(r"\bcall\(", function["body"]):
        return function[0]
    signature = _DEFAULT.sub("", function["parameters"]).strip()
    inputs = [each for each in signature.split(",") if each and each.split()[0] != "OUT"]
    is_set = re.search(r"\bRETURNS\s+(SETOF|TABLE)\b", function["result"])
    return _PAIR.format_map(
        function.groupdict()
        | {
            "signature": signature,
            "arguments": ", ".join(f"${number + 1}" for number in range(len(inputs))),
            # The planner could call an immutable one, and keep its empty answer in a cached plan.
            "inner_options": function["options"].replace("IMMUTABLE", "STABLE"),
            "body": textwrap.indent(function["body"], "    "),
            "nothing": "()" if is_set else "None",
            "source": "* FROM " if is_set else "",
        }
    )
