"""Many jobs in one folder: how they are told apart, and what their failures cost."""

import csv
import io
import json
import os
import re
import time
import unittest
from pathlib import Path

import jsonschema
from support import CASES, HEALTHY, JOB, LOG, MISMATCH, SEGFAULT, WithScratch, closed_schema, report, run

# The name of a job's log, and of a rank's dump. A scheme without {part} joins the job's logs into one file.
SCHEMES = {
    "slurm-%j.out": ("slurm-{id}.out", "nccl_trace_{id}_rank_{rank}"),
    "%x-%j.out": ("{name}-{id}.out", "{id}/rank_{rank}"),
    "%x_%j.err": ("{name}_{id}.err", "dumps/{id}/rank_{rank}"),
    "arrays": ("slurm-{id}.out", "trace_{id}_rank_{rank}"),
    "%j-%N": ("{id}-{node}.log", "{id}-rank_{rank}"),
    "submitit": ("{id}_{part}_log.err", "{id}_dump_{rank}"),
    "folders": ("{name}-{letters}/{original}", "{name}-{letters}/{original}"),
}
# The lines in which Slurm states a job's id.
STATED_ID = re.compile(rb"(JOB |STEP |StepId=|SLURM_JOB_ID[=: ]+|[Jj]ob )\d{3,}")


def jobs_in(folder, pattern):
    """Those that are only logs and dumps: a host's files do not say which job they are of."""
    jobs = sorted(Path(folder).glob(pattern))
    return [job for job in jobs if not (job / "hosts").exists() and not list(job.rglob("*dmesg*"))]


def lay_out(job, number, scheme, folders):
    """Writes the job's files into each of the folders, and returns the name by which the job should be known."""
    log_name, dump_name = SCHEMES[scheme]
    job_id = f"{7000 + number // 10}_{number % 10}" if scheme == "arrays" else str(7000 + number)
    letters = "".join(chr(ord("a") + int(digit)) for digit in f"{number:03}")
    fields = {"id": job_id, "name": ["train", "llama-7b", "eval_v2"][number % 3], "letters": letters}
    files = {}
    for part, file in enumerate(sorted(path for path in job.rglob("*") if path.is_file())):
        content = file.read_bytes()
        rank = re.search(r"(\d+)(?:\.json)?$", file.name)
        fields |= {"part": part, "node": f"node{part:02}", "original": file.relative_to(job)}
        if rank and content[:1] in (b"\x80", b"{"):
            files[dump_name.format(rank=rank[1], **fields)] = content
        else:
            name = log_name.format(**fields)
            renumbered = content if scheme == "folders" else STATED_ID.sub(rb"\g<1>%d" % (7000 + number), content)
            files[name] = files.get(name, b"") + renumbered
    for folder in folders:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    return f"{fields['name']}-{letters}" if scheme == "folders" else job_id


def verdict_of(job):
    failures = [(one["failure"], one["cause"], one["culprits"]) for one in job["failures"]]
    return job["outcome"], failures


