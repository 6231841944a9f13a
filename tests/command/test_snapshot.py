"""culprit snapshot, against threads that read FIFOs and write recorded dumps as ranks would."""

import itertools
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
from support import CASES, JOB, closed_schema, report, run


def recorded(job, ranks):
    return {rank: (job / f"nccl_trace_rank_{rank}").read_bytes() for rank in ranks}


# Eight ranks wait for rank 6.
HUNG = recorded(JOB, range(8))
# In mid-run, with collectives outstanding on every rank.
RUNNING = recorded(CASES / "nccl-2.10-healthy-live-dump" / "job", range(4))
# Ranks 0, 2 and 3 wait for rank 1, whose file is an earlier run's.
STOPPED = recorded(CASES / "nccl-2.10-stale-dump-of-culprit" / "job", range(4))
# One of four ranks, with nothing outstanding.
IDLE = recorded(CASES / "nccl-2.10-straggler-late" / "job", [2])[2]


def a_step_earlier(dump):
    data = pickle.loads(dump)
    finished = [entry for entry in data["entries"] if entry["state"] == "completed"]
    for entry in finished[-7:]:
        entry.update(state="scheduled", retired=False, time_discovered_completed_ns=None)
    for status in data["pg_status"].values():
        status["last_completed_collective"] -= 1
    return pickle.dumps(data, 2)


def in_pieces(path, dump):
    with open(path, "wb", buffering=0) as file:
        for piece in (b"", dump[:100], dump[100:-1], dump[-1:]):
            file.write(piece)
            time.sleep(0.15)


def culprits(found):
    return [(culprit["rank"], culprit["host"]) for culprit in found["culprits"]]


class Node:
    """A folder with its ranks' pipes and dumps. Every place that snapshot could look at is inside it."""

    def __init__(self, test):
        self.test = test
        self.folder = Path(test.enterContext(tempfile.TemporaryDirectory()))
        self.requests = []
        self.environment = {
            "HOME": str(self.folder),
            "TORCH_NCCL_DEBUG_INFO_PIPE_FILE": f"{self.folder}/pipe_",
            "TORCH_NCCL_DEBUG_INFO_TEMP_FILE": f"{self.folder}/rank_",
        }

    def pipe(self, rank):
        return self.folder / f"pipe_{rank}.pipe"

    def dump(self, rank):
        return self.folder / f"rank_{rank}"

    def listen(self, path):
        """Makes a FIFO that has a reader, and returns the reader's end."""
        os.mkfifo(path)
        reader = os.open(path, os.O_RDWR)
        self.test.addCleanup(os.close, reader)
        return reader

    def start(self, rank, *dumps, write=Path.write_bytes):
        """The rank answers with each dump in turn, and from then on with the last. None is no answer."""
        reader = self.listen(self.pipe(rank))

        def serve():
            for dump in itertools.chain(dumps, itertools.repeat(dumps[-1])):
                if b"q" in os.read(reader, 1024):
                    return
                self.requests.append(rank)
                if dump is not None:
                    write(self.dump(rank), dump)

        thread = threading.Thread(target=serve)
        thread.start()
        self.test.addCleanup(thread.join)
        self.test.addCleanup(os.write, reader, b"q")

    def start_all(self, dumps, but=()):
        for rank in dumps.keys() - set(but):
            self.start(rank, dumps[rank])

    def run(self, *arguments, wait=20, host="node-a", env=None):
        arguments = ["snapshot", "--interval", 1, "--wait", wait, "--host", host, *arguments]
        env = self.environment if env is None else {"HOME": str(self.folder), **env}
        env = {**env, "LSAN_OPTIONS": os.environ.get("LSAN_OPTIONS", "")}
        return run(*arguments, env=env, cwd=self.folder, timeout=120)

    def report(self, *arguments, **options):
        done = self.run(*arguments, "--format", "json", **options)
        self.test.assertEqual((done.returncode, done.stderr), (0, ""))
        found = json.loads(done.stdout)
        jsonschema.Draft7Validator(closed_schema()).validate(found)
        return found


class OnANode(unittest.TestCase):
    def setUp(self):
        self.node = Node(self)

    def assert_refused(self, done, *messages):
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        for message in messages:
            self.assertIn(message, done.stderr)


