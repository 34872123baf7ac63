"""The public SQL functions and the views. Each call is rolled back, so no commit is timed.

A box moves with each call, so that nothing is remembered of it; a topic stays the same.
"""

from functools import partial
from pathlib import Path

from benchmarks._harness import seconds
from benchmarks.everyday import peers
from benchmarks.everyday.cases import Case, beside, chosen, repeated, table
from benchmarks.everyday.collection import values

LOOKS = """SELECT reel.color_layout(%(image)b)::text AS layout, reel.dominant_color(%(image)b)::text AS colors,
                  (SELECT tiles FROM reel.tile_packs ORDER BY length(tiles) DESC LIMIT 1) AS pack"""
BUILD_INDEX = """DO $$ DECLARE step text; BEGIN
    FOR step IN SELECT reel.build_index('object') LOOP EXECUTE replace(step, 'CONCURRENTLY', ''); END LOOP; END $$"""
ARGUMENTS = {
    "image": "%(image)b::bytea",
    "images": "array_fill(%(image)b::bytea, ARRAY[5])",
    "box": "ARRAY[random(150, 250), random(50, 150), 160, 120]",
    "hits": "%(hits)s::reel.hit[]",
    "shot_ids": "%(shot_ids)s::bigint[]",
    "seeds": "(%(shot_ids)s::bigint[])[:4]",
    "layout": "%(layout)s::reel.color_layout_codes",
    "colors": "%(colors)s::reel.dominant_colors",
    "pack": "%(pack)b",
    "root": "%(root)s",
    "largest": "%(largest)s",
} | {name: f"%({name})s::bigint" for name in ("video_id", "longest_id", "shot_id", "keyframe_id", "example_id")}

of_thing, of_run = peers.evaluating("thing"), peers.evaluating()

