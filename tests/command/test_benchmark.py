"""The benchmark at a tiny scale, on the binary that CULPRIT names. Nothing here depends on time."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import CULPRIT, ROOT

BENCHMARK = ROOT / "tools" / "benchmark" / "benchmark.py"

# Not slow-storage, since AddressSanitizer refuses LD_PRELOAD, and not torchfrtrace, which takes seconds to start.
TITLES = {
    "dumps": "64 dumps of 20 entries, TP 8 x PP 4",
    "many-dumps": "512 dumps of 20 entries",
    "many-ranks": "320 ranks, logs only",
    "many-jobs": "of 10 failed jobs",
    "long-rings": "64 dumps of 80 entries",
    "deep-chain": "16 pipeline stages",
    "many-groups": "32 groups",
    "groups-against-release": "32 groups",
    "digest-size": "8 digests, one a node",
    "digest-time": "8 digests of 64 dumps",
}
if shutil.which("rg"):
    TITLES |= {"logs": "of logs in 2 files", "one-log": "of logs in one file", "text-report": "as text"}
if shutil.which("igzip"):
    TITLES |= {"gzipped-log": "One gzipped log"}

BLAMES_RANK_3 = """#!/bin/sh
case "$*" in
  *json) echo '{"culprits": [{"rank": 3, "host": null}]}' ;;
  *) echo 'Rank 3 never joined.' ;;
esac
"""


class Benchmark(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def benchmark(self, binary, *rows):
        options = ["--binary", binary, "--work", self.scratch / "work", "--scale", "0.001", "--repeats", "1"]
        command = [sys.executable, "-B", BENCHMARK, *options, "--earlier", binary, "--only", *rows]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def script(self, text):
        path = self.scratch / "culprit"
        path.write_text(text)
        path.chmod(0o755)
        return path

    def test_every_row_appears(self):
        done = self.benchmark(CULPRIT, *TITLES)
        self.assertEqual(done.returncode, 0, done.stderr)
        table, notes = done.stdout.split("\n\n")
        for title, row in zip(TITLES.values(), table.splitlines()[2:], strict=True):
            self.assertIn(title, row)
        self.assertIn("CPython", notes)
        self.assertIn("targets do not apply", notes)

    @unittest.skipUnless(shutil.which("rg"), "needs ripgrep")
    def test_a_wrong_culprit_fails_the_run_in_json_and_in_text(self):
        done = self.benchmark(self.script(BLAMES_RANK_3), "deep-chain", "text-report")
        self.assertEqual(done.returncode, 1)
        self.assertIn("FAILED, deep-chain: wrong culprit", done.stdout)
        self.assertIn("FAILED, text-report: wrong culprit", done.stdout)

    def test_inputs_in_the_work_folder_are_reused(self):
        binary = self.script(BLAMES_RANK_3)
        self.assertIn("making", self.benchmark(binary, "deep-chain").stderr)
        self.assertNotIn("making", self.benchmark(binary, "deep-chain").stderr)


if __name__ == "__main__":
    unittest.main()
