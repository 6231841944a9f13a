"""The progress bar and Ctrl-C, with the real binary.

The work lasts for as long as a test keeps standard input open, so nothing here depends on the machine's speed.
"""

import os
import pickle
import pty
import select
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import CULPRIT, JOB
from support import LOG as LOG_FILE

LOG = LOG_FILE.read_bytes()
DUMP = JOB / "nccl_trace_rank_0"
# More than a pipe holds, so that a write of it returns only when the command has begun to read.
FILLER = b"loading the next shard of the data set\n" * 30_000
WIPE = b"\r\x1b[K"
PATIENCE = 60


class Screen:
    """A terminal, and all that was written to it."""

    def __init__(self):
        self.reader, self.terminal = pty.openpty()
        self.shown = b""

    def read(self):
        """False once no process has the terminal open."""
        if not select.select([self.reader], [], [], PATIENCE)[0]:
            raise AssertionError(f"nothing more came after {self.shown!r}")
        try:
            more = os.read(self.reader, 4096)
        except OSError:
            return False
        self.shown += more
        return bool(more)

    def await_bar(self, frames=1):
        while self.shown.count(WIPE + b"Reading [") < frames:
            if not self.read():
                raise AssertionError(f"no bar in {self.shown!r}")

    def read_to_end(self):
        while self.read():
            pass
        return self.shown


class SlowInput(unittest.TestCase):
    def start(self, *arguments, stderr, term="xterm"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr}
        process = subprocess.Popen([CULPRIT, *map(str, arguments)], env={**os.environ, "TERM": term}, **pipes)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        process.stdin.write(FILLER)
        process.stdin.flush()
        return process

    def start_on_terminal(self, *arguments, **options):
        screen = Screen()
        self.addCleanup(os.close, screen.reader)
        process = self.start(*arguments, stderr=screen.terminal, **options)
        os.close(screen.terminal)
        return process, screen

    def finish(self, process):
        output, errors = process.communicate(LOG, timeout=PATIENCE)
        self.assertEqual(process.returncode, 0, errors)
        return output, errors

    def scratch(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)


class Bar(SlowInput):
    def test_it_shows_on_a_terminal_is_wiped_and_leaves_the_output_alone(self):
        commands = [["-"], ["digest", "-", "-o", "-"]]
        for command, (process, screen) in [(command, self.start_on_terminal(*command)) for command in commands]:
            with self.subTest(command):
                screen.await_bar()
                output, _ = self.finish(process)
                self.assertTrue(screen.read_to_end().endswith(WIPE), screen.shown)
                self.assertNotIn(b"\n", screen.shown)
                quick = subprocess.run([CULPRIT, *command], input=FILLER + LOG, capture_output=True, check=True)
                self.assertEqual(output, quick.stdout)

    def test_there_is_none_in_a_pipe_on_a_dumb_terminal_or_under_verbose(self):
        piped = self.start("-", stderr=subprocess.PIPE)
        quiet = [self.start_on_terminal("-", term="dumb"), self.start_on_terminal("-", "--verbose")]
        # This one starts last, so when it has drawn a few times the others have had their chance.
        self.start_on_terminal("-")[1].await_bar(frames=3)
        self.assertEqual(self.finish(piped)[1], b"")
        for process, screen in quiet:
            self.finish(process)
            self.assertNotIn(WIPE, screen.read_to_end())


class Interrupt(SlowInput):
    def setUp(self):
        # A shell's background jobs ignore SIGINT and hand that on. A handler is not handed on.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))

    def interrupt(self, *arguments):
        """Standard input stays open, so only the signal can end the command."""
        process, screen = self.start_on_terminal(*arguments)
        screen.await_bar()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(PATIENCE), -signal.SIGINT)
        self.assertEqual(process.stdout.read(), b"")

    def test_it_ends_the_command_even_after_python_has_read_a_pickle(self):
        dump = self.scratch() / DUMP.name
        dump.write_bytes(pickle.dumps(pickle.loads(DUMP.read_bytes()), 0))
        self.interrupt(dump, "-", "--threads", "2")

    def test_it_leaves_no_digest(self):
        folder = self.scratch()
        self.interrupt("digest", "-", "-o", folder / "node.digest")
        self.assertEqual(list(folder.iterdir()), [])
