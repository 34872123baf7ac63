"""Taking results away: runs, lists, clips, timelines and reels."""

import csv
import re
import zipfile
from pathlib import Path

import av
import opentimelineio as otio
import pytest
from lxml import etree
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from support.review_footage import MARKUP, keyframe_of, open_topic, shot_of, video_named
from support.review_page import downloaded, shots_in
from support.trec_eval import read_run

pytestmark = pytest.mark.usefixtures("footage", "nothing_left_behind")


def test_an_export_counts_all_accepted_shots_and_other_programs_read_it(page, topic, module_db):
    poster = scalar(
        module_db, "SELECT shot_id FROM reel.shots WHERE video_id = %s", [video_named(module_db, "poster.png")]
    )
    accepted = [shot_of(module_db, 2), shot_of(module_db, 7), poster]
    module_db.execute("SELECT reel.judge(%s, id, true, 'ada') FROM unnest(%s) id", [topic, accepted])
    names = {scalar(module_db, "SELECT reel.shot_name(%s)", [shot_id]) for shot_id in accepted}
    open_topic(page)
    page.get_by_label("Collection").select_option("films")
    expect(page.get_by_role("link", name="All results")).to_have_attribute("href", re.compile("films"))

    page.get_by_role("button", name="Export run").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 of 3 accepted shots")
    run = etree.parse(downloaded(page))
    etree.DTD(Path(__file__).with_name("run_format.dtd")).assertValid(run)
    assert set(run.xpath("//item/@shotId")) == names

    page.get_by_role("button", name="Export run").click()
    page.get_by_label("Format").select_option("trec")
    word = MARKUP.replace(" ", "_")
    assert read_run(downloaded(page)) == {(word, f"ada-{word}-2"): names}
    assert scalar(module_db, "SELECT count(*) FROM reel.runs") == 2


def test_an_export_is_never_empty_and_replaces_a_run_only_on_request(page, topic, module_db):
    module_db.execute("SELECT reel.judge(%s, %s)", [topic, shot_of(module_db, 2)])
    module_db.execute("SELECT reel.create_run('mine', 'judged')")
    page.goto("#judge")
    page.get_by_role("button", name="Export run").click()
    for run, collection, refusal in ("new", MARKUP, "would be empty"), ("mine", "films", "already a run"):
        page.get_by_label("Run", exact=True).fill(run)
        page.get_by_label("Collection").select_option(collection)
        page.get_by_role("button", name="Download").click()
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    page.get_by_label("Replace the stored run").check()
    downloaded(page)
    assert module_db.execute("SELECT name, collection FROM reel.runs").fetchall() == [("mine", "films")]


def test_all_or_chosen_hits_are_saved_as_a_list_clips_and_a_timeline(page, module_db):
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}&box=20,20,80,80")
    shown = shots_in(page, ".results")

    def save(format):
        page.get_by_role("button", name="Save").click()
        page.get_by_label("Format").select_option(format)
        return downloaded(page)

    rows = list(csv.DictReader(save("csv").read_text("utf-8-sig").splitlines()))
    assert [int(row["shot_id"]) for row in rows] == shown
    assert re.fullmatch(r"\{\d+,\d+,\d+,\d+\}", rows[0]["box"])

    for number in 13, 7:
        page.locator(f".choosable:has([data-shot='{shot_of(module_db, number)}'])").get_by_role("checkbox").check()
    timeline = otio.adapters.read_from_string(save("otio").read_text())
    assert {clip.source_range.start_time.to_seconds() for clip in timeline.find_clips()} == {6, 12}
    with av.open(save("mp4")) as joined:
        assert joined.streams.video[0].frames == 50
    assert sorted(name[4:] for name in zipfile.ZipFile(save("zip")).namelist()) == ["film_12.0s.mp4", "film_6.0s.mp4"]


def test_a_reels_clips_are_listed_dropped_and_added_and_its_length_is_remembered(page, module_db):
    page.goto(f"#highlights?video={video_named(module_db, 'film.mp4')}")
    page.get_by_role("button", name="Make a reel").click()
    with page.expect_response("**/api/reel?*length_s=4*") as first:
        page.get_by_label("Length").fill("4")
    clips = first.value.json()["rows"]
    expect(page.get_by_label("Drop this clip")).to_have_count(len(clips))
    with page.expect_response("**/api/reel?*exclude*"):
        page.get_by_label("Drop this clip").first.click()
    with page.expect_response("**/api/reel?*include*") as edited:
        page.get_by_label("Add this moment").last.click()
    rows = edited.value.json()["rows"]
    moments = {moment for row in rows for moment in row["moment_ids"]}
    assert int(re.search(r"include=(\d+)", edited.value.url)[1]) in moments
    assert not moments & set(clips[0]["moment_ids"])

    page.reload()
    page.get_by_role("button", name="Make a reel").click()
    expect(page.get_by_label("Length")).to_have_value("4")
    page.get_by_label("Format").select_option("otio")
    timeline = otio.adapters.read_from_string(downloaded(page, "Make it").read_text())
    starts = [clip.source_range.start_time.to_seconds() for clip in timeline.video_tracks()[0].find_clips()]
    assert starts == pytest.approx([row["start_s"] for row in rows], abs=0.04)
