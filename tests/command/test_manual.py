"""The manual's links, the man page and the completion, held against the real binary."""

import re
import shutil
import subprocess
import sys
import unittest

from support import CULPRIT, ROOT, WithScratch, run

COMMANDS = ["analyze", "timeline", "digest", "history", "gate", "entries", "explain", "doctor", "snapshot", "run"]


def flags_in_help(command):
    options = run(command, "--help").stdout.partition("\nExamples:")[0]
    return {
        flag
        for names in re.findall(r"^ {2,10}((?:-\w, *)?--[\w-]+(?:, *--[\w-]+)*)", options, re.MULTILINE)
        for flag in re.findall(r"--[\w-]+", names)
    }


class Pages(unittest.TestCase):
    def test_the_generated_parts_are_up_to_date(self):
        # Each release of CLI11 lays the help out in its own way.
        if "Positionals:" not in run("--help").stdout:
            self.skipTest("needs the CLI11 of Debian 12")
        command = [sys.executable, "-B", ROOT / "tools/docs/generate.py", "--check", "--binary", CULPRIT]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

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
