"""culprit gate: exit codes, baselines, JUnit and GitHub Actions."""

import collections
import gzip
import json
import os
import pickle
import shutil
import unittest
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from support import (
    CASES,
    CRASH,
    HEALTHY,
    JOB,
    MISMATCH,
    SEGFAULT,
    STORED_BASELINE,
    WithScratch,
    replace_in_logs,
    report,
    run,
)


def gate(*arguments, cwd=None, **environment):
    """The tests may themselves run under GitHub Actions."""
    base = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    return run("gate", *arguments, cwd=cwd, env={**base, **environment})


def outcomes(done):
    words = [line.split(" ")[0] for line in done.stdout.splitlines()]
    return done.returncode, [word for word in words if word in ("pass", "known", "FAIL", "BROKEN")]


class ExitCodes(WithScratch):
    def test_0_for_a_healthy_job(self):
        done = gate(HEALTHY)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(done.stdout, f"pass    {HEALTHY}  No sign of failure in these files.\n1 job: 1 passed.\n")

    def test_1_if_any_job_failed(self):
        done = gate(JOB, HEALTHY)
        self.assertEqual(outcomes(done), (1, ["FAIL", "pass"]))
        first, _, summary = done.stdout.splitlines()
        self.assertEqual(first, f"FAIL    {JOB}  watchdog_timeout/host_stall: {report(JOB)['summary']}")
        self.assertEqual(summary, "2 jobs: 1 passed, 1 failed.")

    def test_an_archive_and_a_file_are_a_job_each(self):
        archive = shutil.make_archive(self.scratch / "run", "gztar", HEALTHY)
        self.assertEqual(outcomes(gate(archive, JOB / "gpu-node-02.out")), (1, ["pass", "FAIL"]))

    def test_2_for_wrong_usage(self):
        for arguments in [
            [],
            [HEALTHY, "--exit-code", "bad"],
            [HEALTHY, "--baseline", STORED_BASELINE, "--write-baseline", self.scratch / "new.json"],
        ]:
            done = gate(*arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""), arguments)

    def test_2_for_a_job_with_nothing_readable(self):
        (self.scratch / "empty").mkdir()
        (self.scratch / "empty.log").touch()
        (self.scratch / "other.log").write_text("All 12 tests passed.\n")
        for name in ["empty", "empty.log", "other.log", "nowhere"]:
            self.assertEqual(outcomes(gate(self.scratch / name)), (2, ["BROKEN"]), name)

    def test_2_for_no_failure_but_a_damaged_dump(self):
        job = self.copy(HEALTHY)
        dump = job / "nccl_trace_rank_1"
        for damaged in [dump.read_bytes()[:500], b"", bytes(range(256))]:
            dump.write_bytes(damaged)
            done = gate(job)
            self.assertEqual(outcomes(done), (2, ["BROKEN"]), len(damaged))
            self.assertIn(dump.name, done.stdout)

    def test_2_for_no_failure_but_a_damaged_log(self):
        job = self.copy(HEALTHY)
        packed = gzip.compress((job / "node0.log").read_bytes())
        (job / "node0.log").unlink()
        for data, expected in [(packed, (0, ["pass"])), (packed[:-30], (2, ["BROKEN"]))]:
            (job / "node0.log.gz").write_bytes(data)
            self.assertEqual(outcomes(gate(job)), expected)

    def test_2_for_no_failure_but_an_archive_that_is_cut_short(self):
        archive = Path(shutil.make_archive(self.scratch / "run", "gztar", HEALTHY))
        archive.write_bytes(archive.read_bytes()[:-300])
        self.assertEqual(outcomes(gate(archive)), (2, ["BROKEN"]))

    def test_2_wins_over_1(self):
        nowhere = self.scratch / "nowhere"
        self.assertEqual(outcomes(gate(JOB, nowhere)), (2, ["FAIL", "BROKEN"]))
        self.assertEqual(outcomes(gate(nowhere, JOB)), (2, ["BROKEN", "FAIL"]))

    def test_1_for_a_failure_that_shows_despite_damage(self):
        job = self.copy(JOB)
        (job / "nccl_trace_rank_1").write_bytes(b"")
        self.assertEqual(outcomes(gate(job)), (1, ["FAIL"]))

    def test_a_checkpoint_beside_a_healthy_job_is_no_damage(self):
        job = self.copy(HEALTHY)
        state = pickle.dumps(collections.OrderedDict(weight=[0.5] * 100), 2)
        with zipfile.ZipFile(job / "model.pt", "w") as checkpoint:
            checkpoint.writestr("model/data.pkl", state)
            checkpoint.writestr("model/data/0", bytes(range(256)))
        (job / "rng_state_0.pkl").write_bytes(state)
        (job / "model.safetensors").write_bytes(bytes(range(256)))
        self.assertEqual(outcomes(gate(job)), (0, ["pass"]))