class Verdicts(OnANode):
    def test_a_hung_job_has_a_culprit(self):
        self.node.start_all(HUNG)
        found = self.node.report()
        self.assertEqual((found["failure"], found["cause"], culprits(found)), ("hang", "host_stall", [(6, "node-a")]))
        self.assertGreaterEqual(found["snapshot"].pop("seconds"), 1)
        self.assertEqual(found["snapshot"], {"moving": False, "asked": list(range(8)), "unanswered": []})
        self.assertEqual(sorted(self.node.requests), sorted([*range(8), *range(8)]))

    def test_a_busy_job_is_not_hung_nor_is_its_digest(self):
        for rank, dump in RUNNING.items():
            self.node.start(rank, a_step_earlier(dump), dump)
        found = self.node.report("--digest", "busy.digest")
        self.assertEqual((found["failure"], found["action"], found["culprits"]), ("none", "none", []))
        self.assertTrue(found["snapshot"]["moving"])
        self.assertIn("busy", found["summary"])
        self.assertEqual(report(self.node.folder / "busy.digest", env={})["failure"], "none")

    def test_the_same_dumps_twice_over_are_a_hang(self):
        self.node.start_all(RUNNING)
        found = self.node.report()
        self.assertEqual((found["failure"], found["snapshot"]["moving"]), ("hang", False))

    def test_ranks_that_wait_for_nothing_are_neither_busy_nor_hung(self):
        self.node.start_all(dict.fromkeys(range(4), IDLE))
        found = self.node.report()
        self.assertEqual((found["failure"], found["culprits"], found["snapshot"]["moving"]), ("none", [], False))
        self.assertIn("none is waiting", found["summary"])

    def test_the_digests_of_two_nodes_give_one_verdict(self):
        shared = self.node.folder

        def snapshot(node, host):
            # The flags outweigh the environment.
            env = dict.fromkeys(node.environment, f"{node.folder}/other_")
            flags = ["--pipes", "pipe_", "--dumps", "rank_", "--digest", shared / f"{host}.digest"]
            return node.report(*flags, host=host, env=env)["snapshot"]["asked"]

        first, second = Node(self), Node(self)
        first.start_all(HUNG, but=range(4, 8))
        second.start_all(HUNG, but=range(4))
        with ThreadPoolExecutor() as pool:
            asked = list(pool.map(snapshot, [first, second], ["node-a", "node-b"]))
        self.assertEqual(asked, [[0, 1, 2, 3], [4, 5, 6, 7]])
        found = report(shared, env={})
        self.assertEqual((found["failure"], found["cause"], culprits(found)), ("hang", "host_stall", [(6, "node-b")]))
        self.assertIsNone(found["snapshot"])


class Pipes(OnANode):
    def test_a_dead_fifo_and_a_full_one_do_not_block(self):
        self.node.start_all(HUNG, but=[0, 1])
        os.mkfifo(self.node.pipe(0))
        full = self.node.listen(self.node.pipe(1))
        os.set_blocking(full, False)
        os.write(full, bytes(1 << 22))
        found = self.node.report()
        self.assertEqual(found["snapshot"]["unanswered"], [0, 1])
        reasons = {skipped["file"]: skipped["reason"] for skipped in found["skipped"]}
        self.assertIn("no reader", reasons[str(self.node.pipe(0))])
        self.assertIn("is full", reasons[str(self.node.pipe(1))])

    def test_what_is_no_fifo_of_this_job_is_left_untouched(self):
        node = self.node
        notes = node.folder / "notes"
        for file in (notes, node.pipe(0)):
            file.write_text("keep")
        names = ["fifo", "pipe_7_0.pipe", "pipe_5.pipe.old", "other_0.pipe"]
        readers = [node.listen(node.folder / name) for name in names]
        for rank, target in [(1, "notes"), (2, "fifo"), (3, "nowhere")]:
            node.pipe(rank).symlink_to(target)
        before = sorted(node.folder.iterdir())
        self.assert_refused(node.run(wait=1), "is no FIFO")
        self.assertEqual((notes.read_text(), node.pipe(0).read_text()), ("keep", "keep"))
        self.assertEqual(sorted(node.folder.iterdir()), before)
        for reader in readers:
            os.write(reader, b"only this")
            self.assertEqual(os.read(reader, 1024), b"only this")

    def test_without_pipes_it_says_what_to_run_instead(self):
        self.assert_refused(self.node.run(), f"no pipes at {self.node.folder}/pipe_", "ncclras", "py-spy dump")
        self.assert_refused(self.node.run(env={}), "TORCH_NCCL_DEBUG_INFO_PIPE_FILE", "ncclras", "py-spy dump")

    def test_wrong_usage_asks_no_rank(self):
        reader = self.node.listen(self.node.pipe(0))
        for arguments in (["--format", "xml"], ["--env-file", "nowhere"], ["--digest", "nowhere/a.digest"]):
            with self.subTest(arguments):
                self.assert_refused(self.node.run(*arguments, wait=1), arguments[1].split("/")[0])
                os.write(reader, b"only this")
                self.assertEqual(os.read(reader, 1024), b"only this")


