"""The Python package over the real binary, and the wheel that holds them. tests/install/run installs that with pip."""

import contextlib
import copy
import datetime
import html
import os
import shutil
import subprocess
import sys
import zipfile
from unittest import mock

from support import CASES, CULPRIT, JOB, ROOT, WithScratch, report, run

PACKAGE = ROOT / "tools" / "python"
sys.path.insert(0, str(PACKAGE))
import culprit  # noqa: E402


class WithBinary(WithScratch):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, CULPRIT_BINARY=CULPRIT))

    def stand_in(self, text):
        binary = self.scratch / "stand-in"
        binary.write_text(f"#!/bin/sh\n{text}\n")
        binary.chmod(0o755)
        os.environ["CULPRIT_BINARY"] = str(binary)


class Analyze(WithBinary):
    def test_the_verdict_as_attributes_and_as_the_json(self):
        found = culprit.analyze(JOB)
        self.assertEqual((found.failure, found.cause, found.action), ("watchdog_timeout", "host_stall", "restart"))
        self.assertEqual([(party.rank, party.host) for party in found.culprits], [(6, "gpu-node-02")])
        self.assertEqual(found.coverage.dumps, 8)
        found.to_dict()["culprits"].clear()
        self.assertEqual(found.to_dict(), report(JOB))
        self.assertEqual(copy.deepcopy(found), found)

    def test_every_annotated_field_is_one_that_the_command_gives(self):
        found = culprit.analyze(JOB)
        for record in (found, found.culprits[0], culprit.history(JOB)):
            names = {name for kind in type(record).__mro__ for name in vars(kind).get("__annotations__", ())}
            self.assertLessEqual(names, record.to_dict().keys())

    def test_paths_in_a_list_or_with_a_dash_and_options(self):
        self.copy(JOB, "-job")
        with contextlib.chdir(self.scratch):
            self.assertEqual(culprit.analyze("-job", exclude=["*_0", "*_1"], threads=1).coverage.dumps, 6)
        self.assertEqual(culprit.analyze(JOB.glob("*.out"), JOB / "nccl_trace_rank_6").coverage.logs, 2)

    def test_any_keyword_becomes_an_option(self):
        self.stand_in("""printf '{"words": "%s"}' "$*" """)
        since = datetime.datetime(2026, 1, 5, 3)
        found = culprit.analyze("a", new_flag=True, off=False, job=None, attempt=0, since=since, limit={"dump_mib": 9})
        expected = "analyze --format json --new-flag --attempt 0 --since 2026-01-05T03:00:00 --limit dump-mib=9 -- a"
        self.assertEqual(found.words, expected)
        with self.assertRaises(TypeError):
            culprit.analyze("a", format="html")

    def test_fields_of_a_later_release(self):
        self.stand_in("""echo '{"culprits": [{"rank": 1, "rack": "r7"}], "novel": {"depth": [{"n": 2}]}}'""")
        found = culprit.analyze("a")
        self.assertEqual((found.culprits[0].rack, found.novel.depth[0].n), ("r7", 2))
        self.assertFalse(hasattr(found, "missing"))

    def test_a_refusal_has_the_commands_message(self):
        with self.assertRaises(culprit.Error) as raised:
            culprit.analyze(self.scratch / "none")
        self.assertEqual(f"culprit: {raised.exception}\n", run(self.scratch / "none").stderr)
        with self.assertRaisesRegex(culprit.Error, "--no-such"):
            culprit.analyze(JOB, no_such=True)

    def test_a_missing_binary(self):
        for setting, message in [(str(self.scratch / "none"), "none: No such file"), ("", "install the wheel")]:
            os.environ["CULPRIT_BINARY"] = setting
            with self.assertRaisesRegex(culprit.Error, message):
                culprit.analyze(JOB)

    def test_history(self):
        jobs = sorted(CASES.glob("nccl-series-*/job"))
        found = culprit.history(jobs)
        self.assertEqual((found.offenders[0].host, found.to_dict()), ("gpu-node-03", report("history", *jobs)))
        self.assertIn("Host gpu-node-03", found._repr_html_())

    def test_the_module_is_the_command(self):
        for arguments in ([JOB], ["no/such"]):
            command = [sys.executable, "-B", "-m", "culprit", *arguments]
            done = subprocess.run(command, cwd=PACKAGE, capture_output=True, text=True, check=False)
            direct = run(*arguments)
            self.assertEqual(
                (done.returncode, done.stdout, done.stderr), (direct.returncode, direct.stdout, direct.stderr)
            )


class Notebook(WithBinary):
    def test_a_report_shows_as_its_page_even_from_another_folder(self):
        with contextlib.chdir(JOB.parent):
            found = culprit.analyze("job")
        frame, _, page = found._repr_html_().partition('srcdoc="')
        self.assertIn("<iframe sandbox", frame)
        self.assertEqual(html.unescape(page.split('"')[0]), run("job", "--format", "html", cwd=JOB.parent).stdout)

    def test_without_its_files_it_shows_the_summary(self):
        found = culprit.analyze(self.copy(JOB, "<b>"))
        shutil.rmtree(self.scratch / "<b>")
        self.assertIn("Rank 6 on gpu-node-02", found._repr_html_())
        self.assertIn("&lt;b&gt;: No such file", found._repr_html_())


class Wheel(WithBinary):
    def build(self):
        command = [ROOT / "tools" / "build-wheel", "--out", self.scratch]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def test_a_binary_that_is_not_static_is_not_tagged_for_any_linux(self):
        self.stand_in("echo culprit 1.2.3")
        wheel = self.build().stdout.strip()
        self.assertRegex(wheel, r"/culprit-1\.2\.3-py3-none-linux_\w+\.whl$")
        with zipfile.ZipFile(wheel) as archive:
            recorded = [line.split(",")[0] for line in archive.read("culprit-1.2.3.dist-info/RECORD").decode().split()]
            self.assertEqual(recorded, archive.namelist())
            self.assertLessEqual({"culprit/py.typed", "culprit-1.2.3.data/scripts/culprit"}, set(recorded))
            self.assertNotIn(b"Requires-Dist", archive.read("culprit-1.2.3.dist-info/METADATA"))

    def test_another_program_is_refused(self):
        self.stand_in("echo other 1.0")
        done = self.build()
        self.assertEqual((done.returncode, "stand-in is not culprit" in done.stderr), (1, True))