class FailOn(unittest.TestCase):
    def test_a_failure_a_cause_or_an_action_narrows_the_gate(self):
        for words, expected in [
            ("rank_crash", (1, ["pass", "pass", "FAIL"])),
            ("host_stall", (1, ["FAIL", "pass", "pass"])),
            ("host_stall,rank_crash", (1, ["FAIL", "pass", "FAIL"])),
            ("hang,drain_host", (0, ["pass", "pass", "pass"])),
        ]:
            self.assertEqual(outcomes(gate("--fail-on", words, JOB, MISMATCH, CRASH)), expected, words)
        self.assertEqual(outcomes(gate(JOB, MISMATCH, "--fail-on", "fix_job")), (1, ["pass", "FAIL"]))

    def test_a_misspelt_word_is_refused_with_the_nearest(self):
        for typed, meant in [("hang,host_stal", "host_stall"), ("fix-job", "fix_job"), ("HANG", "hang")]:
            done = gate(JOB, "--fail-on", typed)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(f"did you mean {meant}?", done.stderr)

    def test_a_broken_job_does_not_pass_whatever_the_words(self):
        self.assertEqual(outcomes(gate(CASES / "nowhere", "--fail-on", "hang")), (2, ["BROKEN"]))


class TheJobsExitCode(unittest.TestCase):
    def test_a_bad_exit_with_no_failure_is_unknown(self):
        done = gate(HEALTHY, "--exit-code", 137)
        self.assertEqual(outcomes(done), (1, ["FAIL"]))
        self.assertRegex(done.stdout, "unknown/unknown: .* code 137")
        self.assertEqual(gate(HEALTHY, "--exit-code", 0).returncode, 0)

    def test_it_does_not_hide_a_failure_that_shows(self):
        for code in [0, 1]:
            self.assertEqual(gate(JOB, "--exit-code", code).stdout, gate(JOB).stdout)

    def test_fail_on_applies_to_it(self):
        self.assertEqual(gate(HEALTHY, "--exit-code", 1, "--fail-on", "hang").returncode, 0)
        self.assertEqual(gate(HEALTHY, "--exit-code", 1, "--fail-on", "unknown").returncode, 1)

    def test_a_variable_that_was_never_set_is_not_taken_for_0(self):
        self.assertEqual(gate(HEALTHY, "--exit-code", "").returncode, 2)


