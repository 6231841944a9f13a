"""The HTML report, as a file and in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from html.parser import HTMLParser

from support import CASES, JOB, ROOT, WithScratch, replace_in_logs, report, run

CHROMIUM = shutil.which("chromium")
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
MARKUP = "</title></pre></svg>\"'><img src=x><script>1</script>&lt;"

# The report lies in a frame that may run no script, and this page measures it.
MEASURE = """<!DOCTYPE html><meta charset="utf-8"><output></output>
<script>
onload = () => {
  document.querySelector("output").textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, box = element => element.getBoundingClientRect();
    const drawn = [...page.querySelectorAll("body *")].filter(element => box(element).height > 0);
    return {
      topmost: drawn.sort((one, other) => box(one).top - box(other).top)[0].innerText,
      text: page.body.innerText,
      tags: [...page.querySelectorAll("*")].map(element => element.localName),
      figures: [...page.querySelectorAll("svg[role=img]")].filter(figure => box(figure).height > 20).length,
      overflows: page.documentElement.scrollWidth > frame.clientWidth,
    };
  }));
};
</script>
"""


class Page(HTMLParser):
    def __init__(self, job):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.source = run(job, "--format", "html").stdout
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data

    def section(self, heading):
        return html.unescape(re.search(rf"<h2>{heading}</h2>(.*?)</section>", self.source, re.DOTALL)[1])


class Html(WithScratch):
    def jobs_with_and_without_markup(self):
        """They differ in an exception's message, the line before it, and the name of a file."""
        jobs = []
        for name, words in [("marked", MARKUP), ("plain", "x" * len(MARKUP))]:
            job = self.crash_that_says(words.encode(), name)
            replace_in_logs(job, b"~~~~~~~~~~~~~~^^^^^^^^\n", words.encode() + b" before\n")
            (job / (words.replace("/", "") + "_trace_9")).touch()
            jobs.append(job)
        return jobs

    def test_every_page_is_self_contained(self):
        for case in sorted(CASES.iterdir()):
            with self.subTest(case.name):
                page = Page(case / "job")
                self.assertTrue(page.source.startswith("<!DOCTYPE html>"))
                self.assertFalse({"script", "link", "img", "iframe", "object", "embed", "base"} & set(page.tags))
                self.assertFalse([name for name in page.attributes if re.search("^on|src|href", name)])
                self.assertNotRegex(page.source, r"@import|url\((?!#)")

    def test_the_sections_name_the_culprit_in_words(self):
        page = Page(JOB)
        self.assertRegex(page.section("Ranks"), r"(?s)gpu-node-01.*gpu-node-02.*culprit: nothing outstanding")
        self.assertRegex(page.section("Chain of waits"), r"(?s)>rank 6<.*>ranks 1,3,5,7<")
        self.assertRegex(page.section("Timeline"), r"(?s)>rank 6<.*never issued")

    def test_evidence_stands_between_its_neighbours(self):
        lines = (JOB / "gpu-node-02.out").read_text().splitlines()
        shown = re.findall(r"<(mark|span)>[> ] +(\d+)  (.*)</", Page(JOB).section("Evidence"))[:5]
        self.assertEqual(
            shown, [("mark" if number == 24 else "span", str(number), lines[number - 1]) for number in range(22, 27)]
        )

    def test_markup_in_a_log_or_a_name_stays_text(self):
        marked, plain = map(Page, self.jobs_with_and_without_markup())
        self.assertEqual((marked.tags, marked.attributes), (plain.tags, plain.attributes))
        for expected in [f"JSONDecodeError: {MARKUP}", f"{MARKUP} before", MARKUP.replace("/", "") + "_trace_9"]:
            self.assertIn(expected, marked.text)

    def test_markup_in_a_dump_stays_text(self):
        job = self.copy(JOB)
        for dump in job.glob("nccl_trace_rank_*"):
            data = dump.read_bytes()
            dump.write_bytes(
                data.replace(b"data_parallel", b"<img src=x>ab").replace(b"sync_gradients", b"<script>sync_g")
            )
        for log in job.glob("*.out"):
            log.unlink()
        page = Page(job)
        self.assertFalse({"img", "script"} & set(page.tags))
        for expected in ["<img src=x>ab", "<script>sync_g"]:
            self.assertIn(expected, page.text)

    def test_16384_ranks_fit_in_3_mb_and_the_map_names_the_culprit(self):
        if "AddressSanitizer" in run("--version", env={"ASAN_OPTIONS": "help=1"}).stderr:
            self.skipTest("too slow under a sanitizer")
        make_job = [sys.executable, "-B", ROOT / "tools" / "benchmark" / "make_job.py", self.scratch / "large"]
        subprocess.run([*make_job, "--ranks", "16384", "--culprit", "9001", "--no-dumps"], check=True)
        page = Page(self.scratch / "large" / "job")
        self.assertLess(len(page.source.encode()), 3_000_000)
        self.assertIn(">rank 9001 on gpu-node-01125</text>", page.section("Ranks"))

    @unittest.skipUnless(CHROMIUM, "chromium is not on PATH")
    def test_chromium_draws_the_verdict_first_and_makes_no_element_of_markup(self):
        jobs = [JOB, *self.jobs_with_and_without_markup()]
        frame = '<iframe sandbox="allow-same-origin" width="1100" srcdoc="{}"></iframe>'
        harness = self.scratch / "measure.html"
        harness.write_text(MEASURE + "".join(frame.format(html.escape(Page(job).source)) for job in jobs))
        command = [CHROMIUM, *CHROMIUM_FLAGS, f"--user-data-dir={self.scratch / 'profile'}", "--dump-dom"]
        done = subprocess.run([*command, harness.as_uri()], capture_output=True, text=True, timeout=120, check=False)
        measured = re.search("<output>(.+?)</output>", done.stdout)
        self.assertTrue(measured, done.stderr)
        stall, marked, plain = pages = json.loads(html.unescape(measured[1]))
        for job, page in zip(jobs, pages, strict=True):
            self.assertEqual(page["topmost"], report(job)["summary"])
            self.assertFalse(page["overflows"])
        self.assertEqual(stall["figures"], 3)
        self.assertEqual(marked["tags"], plain["tags"])
        self.assertIn(f"{MARKUP} before", marked["text"])
