"""culprit history, and the files that earlier releases stored."""

import gzip
import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import jsonschema
from support import CASES, JOB, ROOT, closed_schema, report, run

STORED = ROOT / "testdata" / "stored"
SERIES = [CASES / f"nccl-series-slow-host-run{number}" / "job" for number in range(1, 6)]


def offenders(history):
    return [(offender["host"], offender["incidents"]) for offender in history["offenders"]]


class History(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_one_host_is_behind_five_incidents(self):
        history = report("history", *SERIES)
        self.assertEqual(offenders(history), [("gpu-node-03", 5)])
        self.assertEqual(history["offenders"][0]["chance"], 1 / 32)
        self.assertEqual((history["action"], history["drain"][0]["node"]), ("drain_host", "gpu-node-03"))
        self.assertGreater(len({incident["first_reporter"] for incident in history["incidents"]}), 1)
        jsonschema.validate(history, closed_schema("history"))
        self.assertIn("3.1%", run("history", *SERIES).stdout)

    def test_four_are_too_few(self):
        history = report("history", *SERIES[:4])
        self.assertEqual((history["offenders"], history["drain"]), ([], []))

    def test_jobs_come_in_any_form_under_any_name(self):
        saved, packed, digest = (self.scratch / name for name in "abc")
        saved.write_text(json.dumps(report(SERIES[1]), indent=4, sort_keys=True))
        packed.write_bytes(gzip.compress(run(SERIES[2], "--format", "json").stdout.encode()))
        run("digest", SERIES[3], "-o", digest)
        archive = shutil.make_archive(self.scratch / "d", "gztar", SERIES[4])
        history = report("history", STORED / "report-schema-1.json", saved, packed, digest, archive)
        self.assertEqual((offenders(history), history["skipped"]), ([("gpu-node-03", 5)], []))

    def test_pods_count_only_once_they_are_mapped(self):
        for number, job in enumerate(SERIES):
            saved = report(job)
            for party in saved["ranks"] + saved["culprits"]:
                party.update(host=party["host"].replace("gpu-node-0", "trainer-"), node=None)
            del saved["attempts"]
            (self.scratch / f"{number}.json").write_text(json.dumps(saved))
        reports = sorted(self.scratch.glob("*.json"))
        self.assertEqual(offenders(report("history", *reports)), [])
        self.assertIn("--host-map", run("history", *reports).stdout)
        (self.scratch / "map").write_text("".join(f"trainer-{number} n{number}\n" for number in range(1, 5)))
        self.assertEqual(report("history", *reports, "--host-map", self.scratch / "map")["drain"][0]["node"], "n3")

    def test_a_job_and_its_saved_report_count_once(self):
        history = report("history", SERIES[0], STORED / "report-schema-1.json")
        self.assertEqual(len(history["incidents"]), 1)
        self.assertIn("same incident", history["skipped"][0]["reason"])

    def test_what_cannot_be_read_is_named_and_the_rest_is_judged(self):
        text = run(JOB, "--format", "json").stdout
        cut, newer = self.scratch / "cut.json", self.scratch / "newer.json"
        cut.write_text(text[:900])
        newer.write_text(text.replace('"schema": 1', '"schema": 2'))
        history = report("history", cut, newer, self.scratch / "nowhere", *SERIES)
        self.assertEqual(offenders(history), [("gpu-node-03", 5)])
        for skipped, word in zip(history["skipped"], ["damaged", "newer culprit", "nowhere"], strict=True):
            self.assertIn(word, skipped["reason"])
        done = run("history", cut)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("cut.json", done.stderr)


class Stored(unittest.TestCase):
    def test_digests_of_format_1_give_the_report_of_their_files(self):
        digests = sorted(STORED.glob("*.format-1.digest"))
        self.assertEqual(len(digests), 3)
        for digest in digests:
            stored, raw = report(digest), report(CASES / digest.name.removesuffix(".format-1.digest") / "job")
            # That release cut long lines, and kept neither the shapes of tensors nor the stated step times.
            for found in (stored, raw):
                for evidence in found["evidence"]:
                    evidence["text"] = re.sub(r" elements \[[\d, ]+\]", " elements", evidence["text"])[:150]
                for rank in found["ranks"]:
                    del rank["progress"]["step_seconds"]
            for field in ("failure", "cause", "culprits", "evidence", "ranks", "drain", "host_events", "skipped"):
                self.assertEqual(stored[field], raw[field], (digest.name, field))