class Baselines(WithScratch):
    def record(self, *arguments):
        baseline = self.scratch / "known.json"
        self.assertEqual(gate(*arguments, "--write-baseline", baseline).returncode, 0)
        return baseline

    def test_only_a_new_failure_fails(self):
        baseline = self.record(JOB, HEALTHY)
        self.assertEqual(outcomes(gate(JOB, HEALTHY, "--baseline", baseline)), (0, ["known", "pass"]))
        self.assertEqual(outcomes(gate(JOB, MISMATCH, "--baseline", baseline)), (1, ["known", "FAIL"]))

    def test_the_same_failure_on_another_rank_in_another_run_is_known(self):
        first, second = (CASES / f"nccl-series-slow-host-run{number}" / "job" for number in (1, 2))
        self.assertNotEqual(report(first)["culprits"], report(second)["culprits"])
        self.assertEqual(outcomes(gate(second, "--baseline", self.record(first))), (0, ["known"]))

    def test_a_vague_fingerprint_excuses_no_other_job(self):
        first, second = CASES / "gloo-init-timeout" / "job", CASES / "nccl-2.10-init-timeout" / "job"
        self.assertEqual(
            {report(job)["fingerprint"] for job in (first, second)}, {"failure=init_timeout cause=host_stall"}
        )
        self.assertEqual(outcomes(gate(first, second, "--baseline", self.record(first))), (1, ["known", "FAIL"]))

    def test_a_vague_fingerprint_follows_its_job_and_not_its_path(self):
        job = self.copy(SEGFAULT)
        baseline = self.record(f"{job}/")
        moved = self.copy(SEGFAULT, "archive/job")
        self.assertEqual(outcomes(gate(job, moved, "--baseline", baseline)), (0, ["known", "known"]))
        replace_in_logs(job, b"1225 ", b"1224 ")
        self.assertEqual(report(job)["fingerprint"], report(moved)["fingerprint"])
        self.assertEqual(outcomes(gate(job, "--baseline", baseline)), (1, ["FAIL"]))

    def test_a_no_break_space_in_a_jobs_name_is_no_other_job(self):
        job = self.copy(SEGFAULT, "run\N{NO-BREAK SPACE}1")
        self.assertEqual(gate(job, "--baseline", self.record(job)).returncode, 0)

    def test_one_unexplained_exit_does_not_excuse_the_next_run_in_that_folder(self):
        job = self.copy(HEALTHY)
        baseline = self.record(job, "--exit-code", 1)
        self.assertEqual(outcomes(gate(job, "--exit-code", 1, "--baseline", baseline)), (0, ["known"]))
        replace_in_logs(job, b"1225 ", b"1224 ")
        self.assertEqual(outcomes(gate(job, "--exit-code", 139, "--baseline", baseline)), (1, ["FAIL"]))

    def test_entries_that_are_no_longer_seen_are_listed(self):
        done = gate(JOB, "--baseline", self.record(JOB, MISMATCH))
        self.assertEqual(done.returncode, 0)
        self.assertEqual(
            [line for line in done.stdout.splitlines() if "no longer" in line],
            [f"In the baseline, and no longer seen: {report(MISMATCH)['fingerprint']}"],
        )

    def test_the_file_is_sorted_with_each_failure_once_on_a_line_of_its_own(self):
        jobs = [JOB, CRASH, MISMATCH, self.copy(JOB), SEGFAULT]
        text = self.record(*jobs).read_text()
        self.assertEqual(self.record(*reversed(jobs)).read_text(), text)
        entries = [json.loads(line.rstrip(",")) for line in text.splitlines() if "fingerprint" in line]
        self.assertEqual(json.loads(text), {"culprit_baseline": 1, "failures": entries})
        expected = sorted({report(job)["fingerprint"] for job in jobs})
        self.assertEqual([entry["fingerprint"] for entry in entries], expected)

    def test_a_baseline_of_healthy_jobs_excuses_nothing(self):
        self.assertEqual(outcomes(gate(JOB, "--baseline", self.record(HEALTHY))), (1, ["FAIL"]))

    def test_a_broken_job_leaves_the_old_baseline(self):
        baseline = self.record(JOB)
        before = baseline.read_text()
        self.assertEqual(gate(MISMATCH, self.scratch / "nowhere", "--write-baseline", baseline).returncode, 2)
        self.assertEqual(baseline.read_text(), before)

    def test_a_missing_damaged_or_newer_file_is_refused(self):
        baseline = self.scratch / "known.json"
        for text, message in [
            (None, "known.json"),
            ("", "damaged"),
            (STORED_BASELINE.read_text()[:-20], "damaged"),
            ("[" * 10000, "damaged"),
            ('{"culprit_baseline": 1, "failures": [{"fingerprint": 3}]}', "damaged"),
            ('{"culprit_baseline": 2, "failures": []}', "a newer culprit"),
        ]:
            if text is not None:
                baseline.write_text(text)
            done = gate(HEALTHY, "--baseline", baseline)
            self.assertEqual((done.returncode, done.stdout), (2, ""), message)
            self.assertIn(message, done.stderr)

    def test_the_stored_baseline_still_excuses_its_jobs(self):
        jobs = [JOB, MISMATCH, CRASH, SEGFAULT, CASES / "gloo-init-timeout" / "job"]
        done = gate(*(job.relative_to(CASES) for job in jobs), "--baseline", STORED_BASELINE, cwd=CASES)
        self.assertEqual(outcomes(done), (0, ["known"] * 5))
        self.assertNotIn("no longer seen", done.stdout)


