"""A flood of history costs no memory and hides nothing, and a limit on memory is no crash."""

import os
import resource
import subprocess

from support import CULPRIT, JOB, LOG, WithScratch, report, run

MOST_MIB = 96
TRACEBACKS = 100_000


class CaughtTracebacks(WithScratch):
    def peak_mib(self, *arguments):
        process = subprocess.Popen([CULPRIT, *map(str, arguments)], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(process.returncode, 0)
        return usage.ru_maxrss / 1024

    def test_they_are_counted_and_not_stored(self):
        log, digest = self.scratch / "train.log", self.scratch / "job.digest"
        with log.open("w") as file:
            for step in range(TRACEBACKS):
                label = f"[default{step % 4}]:"
                file.write(
                    f"{label}Traceback (most recent call last):\n"
                    f'{label}  File "train.py", line 9, in <module>\n'
                    f"{label}OSError: cannot read sample {step}\n"
                    f"[default0]:step {step} loss 2.5\n"
                )
            file.write(LOG.read_text())
        self.assertLess(self.peak_mib(log), MOST_MIB)
        self.assertLess(self.peak_mib("digest", log, "-o", digest), MOST_MIB)
        for source in (log, digest):
            verdict = report(source)
            self.assertEqual(verdict["culprits"], report(LOG)["culprits"])
            self.assertIn(f"went on after {TRACEBACKS} earlier errors", " ".join(verdict["notes"]))


class LimitedAddressSpace(WithScratch):
    def run_within(self, mib, *arguments):
        return run(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (mib << 20, mib << 20)))

    def test_fewer_threads_are_started(self):
        for copy in range(100):
            (self.scratch / f"notes-{copy}.log").write_text("loading\n" * 10_000)
        limited = self.run_within(600, JOB, self.scratch, "--threads", "64")
        self.assertEqual((limited.stdout, limited.stderr), (run(JOB, self.scratch).stdout, ""))

    def test_running_out_of_memory_is_reported(self):
        result = self.run_within(400, LOG, "--limit", "world-size=16000000", "--world-size", "16000000")
        self.assertEqual(result.returncode, 2)
        self.assertIn("out of memory", result.stderr)