CASES = table(
    # Descriptors
    Case("advanced_dominant_color({image})", peers.opening),
    Case("color_layout({image})", peers.opening),
    "color_layout_distance({layout}, {layout})",
    Case("dominant_color({image})", peers.opening),
    "dominant_color_distance({colors}, {colors})",
    "dominant_color_distance_mpeg7({colors}, {colors})",
    "scan_tiles({pack}, {colors})",
    # Searching
    "search_image({image}, {box}, 'object', 'default')",
    "search_image({image}, {box}, 'color', 'default')",
    "search_image({image}, NULL, 'layout', 'default')",
    "search_image({image}, NULL, 'frame', 'default')",
    "search_keyframe({keyframe_id}, {box}, 'object', 'default')",
    "search_text('a dog', 'default')",
    "search_topic('thing', 'object', 'default')",
    "search_unjudged('thing', 'object', 'default')",
    "search_recipe('thing', 'best', 'default')",
    "search_frames({images}, 'default')",
    "trace_frames({images}, 'default')",
    "appearances('thing', NULL, 'default')",
    Case("appearances('thing', NULL, 'default') again", before="SELECT reel.sightings('thing')"),
    "sightings('thing', 0.5, 'default')",
    "appearance_threshold('thing')",
    "search_speech('dog', 'default')",
    Case("search_screen_text('dog')", before="UPDATE reel.files SET features = features || ARRAY['screen_text']"),
    "mentions('dog', 'default')",
    "transcript({video_id})",
    "spoken_words WHERE video_id = {video_id}",
    "duplicates('default')",
    "shared_footage('default')",
    "shot_places('default')",
    "draw_box({keyframe_id}, {box})",
    "crop_box({keyframe_id}, {box})",
    "keyframe_image({keyframe_id})",
    "search_methods()",
    "indexes()",
    "build_index('object')",
    "drop_index('object')",
    Case("index_recall('object')", before=BUILD_INDEX),
    # Combining
    "as_hits({shot_ids})",
    "followed_by({hits}, {hits}, 10)",
    "fuse({hits}, {hits})",
    "prna({seeds})",
    "spread({hits})",
    "topic_seeds('thing', 'default')",
    "group_shots({video_id})",
    "store_scenes({video_id})",
    # Topics and judgments
    "add_topic('new')",
    "add_example('new', {image}, {box})",
    "add_example('new', {keyframe_id}, {box})",
    "add_phrase('new', 'a dog')",
    "remove_example({example_id})",
    "add_written_words('new', 'Red Bull')",
    Case("remove_written_words('new', 'Red Bull')", before="SELECT reel.add_written_words('new', 'Red Bull')"),
    "rename_topic('thing', 'other')",
    "remove_topic('thing', true)",
    "judge_range('thing', {video_id}, 0, 1)",
    "unjudge_range(1)",
    "judge('thing', {shot_id})",
    Case("unjudge('thing', {shot_id})", before="SELECT reel.judge('thing', {shot_id})"),
    "undo_judgment('thing', 'ada')",
    "relevance('thing')",
    "judgments_trec()",
    "topic_contents",
    # Runs
    "recipes()",
    "create_run('second', 'best', 'default', topics => ARRAY['thing'])",
    "add_to_run('second', 'thing', {hits})",
    "remove_run('first')",
    "run_hits('first', 'thing')",
    "run_trec('first')",
    "run_xml('first')",
    "shot_name({shot_id})",
    Case("evaluate('thing', {hits})", of_thing),
    Case("average_precision('thing', {hits})", of_thing),
    Case("precision_at('thing', {hits})", of_thing),
    Case("r_precision('thing', {hits})", of_thing),
    Case("evaluate_run('first')", of_run),
    Case("mean_average_precision('first')", of_run),
    Case("run_contents", of_run),
    # Highlights
    "highlights()",
    "highlights(collection => 'default', phrase => 'a dog')",
    "highlights(collection => 'default', topic => 'thing')",
    "model_scores WHERE model = 'taste' AND collection = 'default'",
    "highlights('taste', 'default')",
    "moment_scores('taste', 'default')",
    "rough_cut(NULL, {largest}, 20)",
    "match_edits('default', 'edits')",
    "train_ranker('taste', 'default')",
    "remove_model('taste')",
    Case("remove_feature_set('spare')", before="SELECT reel._create_feature_set('spare', 512, 'none')"),
    "models",
    "moment_labels",
    # Sound
    "label_sound({shot_id}, true)",
    "train_indoor()",
    "is_indoor(ARRAY[-12, 3, -10, 1])",
    "indoor_shots()",
    "topic_is_indoor('thing')",
    "shot_sounds",
    # The archive
    "version()",
    "set_root({root}, '/elsewhere')",
    "remove_video({longest_id}, true)",
    "remove_collection({largest}, true)",
    "hide_collection({largest})",
    Case("reveal_collection({largest})", before="SELECT reel.hide_collection({largest})"),
    "hidden_collections",
    "collection_contents",
    "copies",
    "storage",
    "tiles WHERE keyframe_id = {keyframe_id}",
    "videos",
)


def measure(bench, cases=CASES):
    cases, timings = chosen(bench, cases), []
    with bench.connect() as db:
        parameters = values(db) | {"image": Path("query.jpg").read_bytes()}
        parameters |= db.execute(LOOKS, parameters).fetchone()._asdict()
        for case in cases:
            if not case.once:
                attempt(db, case, parameters)
    with bench.connect() as db:
        floor = "SELECT 1", repeated(lambda: seconds(lambda: db.execute("SELECT 1").fetchall()))
    for case in cases:
        with bench.connect() as db:
            timings.append(beside(bench, case, repeated(partial(attempt, db, case, parameters), case.once), floor))
    return timings


def attempt(db, case, parameters):
    query = f"SELECT * FROM reel.{case.text.format_map(ARGUMENTS)}"
    with db.transaction(force_rollback=True):
        if case.before:
            db.execute(case.before.format_map(ARGUMENTS), parameters)
        return seconds(lambda: db.execute(query, parameters, prepare=False))
