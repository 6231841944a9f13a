"""-o FILE, Markdown, culprit entries, culprit explain and --help."""

import json
import pickle
import re
import shutil
import unittest

from support import CASES, HEALTHY, JOB, LOG, MISMATCH, ROOT, STORED_BASELINE, WithScratch, report, run

FORMATS = ["text", "json", "markdown", "html"]


def rounds(*arguments):
    done = run("entries", *arguments, "--format", "json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def sides(one_round, *fields):
    return [tuple(side[field] for field in fields) for side in one_round["sides"]]


class OutputFile(WithScratch):
    def assert_is_kept(self, path, *arguments, **options):
        before = path.read_bytes()
        done = run(*arguments, **options)
        self.assertTrue(path.read_bytes() == before, f"{path.name} was replaced")
        self.assertEqual(done.returncode, 2)
        self.assertIn("left as it is", done.stderr)

    def test_the_file_holds_what_standard_output_would(self):
        output = self.scratch / "report"
        for form in FORMATS:
            done = run(JOB, "--format", form, "-o", output)
            self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
            self.assertEqual(output.read_text(), run(JOB, "--format", form, "-o", "-").stdout)
        self.assertEqual(list(self.scratch.iterdir()), [output])

    def test_a_file_that_cannot_be_written_is_reported(self):
        for output in [self.scratch, self.scratch / "nowhere" / "report"]:
            done = run(JOB, "-o", output)
            self.assertEqual(done.returncode, 2)
            self.assertIn("could not be written", done.stderr)

    def test_nothing_readable_leaves_the_last_report(self):
        output = self.scratch / "report"
        output.write_text("The last report\n")
        self.assertEqual(run(self.scratch / "nowhere", "-o", output).returncode, 2)
        self.assertEqual(output.read_text(), "The last report\n")

    def test_a_file_that_is_replaced_keeps_its_mode(self):
        output = self.scratch / "report.txt"
        self.assertEqual(run(JOB, "-o", output, umask=0o022).returncode, 0)
        self.assertEqual(output.stat().st_mode & 0o777, 0o644)
        for mode in (0o600, 0o664):
            output.chmod(mode)
            self.assertEqual(run(JOB, "-o", output, umask=0o022).returncode, 0)
            self.assertEqual(output.stat().st_mode & 0o777, mode)

    def test_an_input_is_never_replaced(self):
        job = self.copy(JOB)
        log, dump, link = job / "gpu-node-02.out", job / "nccl_trace_rank_6", self.scratch / "link"
        link.symlink_to(log)
        self.assert_is_kept(log, log, "-o", log)
        self.assert_is_kept(log, job, "-o", link)
        self.assert_is_kept(dump, ".", "-o", dump.name, cwd=job)
        for command, option in [
            ("entries", "-o"),
            ("history", "-o"),
            ("gate", "--junit"),
            ("gate", "--write-baseline"),
        ]:
            self.assert_is_kept(dump, command, job, option, dump)

    def test_a_log_that_the_job_folder_links_to_is_never_replaced(self):
        log, job = self.scratch / "train.log", self.scratch / "job"
        shutil.copy(LOG, log)
        job.mkdir()
        (job / log.name).symlink_to(log)
        self.assert_is_kept(log, job, "-o", job / log.name)

    def test_the_log_on_standard_input_is_never_replaced(self):
        log = self.scratch / "train.log"
        shutil.copy(LOG, log)
        with log.open() as stdin:
            self.assert_is_kept(log, "-", "-o", log, stdin=stdin)

    def test_a_file_that_an_option_reads_is_never_replaced(self):
        setting = self.scratch / "setting"
        for text, arguments in [
            ("gpu-node-02 rack-7\n", [JOB, "--host-map", setting, "-o", setting]),
            (STORED_BASELINE.read_text(), ["gate", JOB, "--baseline", setting, "--junit", setting]),
        ]:
            with self.subTest(arguments[-4]):
                setting.write_text(text)
                self.assert_is_kept(setting, *arguments)

    def writers(self, job):
        return [
            *([job, "--format", form, "-o"] for form in FORMATS),
            *([command, job, "--format", form, "-o"] for command in ("entries", "history") for form in FORMATS[:2]),
            ["gate", job, "--junit"],
            ["gate", job, "--write-baseline"],
            ["gate", job, "--format", "json", "-o"],
            [job, "--rank", "1", "-o"],
            *(["timeline", job, "--format", form, "-o"] for form in ("text", "json")),
            *(["history", job, "--format", form, "-o"] for form in ("csv", "html")),
        ]

    def test_a_report_saved_into_the_job_folder_changes_no_later_verdict(self):
        for case in [JOB, LOG.parent, CASES / "report-xid-79-on-a-kubernetes-node" / "job"]:
            job = self.copy(case, case.parent.name)
            before = report(job)
            for number, writer in enumerate(self.writers(job)):
                output = job / f"saved-{number}.txt"
                run(*writer, output)
                self.assertTrue(output.exists(), writer)
            self.assertEqual(report(job), before)

    def test_the_report_of_a_failed_run_does_not_condemn_the_next(self):
        job = self.copy(HEALTHY)
        for form in FORMATS:
            self.assertEqual(run(JOB, "--format", form, "-o", job / f"{form}.log").returncode, 0)
        self.assertEqual(report(job), report(HEALTHY))

    def test_the_same_command_may_be_run_again(self):
        job = self.copy(JOB)
        for number, writer in enumerate(self.writers(job)):
            with self.subTest(" ".join(word for word in writer if word != job)):
                run(*writer, job / f"saved-{number}.txt")
                self.assertEqual(run(*writer, job / f"saved-{number}.txt").stderr, "")


class Markdown(WithScratch):
    def test_the_verdict_comes_first_and_the_evidence_follows(self):
        text, verdict = run(JOB, "--format", "markdown").stdout, report(JOB)
        self.assertEqual(text.splitlines()[0], f"**{verdict['summary']}**")
        headings = re.findall(r"^\*\*([\w ]+)\*\*$", text, re.MULTILINE)
        self.assertEqual(headings, ["Ranks", "Chain of waits", "Evidence", "Next"])
        for expected in ["- **confidence** high (rule absent-rank)", "gpu-node-02.out:24", *verdict["next_steps"]]:
            self.assertIn(expected, text)

    def test_a_command_stands_in_a_block_of_its_own(self):
        text = run(CASES / "report-xid-79-on-a-kubernetes-node" / "job", "--format", "markdown").stdout
        self.assertIn("```sh\nkubectl cordon h100-r4-12\n```\n", text)

    def test_a_healthy_job_gets_no_cause_and_no_evidence(self):
        text = run(HEALTHY, "--format", "markdown").stdout
        self.assertTrue(text.startswith("**No sign of failure in these files.**\n"))
        self.assertNotRegex(text, "cause|Evidence")

    def test_markup_in_a_log_stays_text(self):
        text = run(self.crash_that_says(b"``` <b> ![a](b) *c* @team x://y"), "--format", "markdown").stdout
        self.assertIn(r"\`\`\` \<b\> !\[a\](b) \*c\* @&#8203;team x:&#8203;//y", text.splitlines()[0])
        self.assertIn("``` <b>", text)
        prose = re.sub(r"^(`{3,})\w*\n(?:(?!\1).)*\n\1$", "", text, flags=re.MULTILINE | re.DOTALL)
        self.assertNotRegex(prose, r"```|<b>|!\[|@team|://")

    def test_the_text_report_begins_with_the_whole_verdict(self):
        for job in [JOB, HEALTHY]:
            self.assertEqual(run(job).stdout.splitlines()[0], report(job)["summary"])
        long = CASES / "nccl-2.10-deadlock-group-order" / "job"
        first, second, *_ = run(long).stdout.splitlines()
        self.assertEqual(f"{first} {second}", report(long)["summary"])


class Entries(WithScratch):
    def test_ranks_are_folded_and_the_odd_one_is_marked(self):
        lines = [" ".join(line.split()) for line in run("entries", JOB, "--last", 1).stdout.splitlines()]
        self.assertEqual(
            lines[:5],
            [
                "Group 7 (data_parallel)",
                "seq ranks state operation elements dtype call site",
                "16 4,6 completed all_reduce 8388608 BFloat16 train.py:155 sync_gradients",
                "17 4 scheduled all_reduce 16777216 BFloat16 train.py:155 sync_gradients",
                "odd> 6 not issued",
            ],
        )

    def test_json_lines_show_where_a_mismatch_parts(self):
        (parting,) = (one for one in rounds(MISMATCH) if one["parts"])
        self.assertEqual((parting["group"], parting["description"], parting["seq"]), ("0", "default", 45))
        self.assertEqual(sides(parting, "ranks", "dtype", "odd"), [([0, 2, 3], "Float", False), ([1], "Double", True)])

    def test_every_json_field_is_documented(self):
        first, page = rounds(JOB)[0], (ROOT / "docs" / "entries.md").read_text()
        for field in [*first, *first["sides"][0]]:
            self.assertIn(f"`{field}`", page)

    def test_entries_and_stacks_are_those_of_the_dump(self):
        dump = pickle.loads((MISMATCH / "nccl_trace_rank_1").read_bytes())
        shown = rounds(MISMATCH, "--ranks", 1, "--last", 1000, "--stacks")
        self.assertEqual([one["seq"] for one in shown], [entry["collective_seq_id"] for entry in dump["entries"]])
        for one, entry in zip(shown, dump["entries"], strict=True):
            stack = [f"{frame['filename']}:{frame['line']} {frame['name']}" for frame in entry["frames"]]
            self.assertEqual(sides(one, "ranks", "dtype", "stack"), [([1], entry["input_dtypes"][0], stack)])

    def test_ranks(self):
        shown = {rank for one in rounds(JOB, "--ranks", "0-1,6") for side in one["sides"] for rank in side["ranks"]}
        self.assertEqual(shown, {0, 1, 6})

    def test_a_group_by_name_by_description_or_by_both(self):
        for names, expected in [
            (["7"], {"7"}),
            (["7:data_parallel"], {"7"}),
            (["data_parallel"], {"5", "6", "7", "8"}),
            (["7", "default"], {"0", "7"}),
        ]:
            shown = rounds(JOB, *(f"--group={name}" for name in names))
            self.assertEqual({one["group"] for one in shown}, expected)

    def test_last_counts_back_from_where_they_part(self):
        for arguments, first in [([], 13), (["--last", 0], 17), (["--last", 10], 7), (["--last", 1000], 1)]:
            self.assertEqual([one["seq"] for one in rounds(JOB, "--group", 7, *arguments)], list(range(first, 20)))

    def test_each_stack_is_printed_once_and_only_when_asked_for(self):
        text = run("entries", MISMATCH, "--last", 2, "--stacks").stdout
        self.assertEqual(re.findall(r"\[(\d)\] train.py", text), ["1", "1", "2", "2"])
        self.assertEqual(re.findall(r"Stack \[(\d)\]", text), ["1", "2"])
        self.assertIn("train.py:188 train_step", text)
        self.assertNotIn("train_step", run("entries", MISMATCH).stdout)

    def test_a_digest_gives_call_sites_and_no_stacks(self):
        digest = self.scratch / "job.digest"
        run("digest", MISMATCH, "-o", digest)
        last = rounds(digest, "--stacks")[-1]
        self.assertEqual(sides(last, "call_site", "stack"), [("train.py:169 reduce_metrics", [])] * 2)

    def test_logs_alone_give_the_operation_that_timed_out(self):
        (only,) = rounds(LOG)
        self.assertEqual(only["seq"], 32)
        self.assertEqual(sides(only, "ranks", "state"), [([0, 2, 3], "scheduled"), ([1], "unknown")])

    def test_no_rank_of_a_healthy_job_is_odd(self):
        self.assertEqual({side["odd"] for one in rounds(HEALTHY) for side in one["sides"]}, {False})

    def test_wrong_usage_exits_with_2(self):
        for arguments, message in [
            (["--ranks", "99"], "8 ranks"),
            (["--ranks", "7-x"], "0-7,64"),
            (["--group", "experts"], "data_parallel"),
            (["--last", "-1"], "--last"),
            (["--format", "html"], "html"),
        ]:
            done = run("entries", JOB, *arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""), arguments)
            self.assertIn(message, done.stderr)


