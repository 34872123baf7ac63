"""The commands of docs/tutorial.md, as they are printed."""

import csv
import re
import shlex
from pathlib import Path

import cv2
import pytest
from PIL import Image

from support.footage import take, write_video

PAGE = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")
COMMANDS = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)).splitlines()
RATE = 10


def shot(seed, with_logo=False):
    """Three seconds. The logo fills the page's box."""
    frames = [frame.copy() for frame in take(seed, 3 * RATE, 384, 216)]
    for frame in frames if with_logo else []:
        frame[20:100, 230:360] = 255
        cv2.ellipse(frame, (295, 60), (60, 35), 0, 0, 360, (10, 40, 160), -1)
        cv2.putText(frame, "ZORK", (254, 70), cv2.FONT_HERSHEY_TRIPLEX, 0.9, (255, 255, 255), 2)
    return frames


def test_the_tutorial_leads_to_screen_time_and_a_reel(pgreel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("videos").mkdir()
    write_video("videos/final.mp4", shot(1) + shot(2, with_logo=True) + shot(3), RATE)
    Image.fromarray(shot(9, with_logo=True)[0]).save("frame.png")

    printed = {command: pgreel(*shlex.split(command)[1:]).stdout for command in COMMANDS}

    [screen_time] = [text for command, text in printed.items() if "AS seconds" in command]
    [row] = csv.DictReader(screen_time.splitlines())
    assert (Path(row["path"]).name, float(row["seconds"])) == ("final.mp4", pytest.approx(3))
    assert Path("hits.jpg").stat().st_size and Path("reel.mp4").stat().st_size
