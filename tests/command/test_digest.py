"""`culprit digest`, and digests as input, with the real binary."""

import json
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import CULPRIT, JOB

NODES = {
    "one": ["gpu-node-01.out", *(f"nccl_trace_rank_{rank}" for rank in range(4))],
    "two": ["gpu-node-02.out", *(f"nccl_trace_rank_{rank}" for rank in range(4, 8))],
}
HEADER_SIZE = 32


def hosts_of(report):
    return [rank["host"] for rank in report["ranks"]]


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


class TwoNodes(unittest.TestCase):
    """Commands run in a scratch folder. `one` and `two` hold each node's files of a job that waited for rank 6."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.here = Path(scratch.name)
        for node, names in NODES.items():
            (self.here / node).mkdir()
            for name in names:
                shutil.copyfile(JOB / name, self.here / node / name)

    def culprit(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.run([CULPRIT, *map(str, arguments)], cwd=self.here, check=False, **options)

    def report(self, *arguments, **options):
        done = self.culprit(*arguments, "--format", "json", **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def digest(self, source, output, *arguments):
        done = self.culprit("digest", source, "-o", output, *arguments)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        return self.here / output

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.here.rglob("*")}

    def assert_refused(self, message, *arguments, **options):
        """Also holds that no file was made, changed or removed."""
        before = self.contents()
        done = self.culprit(*arguments, **options)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertFalse(done.stdout)
        self.assertIn(message, done.stderr)
        self.assertEqual(self.contents(), before)


class InPlaceOfFiles(TwoNodes):
    def test_one_digest_a_node_gives_the_same_report_once_the_files_are_gone(self):
        for node in NODES:
            self.digest(node, f"{node}.digest")
            shutil.rmtree(self.here / node)
        found = self.report(".")
        self.assertEqual(found["culprits"][0]["rank"], 6)
        self.assertEqual(found, self.report(JOB))

    def test_a_digest_among_raw_files(self):
        self.digest("two", "one/two.digest")
        shutil.rmtree(self.here / "two")
        self.assertEqual(self.report("one"), self.report(JOB))

    def test_digests_can_be_digested(self):
        (self.here / "digests").mkdir()
        for node in NODES:
            self.digest(node, f"digests/{node}.digest")
        self.assertEqual(self.report(self.digest("digests", "all.digest")), self.report(JOB))

    def test_a_file_in_both_forms_counts_once(self):
        job = Path(shutil.copytree(JOB, self.here / "job"))
        self.digest("two", "job/two.digest")
        done = self.culprit(job, "--verbose", "--format", "json")
        self.assertEqual(json.loads(done.stdout), self.report(JOB))
        for name in NODES["two"]:
            self.assertEqual(done.stderr.count(f"{name}: "), 1, done.stderr)

    def test_a_folder_beside_its_own_digest_counts_once(self):
        job = JOB.parents[1] / "nccl-2.10-lost-node" / "job"
        self.assertEqual(self.report(self.digest(job, "whole.digest"), job), self.report(job))

    def test_an_empty_digest_is_named(self):
        (self.here / "one" / "two.digest").touch()
        self.assertEqual(self.report("one")["skipped"], [{"file": "two.digest", "reason": "is empty", "damaged": True}])


class Hosts(TwoNodes):
    def digests(self, *, with_host):
        return [self.digest(node, f"{node}.digest", *(["--host", node] if with_host else [])).name for node in NODES]

    def test_host_places_the_ranks_of_a_job_without_logs(self):
        for log in self.here.glob("*/*.out"):
            log.unlink()
        self.assertEqual(hosts_of(self.report(*self.digests(with_host=False))), [None] * 8)
        found = self.report(*self.digests(with_host=True))
        self.assertEqual(hosts_of(found), ["one"] * 4 + ["two"] * 4)
        self.assertEqual([(culprit["rank"], culprit["host"]) for culprit in found["culprits"]], [(6, "two")])

    def test_host_yields_to_what_the_logs_state(self):
        found = self.report(*self.digests(with_host=True))
        self.assertEqual(hosts_of(found), ["gpu-node-01"] * 4 + ["gpu-node-02"] * 4)

    def test_files_of_one_name_on_two_nodes_stay_apart(self):
        for dump in self.here.glob("*/nccl_trace_rank_*"):
            dump.unlink()
        for node, names in NODES.items():
            (self.here / node / names[0]).rename(self.here / node / "train.log")
        expected = self.report("one", "two")
        self.assertEqual({item["file"] for item in expected["evidence"]}, {"one/train.log", "two/train.log"})
        self.assertEqual(self.report(*self.digests(with_host=True)), expected)
        by_digest = json.dumps(expected).replace("/train.log", ".digest/train.log")
        self.assertEqual(self.report(*self.digests(with_host=False)), json.loads(by_digest))


class Writing(TwoNodes):
    def test_a_dash_is_standard_output(self):
        before = self.contents()
        done = self.culprit("digest", JOB, "-o", "-", text=False)
        self.assertEqual((done.returncode, done.stderr, self.contents()), (0, b"", before))
        self.assertEqual(self.report("-", input=done.stdout, text=False), self.report(JOB))

    def test_only_the_digest_is_left(self):
        before = self.contents()
        output = self.digest("one", "one.digest")
        self.assertEqual(self.contents().keys() - before.keys(), {output})

    def test_an_earlier_digest_is_replaced_and_not_read(self):
        expected = self.digest("one", "one.digest").read_bytes()
        self.digest("two", "one/node.digest")
        self.assertEqual(self.digest("one", "one/node.digest").read_bytes(), expected)

    def test_an_input_is_not_overwritten(self):
        self.digest("one", "one.digest")
        for name in ("one/gpu-node-01.out", "one.digest"):
            self.assert_refused(f"{name} is one of the inputs", "digest", name, "two", "-o", f"./{name}")

    def test_what_is_no_digest_is_not_overwritten(self):
        for name in ("one/gpu-node-01.out", "two/nccl_trace_rank_6", "two"):
            self.assert_refused(f"{name} exists and is no digest", "digest", "one", "-o", name)

    def test_a_write_that_fails_halfway_leaves_the_earlier_digest_and_nothing_else(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        self.digest("one", "node.digest")
        # Python ignores SIGXFSZ. With that inherited, the write fails as it does on a full disk.
        options = {"preexec_fn": limit_file_size, "restore_signals": False}
        self.assert_refused("node.digest could not be written", "digest", "two", "-o", "node.digest", **options)

    def test_wrong_usage_and_nothing_readable_exit_with_2(self):
        (self.here / "empty").mkdir()
        self.digest("one", "one.digest")
        for message, arguments in [
            ("--output", ["one"]),
            ("PATH", ["-o", "new.digest"]),
            ("nowhere", ["nowhere", "-o", "new.digest"]),
            ("Looked for", ["empty", "-o", "new.digest"]),
            ("Looked for", ["empty", "-o", "one.digest"]),
            ("nowhere/new.digest could not be written", ["one", "-o", "nowhere/new.digest"]),
        ]:
            with self.subTest(arguments):
                self.assert_refused(message, "digest", *arguments)


class Damage(TwoNodes):
    def setUp(self):
        super().setUp()
        self.bad = self.digest("one", "bad.digest")
        self.whole = self.bad.read_bytes()

    def assert_skipped(self, reason, variants):
        """None of the bad digest is used, and all of the good one."""
        good = self.digest("two", "good.digest").name
        expected = self.report(good)
        for label, data in variants.items():
            with self.subTest(label):
                self.bad.write_bytes(data)
                found = self.report(self.bad.name, good)
                self.assertEqual([skipped["file"] for skipped in found["skipped"]], ["bad.digest"])
                self.assertIn(reason, found["skipped"][0]["reason"])
                for field in ("summary", "coverage", "ranks"):
                    self.assertEqual(found[field], expected[field])

    def test_a_cut_digest_is_refused_by_name(self):
        sizes = (12, HEADER_SIZE, len(self.whole) // 2, len(self.whole) - 1)
        self.assert_skipped("is a damaged digest", {size: self.whole[:size] for size in sizes})

    def test_a_digest_with_a_flipped_bit_is_refused_by_name(self):
        offsets = (0, 10, self.whole.index(b"digest ") + 8, HEADER_SIZE, len(self.whole) // 2, len(self.whole) - 1)
        self.assert_skipped("is a damaged digest", {offset: flipped(self.whole, offset) for offset in offsets})

    def test_a_newer_format_is_refused_by_name(self):
        header = self.whole[:8] + b"culprit digest 999".ljust(23) + b"\n"
        self.assert_skipped("format 999", {"999": header + self.whole[HEADER_SIZE:]})

    def test_a_damaged_digest_alone_exits_with_2(self):
        self.bad.write_bytes(self.whole[:-1])
        self.assert_refused("bad.digest is a damaged digest", "bad.digest")
        self.assert_refused("bad.digest is a damaged digest", "digest", "bad.digest", "-o", "new.digest")

    def test_what_a_digest_left_out_is_said_when_it_is_written_and_when_it_is_read(self):
        self.bad.write_bytes(self.whole[:-1])
        done = self.culprit("digest", "bad.digest", "two", "-o", "new.digest")
        self.assertEqual(done.returncode, 0)
        self.assertIn("bad.digest is a damaged digest", done.stderr)
        self.assertEqual([skipped["file"] for skipped in self.report("new.digest")["skipped"]], ["bad.digest"])