class Explain(WithScratch):
    def test_every_rule_prints_its_page_far_from_the_source_tree(self):
        pages = sorted((ROOT / "docs" / "rules").glob("*.md"))
        self.assertGreater(len(pages), 20)
        for page in pages:
            body = page.read_text().partition("\n")[2]
            self.assertIn(f"# {page.stem}, a rule\n{body}", run("explain", page.stem, cwd=self.scratch).stdout)

    def test_every_failure_and_cause_of_the_schema_has_a_page_and_is_listed(self):
        definitions = json.loads((ROOT / "docs" / "report.schema.json").read_text())["definitions"]
        listed = run("explain").stdout.split()
        for kind in ["failure", "cause"]:
            for word in definitions[kind]["enum"]:
                self.assertRegex(run("explain", word).stdout, rf"(?m)^# {word}, a {kind}\n\n[^#\n]")
                self.assertIn(word, listed)

    def test_a_signature_prints_its_meaning_and_fix(self):
        self.assertRegex(run("explain", "disk-full").stdout, r"(?s)^# disk-full, a signature\n.*\*\*Fix.\*\* Free some")

    def test_why_adds_a_line_for_each_rule(self):
        lines = run(JOB, "--why").stdout.removeprefix(run(JOB).stdout).splitlines()
        shown = {tuple(line.split()[:2]) for line in lines if line.startswith("  ")}
        self.assertEqual(shown, {(one["rule"], one["outcome"]) for one in report(JOB)["decisions"]})
        self.assertIn(("absent-rank", "chosen"), shown)

    def test_a_word_may_be_typed_as_the_text_report_spells_it(self):
        for typed, word in [("host stall", "host_stall"), ("GPU fault", "gpu_fault"), ("absent_rank", "absent-rank")]:
            self.assertTrue(run("explain", typed).stdout.startswith(f"# {word}, "), typed)

    def test_a_misspelt_word_is_refused_with_the_nearest(self):
        for typed, meant in [("absnt-rank", "absent-rank"), ("dedlock", "deadlock")]:
            done = run("explain", typed)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(f"did you mean {meant}?", done.stderr)


class Help(unittest.TestCase):
    def test_every_command_has_an_example_that_uses_only_its_options(self):
        commands = re.findall(r"^  culprit (\w+)", run("--help").stdout.partition("Other commands")[2], re.MULTILINE)
        self.assertLessEqual({"digest", "history", "gate", "entries", "explain", "doctor", "snapshot"}, set(commands))
        for command in [[], *([name] for name in commands)]:
            with self.subTest(command):
                done = run(*command, "--help")
                options, _, rest = done.stdout.partition("\nExample")
                pattern = " ".join(["culprit", *command]) + r"\b[^|\n]*"
                examples = re.findall(pattern, rest.partition("\n\n")[0])
                self.assertEqual(done.returncode, 0)
                self.assertTrue(examples)
                for option in re.findall(r" (--[\w-]+)", " ".join(one.partition(" -- ")[0] for one in examples)):
                    self.assertIn(option, options)
