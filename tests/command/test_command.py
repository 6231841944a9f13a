"""The real binary, run as a user would."""

import contextlib
import os
import pickle
import pty
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jsonschema
from support import CASES, JOB, LOG, ROOT, closed_schema, report, run


def on_terminal(**environment):
    reader, terminal = pty.openpty()
    base = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    run(LOG, stdout=terminal, env={**base, "TERM": "xterm", **environment})
    os.close(terminal)
    with open(reader, "rb", buffering=0) as screen:
        return screen.read(4096)


@contextlib.contextmanager
def copy_of_job():
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(shutil.copytree(JOB, Path(scratch) / "job"))


class Contract(unittest.TestCase):
    def test_version(self):
        self.assertRegex(run("--version").stdout, r"^culprit \d+\.\d+\.\d+\npickle decoders: native, python 3\.\d+\n$")

    def test_the_report_goes_to_standard_output_and_nothing_else_does(self):
        done = run(JOB)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertTrue(done.stdout.startswith("Rank 6 on gpu-node-02"))
        verbose = run("analyze", JOB, "--verbose")
        self.assertEqual(verbose.stdout, done.stdout)
        self.assertIn("nccl_trace_rank_6: dump", verbose.stderr)

    def test_wrong_usage_and_nothing_readable_exit_with_2(self):
        with tempfile.TemporaryDirectory() as empty:
            for arguments, message in [
                ([], "PATH"),
                ([JOB, "--format", "xml"], "xml"),
                ([JOB, "--limit", "speed=3"], "dump-mib"),
                ([JOB, "--since", "yesterday"], "--since yesterday"),
                ([JOB, "--tz", "Mars/Olympus"], "no such zone"),
                ([JOB, "--patterns", Path(empty) / "site.json"], "site.json"),
                ([Path(empty) / "nowhere"], "nowhere"),
                (["histroy", JOB], "culprit --help lists them"),
                ([empty], "Looked for"),
            ]:
                done = run(*arguments)
                self.assertEqual((done.returncode, done.stdout), (2, ""), arguments)
                self.assertIn(message, done.stderr)

    def test_every_report_fits_the_schema_and_has_no_field_that_it_lacks(self):
        validator = jsonschema.Draft7Validator(closed_schema())
        for case in sorted(CASES.iterdir()):
            validator.validate(report(case / "job"))
        self.assertFalse(validator.is_valid({**report(JOB), "cause": "gremlins"}))

    def test_a_file_given_directly_keeps_its_path(self):
        self.assertEqual(report(LOG)["evidence"][0]["file"], str(LOG))

    def test_a_dash_is_standard_input(self):
        self.assertEqual(report("-", input=LOG.read_text())["culprits"][0]["rank"], 1)

    def test_flags_reach_the_analysis(self):
        self.assertEqual(report(JOB, "--include", "*.out")["coverage"]["dumps"], 0)
        self.assertEqual(report(JOB, "--exclude", "*_3", "--exclude", "*_4")["coverage"]["dumps"], 6)
        self.assertIn("more than 4 ranks", report(JOB, "--limit", "world-size=4")["skipped"][0]["reason"])
        self.assertEqual(run(LOG, "--until", "2026-12-24", "--tz", "UTC").returncode, 2)
        self.assertEqual(run(LOG, "--until", "2026-12-26", "--tz", "UTC").returncode, 0)

    def test_since_is_read_in_the_zone_of_the_logs(self):
        self.assertEqual(run(LOG, "--since", "2026-12-25 05:00", "--tz", "+09:00").returncode, 0)
        self.assertEqual(run(LOG, "--since", "2026-12-25T05:00Z", "--tz", "+09:00").returncode, 2)


class Output(unittest.TestCase):
    def test_colour_only_on_a_terminal_and_not_under_no_color(self):
        self.assertIn(b"\x1b[", on_terminal())
        self.assertNotIn(b"\x1b[", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b[", run(LOG).stdout)

    def test_a_full_disk_and_a_closed_pipe_are_reported(self):
        reader, closed_pipe = os.pipe()
        os.close(reader)
        for target, message in [(os.open("/dev/full", os.O_WRONLY), "No space"), (closed_pipe, "Broken pipe")]:
            done = run(JOB, stdout=target)
            os.close(target)
            self.assertEqual(done.returncode, 2)
            self.assertIn(message, done.stderr)


class Pickles(unittest.TestCase):
    def test_dumps_that_python_saved_again_give_the_same_report(self):
        expected = report(JOB)
        savers = [lambda data, p=protocol: pickle.dumps(pickle.loads(data), p) for protocol in range(6)]
        for index, save in enumerate([*savers, lambda data: pickle.dumps(data, 4)]):
            with self.subTest(index), copy_of_job() as job:
                for dump in job.glob("nccl_trace_rank_*"):
                    dump.write_bytes(save(dump.read_bytes()))
                self.assertEqual(report(job), expected)
                self.assertIn(
                    "only the Python decoder", report(job, "--pickle-decoder", "native")["skipped"][0]["reason"]
                )

    def test_code_in_a_pickle_or_beside_it_does_not_run(self):
        with copy_of_job() as job:
            marker = job / "was-run"

            class Payload:
                def __reduce__(self):
                    return os.mkdir, (str(marker),)

            (job / "nccl_trace_rank_0").write_bytes(pickle.dumps({"entries": [Payload()]}))
            for module in ("copyreg", "functools", "sitecustomize"):
                (job / f"{module}.py").write_text(f"import os; os.mkdir({str(marker)!r})")
            environment = {**os.environ, "PYTHONPATH": str(job), "PYTHONHOME": str(job)}
            for decoder in ("auto", "native", "python"):
                found = report(".", "--pickle-decoder", decoder, cwd=job, env=environment)
                self.assertEqual([culprit["rank"] for culprit in found["culprits"]], [6])
                self.assertEqual([skipped["file"] for skipped in found["skipped"]], ["nccl_trace_rank_0"])
            self.assertFalse(marker.exists())


class Includes(unittest.TestCase):
    def test_the_check_finds_an_include_that_runs_the_wrong_way(self):
        with tempfile.TemporaryDirectory() as root:
            (Path(root) / "src" / "logs").mkdir(parents=True)
            (Path(root) / "src" / "logs" / "a.cpp").write_text('#include "rules/rules.hpp"\n#include <fmt/core.h>\n')
            done = subprocess.run(
                [sys.executable, ROOT / ".ci" / "check_includes.py", root], capture_output=True, check=False
            )
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, b"^src/logs/a.cpp:1: src/logs must not include rules/.*\n.*:2: .* fmt/core.h\n$")
