"""Filling the HTML templates. Every value is escaped, and pictures are embedded, so that a page is one file."""

import base64
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from pgreel.formats.timecode import format_clock
from pgreel_extension.images.pictures import encode_jpeg


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"data_url": _data_url, "clock": format_clock}
    return environment


def _data_url(picture: Image.Image) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(np.asarray(picture))).decode()
