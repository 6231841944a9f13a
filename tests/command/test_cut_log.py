"""A log that was cut before its failure must not pass for a healthy job's."""

import gzip

from support import JOB, WithScratch, report, run


class CutBeforeTheFailure(WithScratch):
    def setUp(self):
        super().setUp()
        steps = "".join(f"step {step}/9000 loss {step * 7919 % 1000}\n" for step in range(9000))
        packed = gzip.compress((steps + (JOB / "gpu-node-01.out").read_text()).encode())
        (self.scratch / "slurm-1001.out.gz").write_bytes(packed[: len(packed) // 2])
        (self.scratch / "slurm-1002.out").write_text(steps)

    def test_its_report_leads_with_the_damage(self):
        found = report(self.scratch / "slurm-1001.out.gz")
        self.assertRegex(found["summary"], r"in what could be read, but .* is cut short")
        self.assertEqual((found["failure"], found["action"]), ("none", "collect_more"))

    def test_history_lists_it_and_counts_only_the_other(self):
        found = report("history", self.scratch)
        self.assertEqual(found["jobs"], 1)
        self.assertEqual([(one["file"][-11:], one["damaged"]) for one in found["skipped"]], [("1001.out.gz", True)])

    def test_the_list_of_jobs_marks_it(self):
        self.assertRegex(run(self.scratch).stderr, r"1001 .* a file is damaged")
