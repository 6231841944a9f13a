"""Runs every example of the README and the manual. docs/contributing.md says how each kind of block is run."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
import unittest

from support import CASES, CULPRIT, HEALTHY, JOB, LOG, ROOT, SEGFAULT, WithScratch, report, run
from test_snapshot import HUNG, Node

BLOCK = re.compile(r"(?:<!-- (file|run by): (\S+) -->\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STACKS = CASES / "gloo-live-hang-py-spy" / "job"

STAND_INS = {
    "bin/culprit": f'[ "$1" = snapshot ] && set -- "$@" --interval 1; exec "{CULPRIT}" "$@"',
    # A file's time can lag the clock, so a log that was written at once might look older than the job.
    "bin/torchrun": f'if [ -n "$JOB_FAILS" ]; then sleep 0.2; cat "{LOG}"; exit 1; fi; echo "step 1/1 loss 2.5"',
    "bin/srun": 'while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"',
    "bin/pdsh": 'shift 8; exec "$@"',
    "bin/kubectl": f'cat "{LOG}"',
    "bin/pgrep": "echo 4711",
    "bin/py-spy": f'cat "{STACKS}/stacks.txt"',
    "bin/sbatch": "",
    "bin/scontrol": "",
    "shared/bin/culprit-node": f'exec "{ROOT}/tools/slurm/culprit-node" --culprit "{CULPRIT}" "$@"',
    # tests/install/run has the real tools/run in a clone, and tools/test is what runs this.
    "tools/run": f'exec "{CULPRIT}" "$@"',
    "tools/test": f'test -x "{ROOT}/tools/test"',
}
FOLDERS = {
    "job-48213": JOB,
    "job-48190": CASES / "nccl-series-slow-host-run1" / "job",
    "job-48204": CASES / "nccl-series-slow-host-run2" / "job",
    "healthy-run": HEALTHY,
    "pod-logs": CASES / "report-xid-79-on-a-kubernetes-node" / "job",
    "culprit-runs/48213/attempt_0": JOB,
    "nightly/dp": SEGFAULT,
    "nightly/tp": HEALTHY,
}


class Desk:
    """A folder with the files that the examples name. Their /shared and /tmp lie inside it."""

    def __init__(self, test, folder):
        self.test, self.folder = test, folder
        for name, text in STAND_INS.items():
            self.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)
        for name, job in FOLDERS.items():
            shutil.copytree(job, folder / name)
        (folder / "pod-logs/pods.txt").unlink()
        (folder / "testdata").symlink_to(ROOT / "testdata")
        console = "".join(log.read_text() for log in sorted(JOB.glob("*.out")))
        for name in ("slurm-48213.out", "shared/logs/slurm-48213.out", "tmp/torchrun/node.log"):
            self.write(name, console)
        self.write("shared/logs/slurm-48204.out", LOG.read_text())
        self.write("train.log", (STACKS / "train.log").read_text())
        self.write("job.env", "NCCL_DEBUG=INFO\n")
        for dumps in ("dumps", "tmp/traces"):
            shutil.copytree(JOB, folder / dumps, ignore=shutil.ignore_patterns("*.out"))
        (folder / "shared/48213").mkdir()
        self.start_hung_job()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def start_hung_job(self):
        pipes, dumps = f"{self.folder}/tmp/pipe_48213_", f"{self.folder}/shared/48213/rank_"
        node = Node(self.test)
        node.pipe = lambda rank: f"{pipes}{rank}.pipe"
        node.dump = lambda rank: self.folder / f"{dumps}{rank}"
        node.start_all(HUNG)
        settings = f"TORCH_NCCL_DEBUG_INFO_PIPE_FILE={pipes}\0TORCH_NCCL_DEBUG_INFO_TEMP_FILE={dumps}\0"
        self.write("proc/4711/environ", settings)

    def run(self, *command, **settings):
        environment = {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "PYTHONPATH": str(ROOT / "tools/python"),
            "CULPRIT_BINARY": CULPRIT,
            "LSAN_OPTIONS": os.environ.get("LSAN_OPTIONS", ""),
            **settings,
        }
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False, timeout=300
        )

    def shell(self, script, **settings):
        script = re.sub(r"""(?<=[\s"'=])/(shared|tmp|proc)/""", rf"{self.folder}/\1/", script)
        # The recorded jobs grow older than any period.
        script = script.replace("--since 7d", "--since 9000d")
        return self.run("bash", "-eo", "pipefail", "-c", script, job_start="0", **settings)


@unittest.skipUnless(shutil.which("jq") and shutil.which("zstd"), "needs jq and zstd")
class Examples(WithScratch):
    def assert_succeeds(self, done):
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def check_console(self, desk, text):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            done = desk.shell(command)
            self.assert_succeeds(done)
            lines = (r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines())
            self.assertRegex(done.stdout, rf"\A{''.join(lines)}\Z")

    def check_workflow(self, desk, text):
        script = textwrap.dedent(re.search(r"\|\n(( +).*\n(?:\2.*\n)*)", text)[1])
        # A CI runner stops at the first error, and a pod's plain bash does not.
        script = ("set +eo pipefail\n" if "[bash, -c]" in text else "") + script
        for fails, status in (("", 0), ("yes", 1)):
            run_id = f"run{status}"
            done = desk.shell(script, JOB_FAILS=fails, RUN=run_id, CI_JOB_ID=f"gitlab-{run_id}", GITHUB_RUN_ID=run_id)
            self.assertEqual(done.returncode, status, done.stderr)
        digests = desk.folder / "shared/incidents/run1/digests"
        verdict = run(digests).stdout if digests.exists() else done.stdout
        self.assertIn("Rank 1 on gpu-node-01 never joined", verdict, done.stderr)

    def check_block(self, desk, language, text):
        if language == "sh":
            self.assert_succeeds(desk.shell(text))
        elif language == "python":
            self.assert_succeeds(desk.run(sys.executable, "-B", "-c", text))
        elif language == "console":
            self.check_console(desk, text)
        elif language == "yaml":
            self.check_workflow(desk, text)
        else:
            # test_manual holds the library's example against the one that is built.
            self.assertIn(language, ("text", "cmake", "cpp"))

    def test_every_block_of_every_page(self):
        checked = 0
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
            blocks = [block for block in BLOCK.findall(page.read_text()) if block[0] or block[2] != "text"]
            desk = Desk(self, self.scratch / page.stem) if blocks else None
            for mark, name, language, text in blocks:
                with self.subTest(page=page.name, block=text):
                    checked += 1
                    if mark == "file":
                        desk.write(name, text)
                    elif mark == "run by":
                        self.assertTrue((ROOT / name).exists())
                    else:
                        self.check_block(desk, language, text)
        self.assertGreater(checked, 40)

    def test_each_rules_example_is_decided_by_it(self):
        pattern = r"\*\*Example\.\*\* `culprit\s(\S+)`\n(?:\n((?:> .*\n)+))?"
        examples = {page.stem: re.search(pattern, page.read_text()) for page in (ROOT / "docs/rules").glob("*.md")}
        self.assertGreater(sum(map(bool, examples.values())), 15)
        for rule, example in examples.items():
            if example:
                with self.subTest(rule):
                    self.assertIn(f"(rule {rule})", run(ROOT / example[1]).stdout)
                    quoted = " ".join((example[2] or "").replace("> ", "").split())
                    self.assertIn(quoted, report(ROOT / example[1])["summary"])