class Flattened(WithScratch):
    def test_every_job_gets_the_verdict_that_it_gets_alone(self):
        self.check_each_scheme(jobs_in(CASES, "*/job"))

    @unittest.skipUnless(os.environ.get("CULPRIT_CORPUS"), "needs the corpus")
    def test_so_does_every_job_of_the_corpus(self):
        self.check_each_scheme(jobs_in(os.environ["CULPRIT_CORPUS"], "*/*/job"))

    def test_two_folders_may_hold_jobs_of_the_same_number(self):
        for folder, job, number in [("east", JOB, 1), ("west", SEGFAULT, 1), ("north", MISMATCH, 2)]:
            lay_out(job, number, "slurm-%j.out", [self.scratch / folder])
        causes = [incident["cause"] for incident in report("history", self.scratch)["incidents"]]
        self.assertEqual(sorted(causes), ["collective_mismatch", "host_stall", "killed"])

    def check_each_scheme(self, jobs):
        self.assertGreater(len(jobs), 80)
        for index, scheme in enumerate(SCHEMES):
            flat = self.scratch / f"flat{index}"
            alone = [self.scratch / f"alone{index}" / f"x{number}" / "job" for number in range(len(jobs))]
            names = [lay_out(job, number, scheme, [flat, alone[number]]) for number, job in enumerate(jobs)]
            found = report("gate", flat)["jobs"]
            by_folder = {Path(job["job"]).relative_to(flat).parts[0]: job for job in found}
            together = by_folder if scheme == "folders" else {job["job_id"]: job for job in found}
            with self.subTest(scheme):
                self.assertEqual((len(found), sorted(together, key=str)), (len(jobs), sorted(names)))
            for job, name, expected in zip(jobs, names, report("gate", *alone)["jobs"], strict=True):
                with self.subTest(scheme, job=job.parent.name):
                    self.assertEqual(verdict_of(together[name]), verdict_of(expected))

    def test_files_that_are_numbered_by_rank_pid_or_node_stay_one_job(self):
        expected = report(JOB)["summary"]
        for index, names in enumerate([("train-0.out", "train-1.out"), ("node-1041.out", "node-1042.out")]):
            job = self.copy(JOB, f"job{index}")
            for log, name in zip(sorted(job.glob("*.out")), names, strict=True):
                log.rename(job / name)
            self.assertEqual(report(job)["summary"], expected, names)


class Week(WithScratch):
    def setUp(self):
        super().setUp()
        self.folder = self.scratch / "logs"
        self.sources = [JOB, MISMATCH, SEGFAULT, LOG.parent, HEALTHY]
        self.ids = [lay_out(job, number, "%x-%j.out", [self.folder]) for number, job in enumerate(self.sources)]

    def test_several_jobs_are_listed_and_one_can_be_picked(self):
        done = run(self.folder)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertEqual(sorted(re.findall(r"^  (\d+) ", done.stderr, re.MULTILINE)), self.ids)
        picked = report(self.folder, "--job", "7000")
        self.assertEqual((picked["job_id"], picked["summary"]), ("7000", report(JOB)["summary"]))
        self.assertIn("there is no job 9", run(self.folder, "--job", "9").stderr)

    def test_last_is_the_newest_that_failed(self):
        ended = {job: report(self.folder, "--job", job)["times"]["ended"] for job in self.ids[:4]}
        self.assertEqual(report(self.folder, "--last")["job_id"], max(ended, key=ended.get))

    def test_a_dump_prefix_is_a_path(self):
        self.assertEqual(report(JOB / "nccl_trace_rank_")["coverage"]["dumps"], 8)

    def test_the_totals_are_the_sum_of_the_jobs_own_reports(self):
        history = report("history", self.folder)
        jsonschema.validate(history, closed_schema("history"))
        costs = [report(self.folder, "--job", job)["cost"] for job in self.ids[:4]]
        self.assertEqual((history["jobs"], history["total"]["incidents"]), (5, 4))
        for figure in ("lost_gpu_seconds", "idle_gpu_seconds"):
            total = sum(cost[figure] or 0 for cost in costs)
            self.assertGreater(total, 0)
            self.assertEqual(history["total"][figure], total)
            for table in ("by_cause", "by_fingerprint", "by_node"):
                self.assertEqual(sum(row[figure] or 0 for row in history[table]), total, table)
        self.assertEqual(history["total"]["without_lost"], sum(cost["lost_gpu_seconds"] is None for cost in costs))

    def test_a_cost_is_the_ranks_times_how_long_they_stood(self):
        found = report(JOB)
        times = {name: value[5:] for name, value in found["times"].items()}
        self.assertEqual((times["stuck"], times["noticed"]), ("12-25T05:52:27", "12-25T05:52:37"))
        self.assertEqual(times["ended"], "12-25T05:52:58")
        self.assertEqual((found["cost"]["idle_gpu_seconds"], found["cost"]["lost_gpu_seconds"]), (8 * 10, 8 * 31))
        self.assertIsNone(found["cost"]["unsaved_gpu_seconds"])

    def test_the_work_since_the_last_checkpoint_is_counted_apart(self):
        job = self.copy(JOB)
        log = job / "gpu-node-01.out"
        lines = log.read_text().splitlines(keepends=True)
        at = next(index for index, line in enumerate(lines) if "step 1/40" in line)
        lines.insert(at, lines[at][:10] + " 05:52:17 INFO Checkpoint saved to /ckpt/step-0\n")
        log.write_text("".join(lines))
        self.assertEqual(report(job)["cost"]["unsaved_gpu_seconds"], 8 * 10)

    def test_two_jobs_that_failed_alike_are_two_incidents(self):
        lay_out(JOB, 9, "%x-%j.out", [self.folder])
        self.assertEqual(report("history", self.folder)["total"]["incidents"], 5)

    def test_a_job_that_cannot_be_read_is_listed_and_the_rest_are_counted(self):
        (self.folder / "train-7100.out.gz").write_bytes(b"\x1f\x8b\x08\x00 not gzip")
        history = report("history", self.folder)
        self.assertEqual([Path(one["file"]).name for one in history["skipped"]], ["train-7100.out.gz"])
        self.assertEqual(history["jobs"], 5)

    def test_since_takes_an_age(self):
        now = time.strftime("%Y-%m-%d %H:%M:%S")
        crash = "[rank1]: Traceback (most recent call last):\n[rank1]: ValueError: bad\n"
        (self.folder / "train-7200.out").write_text(f"{now} step 1/9 loss 2.5\n{crash}")
        history = report("history", self.folder, "--since", "1h")
        self.assertEqual([incident["job_id"] for incident in history["incidents"]], ["7200"])
        self.assertEqual(history["jobs_outside_period"], 5)

    def test_no_cell_of_the_csv_can_be_a_formula(self):
        job = self.crash_that_says(b"x;=cmd|' /C calc'!A0", "=SUM(A1)")
        text = run("history", job.name, "--format", "csv", cwd=self.scratch).stdout
        (row,) = csv.DictReader(io.StringIO(text))
        self.assertEqual((row["job"], row["cause"]), ("'=SUM(A1)", "exception"))
        self.assertIn(";'=cmd", row["summary"])

    def test_the_page_has_plots_and_fetches_nothing(self):
        job = self.crash_that_says(b"<script>alert(1)</script>", "<b>")
        page = run("history", self.folder, job, "--format", "html").stdout
        self.assertEqual(page.count("<svg"), 2)
        self.assertNotRegex(page, r"<script|<b>[<\s/]|src=|href=\"http")