class Answers(OnANode):
    def test_a_stale_dump_is_no_answer_and_its_silent_rank_is_reported(self):
        self.node.start_all(STOPPED, but=[1])
        self.node.start(1, None)
        self.node.dump(1).write_bytes(STOPPED[1])
        # As a file server whose clock is ahead would stamp it.
        os.utime(self.node.dump(1), (time.time() + 3600,) * 2)
        found = self.node.report(wait=2)
        self.assertEqual((found["snapshot"]["asked"], found["snapshot"]["unanswered"]), ([0, 1, 2, 3], [1]))
        self.assertIn("No answer came from rank 1.", found["notes"])
        self.assertEqual([party["rank"] for party in found["culprits"] + found["suspects"]], [1])
        self.assertNotIn(str(self.node.dump(1)), json.dumps(found))

    def test_a_dump_that_is_written_slowly_is_waited_for(self):
        self.node.start_all(HUNG, but=[6])
        self.node.start(6, HUNG[6], write=in_pieces)
        found = self.node.report()
        self.assertEqual((found["snapshot"]["unanswered"], found["skipped"]), ([], []))
        self.assertEqual((found["cause"], culprits(found)), ("host_stall", [(6, "node-a")]))

    def test_half_a_dump_is_no_answer(self):
        self.node.start(0, HUNG[0][: len(HUNG[0]) // 2])
        self.assert_refused(self.node.run(wait=1), "no rank answered", f"{self.node.folder}/rank_N", "py-spy dump")


class Places(OnANode):
    def test_an_env_file_stands_in_for_the_environment_and_the_default_report_is_text(self):
        self.node.start_all(HUNG)
        lines = [f'export {name}="{value}"\n' for name, value in self.node.environment.items()]
        (self.node.folder / "job.env").write_text("".join(lines))
        own = {"TORCH_NCCL_DEBUG_INFO_PIPE_FILE": f"{self.node.folder}/other_"}
        self.assertRegex(self.node.run("--env-file", "job.env", env=own).stdout, r"^Rank 6 on node-a never joined")

    def test_hccl_and_xccl_have_their_own_names(self):
        self.node.start_all(HUNG)
        for pipe, dumps in [
            ("TORCH_HCCL_DEBUG_INFO_PIPE_FILE", "TORCH_HCCL_DEBUG_INFO_TEMP_FILE"),
            ("TORCH_FR_DEBUG_INFO_PIPE_FILE", "TORCH_FR_DUMP_TEMP_FILE"),
        ]:
            with self.subTest(pipe):
                found = self.node.report(env={pipe: f"{self.node.folder}/pipe_", dumps: f"{self.node.folder}/rank_"})
                self.assertEqual(culprits(found), [(6, "node-a")])

    def test_the_environment_of_a_running_process_with_the_newer_name_for_dumps(self):
        self.node.start_all(HUNG)
        environment = {
            **self.node.environment,
            "TORCH_FR_DUMP_TEMP_FILE": f"{self.node.folder}/rank_",
            "TORCH_NCCL_DEBUG_INFO_TEMP_FILE": f"{self.node.folder}/unused_",
        }
        command = [sys.executable, "-c", "print(flush=True); open(0).read()"]
        with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            found = self.node.report("--env-file", f"/proc/{child.pid}/environ", env={})
        self.assertEqual(culprits(found), [(6, "node-a")])
