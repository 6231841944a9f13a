"""What people ask after the verdict, and the secrets that no answer may hold."""

import jsonschema
from support import JOB, WithScratch, closed_schema, report, run

TOKEN = "hf_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3f"


class Timeline(WithScratch):
    def test_like_lines_are_folded_over_ranks_in_the_order_of_time(self):
        found = report("timeline", JOB)
        jsonschema.validate(found, closed_schema("timeline"))
        times = [moment["time"] for moment in found["moments"] if moment["time"]]
        self.assertEqual(times, sorted(times))
        timeouts = [moment["ranks"] for moment in found["moments"] if moment["kind"] == "timeout"]
        self.assertEqual(timeouts, [[2], [0, 2, 4], [0, 1, 2, 3, 4, 5, 7]])
        self.assertIn("rank 6 (culprit)", run("timeline", JOB).stdout)


class Story(WithScratch):
    def test_it_is_in_the_json_too(self):
        found = report(JOB, "--rank", 2)
        jsonschema.validate(found, closed_schema())
        self.assertIn("was waiting for rank 6", found["story"]["verdict"])

    def test_a_rank_that_the_job_lacks_is_refused(self):
        done = run(JOB, "--rank", 8)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("0 to 7", done.stderr)


class Secrets(WithScratch):
    def test_no_output_holds_one(self):
        job = self.crash_that_says(f"401 for HF_TOKEN={TOKEN} at https://me:hunter22@hub.example/x".encode())
        culprit = report(job)["culprits"][0]["rank"]
        digest, junit = self.scratch / "a.digest", self.scratch / "junit.xml"
        run("digest", job, "-o", digest)
        commands = [[job, "--format", form] for form in ("text", "json", "markdown", "html")]
        commands += [["history", job, "--format", form] for form in ("json", "csv")]
        commands += [[job, "--why"], [job, "--rank", culprit], ["timeline", job], [digest]]
        outputs = [run(*command).stdout for command in commands]
        outputs += [run("gate", job, "--junit", junit).stdout, junit.read_text()]
        for output in outputs:
            self.assertIn("HF_TOKEN=", output.replace("\\", ""))
            self.assertNotRegex(output, f"{TOKEN[:12]}|hunter22")

    def test_one_in_a_report_that_an_earlier_release_saved_is_masked(self):
        saved = self.scratch / "report.json"
        saved.write_text(
            run(self.crash_that_says(b"SOME WORDS"), "--format", "json").stdout.replace("SOME WORDS", TOKEN)
        )
        self.assertIn(TOKEN, saved.read_text())
        self.assertNotIn(TOKEN, run("history", saved, "--format", "json").stdout)