class Gate(WithScratch):
    def test_its_json_fits_the_schema(self):
        done = run("gate", JOB, HEALTHY, self.scratch / "none", "--format", "json")
        result = json.loads(done.stdout)
        jsonschema.validate(result, closed_schema("gate"))
        self.assertEqual([job["outcome"] for job in result["jobs"]], ["fail", "pass", "broken"])
        self.assertEqual((done.returncode, result["exit_status"]), (2, 2))

    def test_a_straggler_fails_only_on_request(self):
        slow = CASES / "nccl-2.10-late-host-ddp" / "job"
        self.assertEqual(report(slow)["failure"], "none")
        self.assertEqual(run("gate", slow).returncode, 0)
        self.assertEqual(run("gate", slow, "--fail-on", "straggler").returncode, 1)

    def test_a_plain_log_passes_once_its_exit_code_is_known_to_be_0(self):
        log = self.scratch / "train.log"
        log.write_text("loading data\ndone\n")
        codes = [run("gate", log, *flags).returncode for flags in ([], ["--exit-code", 0], ["--exit-code", 3])]
        self.assertEqual(codes, [2, 0, 2])

    def test_nodes_that_did_not_answer_are_in_the_report(self):
        (self.scratch / "missing").write_text("gpu-node-07\r\ngpu-node-09\r\n")
        coverage = report(JOB, "--missing-nodes", self.scratch / "missing")["coverage"]
        self.assertEqual(coverage["missing_nodes"], ["gpu-node-07", "gpu-node-09"])
