"""However a load is disturbed, only whole videos are visible, and loading again ends as an undisturbed load does."""

import os
import signal
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster

from fixtures.database import running
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel.database.server.embedded import Server
from pgreel.database.server.places import Places
from support.archive import clip, contents
from support.command import Pgreel

CLIPS = 16


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for number in range(CLIPS):
        clip(folder / f"{number}.mp4", number, shots=4)
    return "load", folder, "--features", "color"


@pytest.fixture(scope="module")
def undisturbed(module_pgreel, module_db, arguments):
    module_pgreel(*arguments)
    return contents(module_db)


def wait_for_another_video(db, load):
    before = scalar(db, "SELECT count(*) FROM reel.files")
    while load.poll() is None and scalar(db, "SELECT count(*) FROM reel.files") == before:
        time.sleep(0.005)


def assert_only_whole_videos(db, undisturbed):
    assert all(video in undisturbed[0] for video in contents(db)[0])
    assert scalar(db, "SELECT (SELECT count(*) FROM reel.tiles) = 66 * count(*) FROM reel.keyframes")


@contextmanager
def held_in_a_video(admin, load):
    """Start the load, let it store one more video, and hold it inside the transaction of the next."""
    admin.execute(
        f"""CREATE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF (SELECT count(*) FROM reel.files) > {scalar(admin, "SELECT count(*) + 1 FROM reel.files")} THEN
                    PERFORM pg_advisory_xact_lock_shared(1);
                END IF;
                RETURN NULL; END $$;
            CREATE TRIGGER hold AFTER INSERT ON reel.keyframe_pictures EXECUTE FUNCTION public.hold();
            SELECT pg_advisory_lock(1)"""
    )
    process = load()
    while not scalar(admin, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted"):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.02)
    yield process
    admin.execute("SELECT pg_advisory_unlock(1); DROP FUNCTION public.hold CASCADE")


def test_ctrl_c_and_kill(pgreel, db, admin, arguments, undisturbed):
    for send, number in [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)]:
        with held_in_a_video(admin, lambda: pgreel.start(*arguments, "--jobs", 2, start_new_session=True)) as load:
            send(load.pid, number)
            assert "Traceback" not in load.communicate()[1]  # Returns only once every worker has gone too.
            assert load.returncode in (130, -number)
        assert 0 < len(contents(db)[0]) < CLIPS
        assert_only_whole_videos(db, undisturbed)
    pgreel(*arguments)
    assert contents(db) == undisturbed


def test_a_crash_of_the_server(tmp_path, arguments, undisturbed):
    pgreel = Pgreel(PGREEL_HOME=tmp_path)
    with running(Server(replace(Places.default(), home=tmp_path))) as server:
        for crash in (signal.SIGQUIT, signal.SIGKILL):
            load = pgreel.start(*arguments)
            with connect(server.url()) as db:
                wait_for_another_video(db, load)
            os.kill(server.pid(), crash)
            assert "Traceback" not in load.communicate()[1]
            server.start()
            with connect(server.url()) as db:
                assert_only_whole_videos(db, undisturbed)
        pgreel(*arguments)
        with connect(server.url()) as db:
            assert contents(db) == undisturbed


def test_a_full_disk(pgreel, db, admin, arguments, undisturbed):
    admin.execute(
        """CREATE FUNCTION public.fill() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               IF NEW.keyframe_id > 20 THEN RAISE disk_full USING MESSAGE = 'No space left on device'; END IF;
               RETURN NEW; END $$;
           CREATE TRIGGER fill BEFORE INSERT ON reel.keyframe_pictures FOR EACH ROW EXECUTE FUNCTION public.fill()"""
    )
    assert "No space left" in pgreel(*arguments, status=1).stderr
    assert_only_whole_videos(db, undisturbed)
    admin.execute("DROP FUNCTION public.fill CASCADE")
    pgreel(*arguments)
    assert contents(db) == undisturbed


def test_two_loaders_store_each_video_once(pgreel, db, arguments, undisturbed):
    loads = [pgreel.start(*arguments) for _ in range(2)]
    said = [load.communicate()[1] for load in loads]
    assert [load.returncode for load in loads] == [0, 0], said
    assert contents(db) == undisturbed


def test_a_dask_cluster_that_loses_a_worker(pgreel, db, arguments, undisturbed):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        victim = min(client.run(os.getpid).values())
        load = pgreel.start(*arguments, "--scheduler", cluster.scheduler_address)
        wait_for_another_video(db, load)
        os.kill(victim, signal.SIGKILL)
        said = load.communicate()[1]
        assert load.returncode == 0, said
        assert db.info.dbname not in repr([cluster.get_logs(), list(cluster.scheduler.transition_log)])
    assert contents(db) == undisturbed


def test_a_hung_dask_worker_costs_one_file(pgreel, db, tmp_path):
    def hang_until_restarted():
        from pgreel.ingest import video, workers

        workers.PATIENCE_S, video.analyze = 1, lambda *arguments, **options: time.sleep(600)

    for number in range(3):
        clip(tmp_path / f"{number}.mp4", number)
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        client.run(hang_until_restarted)
        load = "load", tmp_path, "--features", "color", "--scheduler", cluster.scheduler_address
        assert "no progress for 1 seconds" in pgreel(*load, status=1).stderr
        assert scalar(db, "SELECT array_agg(status::text ORDER BY status) FROM reel.videos") == [
            "failed",
            "loaded",
            "loaded",
        ]
        pgreel(*load)
