"""What the tests of the real binary share. CULPRIT names it."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "testdata" / "cases"
JOB = CASES / "nccl-2.10-host-stall-tp-pp-dp" / "job"
LOG = CASES / "nccl-2.5-host-stall-logs-only" / "job" / "train.log"
HEALTHY = CASES / "nccl-2.10-healthy-live-dump" / "job"
MISMATCH = CASES / "nccl-2.10-dtype-mismatch" / "job"
CRASH = CASES / "nccl-2.10-clocks-disagree" / "job"
SEGFAULT = CASES / "nccl-2.10-sigsegv-two-nodes" / "job"
STORED_BASELINE = ROOT / "testdata" / "stored" / "baseline-format-1.json"
CULPRIT = os.path.abspath(os.environ["CULPRIT"])


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([CULPRIT, *map(str, arguments)], text=True, check=False, **options)


def report(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def closed_schema(definition=None, file="report.schema.json"):
    def closed(node):
        if isinstance(node, dict):
            extra = {"additionalProperties": False} if node.get("type") == "object" else {}
            return {**{key: closed(value) for key, value in node.items()}, **extra}
        return node

    schema = closed(json.loads((ROOT / "docs" / file).read_text()))
    return {**schema["definitions"][definition], "definitions": schema["definitions"]} if definition else schema


def replace_in_logs(job, old, new):
    logs = [log for log in job.glob("*.log") if old in log.read_bytes()]
    assert logs, old
    for log in logs:
        log.write_bytes(log.read_bytes().replace(old, new))


class WithScratch(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def copy(self, job, name="job"):
        return Path(shutil.copytree(job, self.scratch / name))

    def crash_that_says(self, message, name="job"):
        job = self.copy(CRASH, name)
        replace_in_logs(job, b"Expecting ',' delimiter: line 1 column 13 (char 12)", message)
        return job