class JUnit(WithScratch):
    def suite(self, *arguments):
        gate(*arguments, "--junit", self.scratch / "culprit.xml")
        return ElementTree.parse(self.scratch / "culprit.xml").find("testsuite")

    def test_a_testcase_for_each_job(self):
        jobs = [HEALTHY, JOB, CASES / "nccl-2.10-early-exit" / "job", self.scratch / "nowhere"]
        suite = self.suite(*jobs, "--baseline", STORED_BASELINE)
        self.assertEqual([suite.get(name) for name in ("tests", "skipped", "failures", "errors")], ["4", "1", "1", "1"])
        self.assertEqual([case.get("name") for case in suite], list(map(str, jobs)))
        self.assertEqual([[child.tag for child in case] for case in suite], [[], ["skipped"], ["failure"], ["error"]])

    def test_the_failure_holds_the_verdict(self):
        failure = self.suite(JOB).find("testcase/failure")
        self.assertEqual(failure.attrib, {"type": "watchdog_timeout/host_stall", "message": report(JOB)["summary"]})
        self.assertEqual(failure.text, run(JOB).stdout)

    def test_markup_and_what_xml_forbids_leave_it_well_formed(self):
        job = self.crash_that_says(b'"]]></failure>&x; \x01\x08\xff\xef\xbf\xbf end', name="a\"<&>'b")
        (case,) = self.suite(job)
        self.assertEqual(case.get("name"), str(job))
        self.assertIn('"]]></failure>&x;', case.find("failure").get("message"))

    def test_a_file_that_cannot_be_written_is_2(self):
        done = gate(HEALTHY, "--junit", self.scratch / "nowhere" / "culprit.xml")
        self.assertEqual(done.returncode, 2)
        self.assertIn("could not be written", done.stderr)


class GitHubActions(WithScratch):
    def in_actions(self, *arguments):
        """The lines that the runner would obey, and the step summary."""
        summary = self.scratch / "summary.md"
        done = gate(*arguments, cwd=self.scratch, GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(summary))
        lines = (done.stdout + done.stderr).splitlines()
        return [line for line in lines if line.lstrip().startswith("::") or "##[" in line], summary.read_text()

    def test_failed_and_broken_jobs_are_annotated(self):
        (failed, broken), _ = self.in_actions(HEALTHY, self.copy(JOB).name, "nowhere")
        self.assertEqual(failed, f"::error title=culprit%3A job::watchdog_timeout/host_stall: {report(JOB)['summary']}")
        self.assertRegex(broken, "^::error title=culprit%3A nowhere::.*No such file")

    def test_nothing_of_it_happens_elsewhere(self):
        self.assertNotIn("::error", gate(JOB, GITHUB_STEP_SUMMARY=str(self.scratch / "summary.md")).stdout)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_the_summary_is_appended_with_the_worst_job_first(self):
        (self.scratch / "summary.md").write_text("Earlier text\n")
        _, summary = self.in_actions(HEALTHY, JOB, "nowhere")
        self.assertTrue(summary.startswith("Earlier text\n"))
        rows = [line.split()[1] for line in summary.splitlines() if line.startswith("| ")]
        self.assertEqual(rows, ["Result", "BROKEN", "FAIL", "pass"])
        self.assertIn(run(JOB).stdout, summary)

    def test_a_summary_that_cannot_be_written_does_not_change_the_result(self):
        done = gate(HEALTHY, GITHUB_ACTIONS="true", GITHUB_STEP_SUMMARY=str(self.scratch))
        self.assertEqual(done.returncode, 0)
        self.assertIn("step summary", done.stderr)

    def test_a_log_or_a_name_gives_the_runner_no_command(self):
        job = self.crash_that_says(b"x%0A::notice::a ##[warning]b \r::notice::c", name="a,b::c\n::notice::d")
        (command,), _ = self.in_actions(job.name)
        self.assertRegex(command, "^::error title=[^:,]*::rank_crash/exception")
        self.assertIn("x%250A::notice::a", command)
        self.assertNotIn("##[", command)

    def test_a_log_stays_text_in_the_summary(self):
        _, summary = self.in_actions(self.crash_that_says(b"a | <b> [c](d) @team ```").name)
        table, _, block = summary.partition("\n````text\n")
        self.assertIn(r"a \| \<b\> \[c\](d) @&#8203;team \`\`\`", table)
        self.assertNotIn("<b>", table)
        self.assertIn("a | <b> [c](d) @team ```", block)
        self.assertTrue(block.endswith("\n````\n"))
