"""The README's commands, the man page and the completion, held against the real binary."""

import os
import re
import shutil
import subprocess
import unittest

from support import CASES, CULPRIT, HEALTHY, JOB, LOG, ROOT, WithScratch, run

COMMANDS = ["analyze", "timeline", "digest", "history", "gate", "entries", "explain", "doctor", "snapshot", "run"]


def flags_in_help(command):
    options = run(command, "--help").stdout.partition("\nExamples:")[0]
    return {
        flag
        for names in re.findall(r"^ {2,10}((?:-\w, *)?--[\w-]+(?:, *--[\w-]+)*)", options, re.MULTILINE)
        for flag in re.findall(r"--[\w-]+", names)
    }


class Readme(WithScratch):
    def script(self, name, text):
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    def test_its_commands_work(self):
        # tests/install/run has the real tools/run in a clone, and tools/test is what runs this.
        for name in ("bin/culprit", "tools/run"):
            self.script(name, f'exec "{CULPRIT}" "$@"')
        self.script("tools/test", f'test -x "{ROOT}/tools/test"')
        self.script("bin/kubectl", f'cat "{LOG}"')
        (self.scratch / "testdata").symlink_to(ROOT / "testdata")
        self.copy(JOB, "job-48213")
        self.copy(HEALTHY, "artifacts/nightly")
        for job in CASES.glob("nccl-series-*/job"):
            self.copy(job, f"runs/{job.parent.name}")
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
        lines = "".join(blocks).splitlines()
        self.assertGreater(len(lines), 8)
        environment = {**os.environ, "PATH": f"{self.scratch}/bin:{os.environ['PATH']}", "GITHUB_ACTIONS": ""}
        for line in lines:
            with self.subTest(line):
                done = subprocess.run(
                    ["bash", "-o", "pipefail", "-c", line],
                    cwd=self.scratch,
                    env=environment,
                    capture_output=True,
                    text=True,
                    check=False,
                )
                self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertIn("Rank 6 on gpu-node-02", (self.scratch / "report.html").read_text())

    def test_it_leads_to_every_page_and_no_link_is_broken(self):
        pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
        linked = set()
        for page in pages:
            for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
                file = (page.parent / target).resolve() if target else page
                self.assertTrue(file.exists(), f"{page.name}: {target}")
                linked.add(file)
                if anchor:
                    headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, f"{page.name}: {target}")
        self.assertEqual(set(pages[1:]) - linked, set())

    def test_the_librarys_example_is_the_one_that_is_built(self):
        for name in ("main.cpp", "CMakeLists.txt"):
            self.assertIn((ROOT / "tests/install/example" / name).read_text(), (ROOT / "docs/library.md").read_text())


class ManPage(unittest.TestCase):
    def test_each_commands_section_has_its_flags(self):
        page = run("--man-page").stdout.replace("\\-", "-")
        sections = dict(re.findall(r"^\.SS culprit (\w+)\n(.*?)(?=^\.S[SH] )", page, re.MULTILINE | re.DOTALL))
        self.assertEqual(list(sections), COMMANDS)
        for command, text in sections.items():
            self.assertEqual(set(re.findall(r"(--[\w-]+)\\fR", text)), flags_in_help(command), command)

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_groff_sets_it_without_a_warning_and_its_examples_can_be_pasted(self):
        command = ["groff", "-man", "-ww", "-Tutf8", "-rLL=130n", "-P-cbou"]
        done = subprocess.run(command, input=run("--man-page").stdout, capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        self.assertIn("culprit entries dumps/ --format json | jq 'select(.parts)'", done.stdout)


class Completion(WithScratch):
    def setUp(self):
        super().setUp()
        (self.scratch / "culprit.bash").write_text(run("--bash-completion").stdout)

    def complete(self, *words):
        """What is offered for the last word, and whether readline may add file names."""
        script = """source culprit.bash; compopt() { [ "$1" = -o ] || echo 'no files'; }
            COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _culprit; printf '%s\\n' "${COMPREPLY[@]}" """
        done = subprocess.run(
            ["bash", "-c", script, "-", CULPRIT, *words], cwd=self.scratch, capture_output=True, text=True, check=True
        )
        return set(done.stdout.splitlines()) - {""}

    def test_each_commands_flags(self):
        for command in COMMANDS:
            self.assertEqual(self.complete(command, "--"), flags_in_help(command) | {"no files"}, command)
        self.assertEqual(self.complete("job/", "--all"), {"--all-ranks", "no files"})

    def test_the_first_word_is_a_command_or_a_file(self):
        (self.scratch / "gpu job").mkdir()
        self.assertEqual(self.complete("g"), {"gate", "gpu job"})

    def test_a_flags_values(self):
        self.assertLessEqual({"text", "json", "markdown", "html", "no files"}, self.complete("--format", ""))
        self.assertEqual(self.complete("history", "--format", "=", ""), {"text", "json", "csv", "html", "no files"})
        self.assertEqual(self.complete("--pickle-decoder", "=", "p"), {"python", "no files"})
        self.assertEqual(self.complete("--threads", ""), {"no files"})
        self.assertEqual(self.complete("digest", "-o", ""), set())

    def test_the_words_of_explain(self):
        self.assertEqual(self.complete("explain", "host"), {"host_stall", "host-out-of-memory", "no files"})
        self.assertEqual(self.complete("explain", "abs"), {"absent-rank", "no files"})
        self.assertEqual(self.complete("explain", "host_stall", ""), {"no files"})
