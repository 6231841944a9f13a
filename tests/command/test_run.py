"""culprit run, around shell scripts that print recorded logs and write recorded dumps as a job would."""

import fcntl
import os
import resource
import select
import shlex
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from support import CASES, CULPRIT, JOB, WithScratch, report
from test_snapshot import HUNG, RUNNING, Node, a_step_earlier

VERDICT = "Rank 6 on gpu-node-02 never joined"
# A limit for what should take a moment, so that a fault fails a test and does not hang it.
PATIENCE = 120


def node_that_fails(number):
    """Node 1 has ranks 0-3 of the recorded job, and node 2 ranks 4-7."""
    ranks = " ".join(map(str, range(4 * number - 4, 4 * number)))
    job = shlex.quote(str(JOB))
    return f"""cat {job}/gpu-node-0{number}.out >&2
        for rank in {ranks}; do cp {job}/nccl_trace_rank_$rank "$TORCH_NCCL_DEBUG_INFO_TEMP_FILE$rank"; done; false"""


JOB_THAT_FAILS = f"{node_that_fails(1)}; {node_that_fails(2)}"

# Prints each signal that it gets. Real-time signals are queued, so one that is sent twice shows twice.
SIGNAL_PRINTER = """
import signal
wanted = {signal.SIGRTMIN, signal.SIGRTMIN + 1, signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGHUP}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGRTMIN + 1:
    print(int(number), flush=True)
print("done")
"""


class Running(WithScratch):
    def setUp(self):
        super().setUp()
        self.attempt = self.scratch / "run" / "attempt_0"
        for name in ("dmesg", "journalctl", "nvidia-smi", "ibstat"):
            self.tool(name, "exit 127")

    def tool(self, name, text):
        path = self.scratch / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)

    def start(self, command, *flags, folder="run", env=None, **options):
        command = ["sh", "-c", command] if isinstance(command, str) else command
        environment = {
            "PATH": f"{self.scratch}/bin:{os.environ['PATH']}",
            "LSAN_OPTIONS": os.environ.get("LSAN_OPTIONS", ""),
            "SLURMD_NODENAME": "n1",
            **(env or {}),
        }
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [CULPRIT, "run", *(["--dir", folder] if folder else []), *flags, "--", *command],
            cwd=self.scratch,
            env=environment,
            bufsize=0,
            start_new_session=True,
            **{**streams, **options},
        )
        self.enterContext(process)
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def finish(self, process, given=b""):
        out, err = process.communicate(given, timeout=PATIENCE)
        return process.returncode, (out or b"").decode("latin-1"), (err or b"").decode("latin-1")

    def run_job(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def read_until(self, stream, end):
        descriptor = stream if isinstance(stream, int) else stream.fileno()
        text = b""
        while not text.endswith(end.encode()):
            self.assertTrue(select.select([descriptor], [], [], PATIENCE)[0], text)
            byte = os.read(descriptor, 1)
            self.assertTrue(byte, text)
            text += byte
        return text.decode()

    def children(self, process, name):
        stats = []
        for file in Path("/proc").glob("[0-9]*/stat"):
            try:
                stats.append(file.read_text().split())
            except OSError:
                continue
        return [int(stat[0]) for stat in stats if stat[1] == f"({name})" and stat[3] == str(process.pid)]


class PassesThrough(Running):
    def test_bytes_on_each_stream_with_a_copy_and_no_word_of_its_own(self):
        data = bytes(range(256)) * 4096
        status, out, err = self.finish(self.start(r"cat; printf 'a\r\377' >&2"), data)
        self.assertEqual((status, out.encode("latin-1") == data, err), (0, True, "a\r\xff"))
        self.assertTrue((self.attempt / "n1" / "stdout.log").read_bytes() == data)
        self.assertEqual((self.attempt / "n1" / "stderr.log").read_bytes(), b"a\r\xff")

    def test_arguments_as_they_were_typed(self):
        words = ["[1,2]", "[]", "", "--", "--help", "--dir", "a b"]
        self.assertEqual(self.run_job(["printf", "%s\n", *words], folder="printf")[1].splitlines(), words)

    def test_half_a_line_at_once(self):
        process = self.start("printf 'name? '; read name; echo $name")
        self.read_until(process.stdout, "name? ")
        self.assertEqual(self.finish(process, b"x\n"), (0, "x\n", ""))

    def test_the_order_of_streams_that_lead_to_one_place(self):
        _, out, _ = self.run_job(
            "for n in $(seq 1 2 999); do echo $n; echo $((n+1)) >&2; done", stderr=subprocess.STDOUT
        )
        self.assertEqual(out.split(), [str(number) for number in range(1, 1001)])
        self.assertEqual((self.attempt / "n1" / "output.log").read_text(), out)

    def test_a_terminal_with_its_size(self):
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
        script = """import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
print(os.isatty(1), os.isatty(2), os.get_terminal_size(1).columns, flush=True)
signal.sigwait([signal.SIGWINCH])
print(os.get_terminal_size(1).columns)"""
        process = self.start([sys.executable, "-c", script], stdout=slave)
        self.assertEqual(self.read_until(master, "\n"), "True False 100\r\n")
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 30, 60, 0, 0))
        process.send_signal(signal.SIGWINCH)
        self.assertEqual(self.read_until(master, "\n"), "60\r\n")
        self.assertEqual(self.finish(process)[0], 0)

    def test_the_exit_status_and_death_by_a_signal(self):
        self.assertEqual(self.run_job("exit 42")[0], 42)
        status, _, err = self.run_job("kill -KILL $$")
        self.assertEqual(status, -signal.SIGKILL)
        self.assertIn("was ended by signal 9", err)

    def test_a_command_that_cannot_be_run(self):
        self.assertEqual(self.run_job(["no-such"]), (127, "", "culprit: no-such: No such file or directory\n"))
        self.assertEqual(self.run_job(["/"])[0], 126)

    def test_each_signal(self):
        process = self.start([sys.executable, "-c", SIGNAL_PRINTER])
        self.read_until(process.stdout, "ready\n")
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGHUP):
            process.send_signal(number)
            self.assertEqual(int(self.read_until(process.stdout, "\n")), number)
        process.send_signal(signal.SIGRTMIN + 1)
        self.assertEqual(self.finish(process), (0, "done\n", ""))

    def test_a_signal_to_the_whole_group_only_once(self):
        process = self.start([sys.executable, "-c", SIGNAL_PRINTER])
        self.read_until(process.stdout, "ready\n")
        # A signal that was passed on shows that the supervisor is ready too.
        process.send_signal(signal.SIGUSR1)
        self.read_until(process.stdout, "\n")
        os.killpg(process.pid, signal.SIGRTMIN)
        process.send_signal(signal.SIGRTMIN + 1)
        self.assertEqual(self.finish(process), (0, f"{int(signal.SIGRTMIN)}\ndone\n", ""))

    def test_the_job_inherits_no_blocked_or_ignored_signal(self):
        command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
        self.assertEqual(self.run_job(command)[1], subprocess.check_output(command, text=True))

    def test_a_reader_that_leaves(self):
        process = self.start(["yes"])
        self.read_until(process.stdout, "y\n")
        process.stdout.close()
        self.assertEqual((process.wait(PATIENCE), process.stderr.read()), (-signal.SIGPIPE, b""))

    def test_a_process_that_is_left_behind_is_not_waited_for_and_still_prints(self):
        process = self.start("exec 3<&0; cat <&3 &")
        self.assertEqual(process.wait(PATIENCE), 0)
        self.assertEqual(self.finish(process, b"late\n")[1], "late\n")


class NeverHarmsTheJob(Running):
    def test_a_log_that_cannot_grow_gives_no_verdict(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        status, out, err = self.run_job(f"seq 100000; cat '{JOB}'/*.out >&2; exit 5", preexec_fn=limit)
        self.assertEqual((status, len(out.split())), (5, 100_000))
        self.assertIn("no verdict, since some of its output could not be saved: File too large", err)

    def test_a_full_standard_output(self):
        with open("/dev/full", "wb") as full:
            self.assertEqual(self.run_job("seq 100000 && echo alive >&2", stdout=full), (0, "", "alive\n"))

    def test_a_folder_that_cannot_be_made(self):
        (self.scratch / "file").touch()
        status, out, err = self.run_job("echo $TORCH_NCCL_TRACE_BUFFER_SIZE; exit 7", folder="file/run")
        self.assertEqual((status, out), (7, "2000\n"))
        self.assertIn("file/run: Not a directory. The command runs", err)

    def test_a_supervisor_that_is_killed(self):
        process = self.start("echo ready; cat")
        self.read_until(process.stdout, "ready\n")
        process.kill()
        process.wait(PATIENCE)
        self.assertEqual(self.finish(process, b"alive\n")[1], "alive\n")

    def test_a_relay_that_is_killed(self):
        process = self.start("echo ready; cat")
        self.read_until(process.stdout, "ready\n")
        relays = self.children(process, "culprit")
        # The supervisor's newest child may not have become `cat` yet.
        self.assertGreaterEqual(len(relays), 2)
        for relay in relays:
            os.kill(relay, signal.SIGKILL)
        while any(Path(f"/proc/{relay}").exists() for relay in relays) and process.poll() is None:
            time.sleep(0.01)
        self.assertEqual(self.finish(process, b"alive\n"), (0, "alive\n", ""))

    def test_wrong_usage_runs_nothing(self):
        for duration in ("soon", "0", "5x", "1m5", "-1s", "nan", ""):
            with self.subTest(duration):
                status, out, err = self.run_job("echo ran", "--hang-after", duration)
                self.assertEqual((status, out, "--hang-after" in err), (2, "", True))


class Settings(Running):
    def settings(self, **given):
        return dict(line.split("=", 1) for line in self.run_job(["env"], env=given)[1].splitlines())

    def test_doctor_has_nothing_to_add(self):
        for flags in ([], ["--torch", "2.4"], ["--torch", "2.10"], ["--torch", "2.15"]):
            with self.subTest(flags):
                out = self.run_job([CULPRIT, "doctor", *flags])[1]
                self.assertIn("A hang would leave the evidence", out)
                self.assertNotIn("export ", out)

    def test_dumps_and_nccls_lines_go_to_the_nodes_folder(self):
        found = self.settings()
        for name in ("TORCH_FR_DUMP_TEMP_FILE", "TORCH_NCCL_DEBUG_INFO_TEMP_FILE", "NCCL_DEBUG_FILE"):
            self.assertEqual(Path(found[name]).parent, self.attempt.resolve() / "n1")

    def test_the_users_own_are_kept_and_not_outweighed_by_another_name(self):
        given = {"TORCH_NCCL_TRACE_BUFFER_SIZE": "500", "TORCH_NCCL_DUMP_ON_TIMEOUT": "0", "NCCL_DEBUG": "WARN"}
        found = self.settings(**given)
        self.assertLessEqual({**given, "TORCH_FR_BUFFER_SIZE": "500"}.items(), found.items())
        self.assertNotIn("NCCL_DEBUG_FILE", found)

    def test_the_ranks_pipes_are_removed_at_the_end(self):
        status, out, _ = self.run_job('pipe=${TORCH_NCCL_DEBUG_INFO_PIPE_FILE:?}3.pipe; mkfifo "$pipe" && echo "$pipe"')
        self.assertEqual((status, Path(out.strip()).exists()), (0, False))

    def test_another_backend_gets_its_own_names(self):
        self.assertEqual(self.settings(ASCEND_HOME="/x")["TORCH_HCCL_ENABLE_MONITORING"], "1")
        self.assertNotIn("TORCH_HCCL_ENABLE_MONITORING", self.settings())


class Failure(Running):
    def test_the_verdict_and_the_command_that_repeats_it(self):
        status, out, err = self.run_job(JOB_THAT_FAILS)
        self.assertEqual((status, out), (1, ""))
        self.assertIn(VERDICT, err)
        self.assertIn("8 of 8 dumps", err)
        self.assertIn("to ask again: culprit run/attempt_0\n", err)
        for folder in (self.attempt, self.attempt.parent):
            found = report(folder)
            self.assertEqual((found["summary"].startswith(VERDICT), found["skipped"]), (True, []))

    def test_the_printed_verdict_is_not_taken_for_the_jobs_output(self):
        log = CASES / "nccl-2.5-host-stall-logs-only" / "job" / "train.log"
        (self.scratch / "train.log").write_text(self.run_job(f"cat '{log}' >&2; false")[2], "latin-1")
        self.assertEqual(report("train.log", cwd=self.scratch), report("train.log", cwd=log.parent))

    def test_the_hosts_state_is_saved_and_what_is_missing_is_said(self):
        self.tool("dmesg", "echo '[1.0] booted'")
        self.tool("ibstat", "echo 'no device' >&2; exit 1")
        err = self.run_job("false")[2]
        self.assertEqual((self.attempt / "n1/hosts/n1/kernel.log").read_text(), "[1.0] booted\n")
        self.assertIn("not saved: ibstat.txt (exit 1: no device)\n", err)

    def test_dumps_that_the_user_sent_elsewhere_are_copied(self):
        err = self.run_job(JOB_THAT_FAILS, env={"TORCH_FR_DUMP_TEMP_FILE": f"{self.scratch}/mine_"})[2]
        self.assertIn("8 of 8 dumps", err)
        self.assertEqual(len(list(self.scratch.glob("mine_*"))), 8)

    def test_a_failure_with_a_healthy_log_is_not_called_healthy(self):
        err = self.run_job('for n in 1 2 3 4; do echo "[rank0]: step $n | loss 2.5"; done; exit 9')[2]
        self.assertIn("exited with 9.\nculprit: nothing in its output", err)
        self.assertIn("its files are in run/attempt_0\n", err)
        self.assertNotIn("No sign of failure", err)


class Folders(Running):
    def slurm(self, node, restart=0):
        return {
            "SLURM_JOB_ID": "48213",
            "SLURM_STEP_ID": "0",
            "SLURM_RESTART_COUNT": str(restart),
            "SLURM_STEP_NUM_TASKS": "2",
            "SLURMD_NODENAME": node,
        }

    def saved(self, root):
        return {str(log.parent.relative_to(root)): log.read_text().strip() for log in root.rglob("stdout.log")}

    def test_the_default_is_named_after_the_time(self):
        self.run_job("true", folder=None)
        (folder,) = (self.scratch / "culprit-runs").iterdir()
        self.assertRegex(folder.name, r"^\d{8}-\d{6}$")

    def test_a_restart_is_a_new_attempt_even_under_a_new_name(self):
        for number, node in enumerate(["n1", "n1", "pod-x"]):
            self.run_job(f"echo {number}", env={"SLURMD_NODENAME": node})
        self.assertEqual(
            self.saved(self.scratch / "run"), {"attempt_0/n1": "0", "attempt_1/n1": "1", "attempt_2/pod-x": "2"}
        )

    def test_nodes_that_start_together_share_an_attempt_and_a_requeued_job_has_another(self):
        for restart, nodes in enumerate(["abcd", "efga"]):
            started = [self.start(f"echo {restart}", folder=None, env=self.slurm(node, restart)) for node in nodes]
            self.assertEqual([self.finish(process)[0] for process in started], [0] * 4)
        expected = {f"attempt_{n}/{node}": str(n) for n, nodes in enumerate(["abcd", "efga"]) for node in nodes}
        self.assertEqual(self.saved(self.scratch / "culprit-runs" / "48213"), expected)

    def test_the_tasks_of_one_node_have_a_folder_each(self):
        for task in "01":
            self.run_job(f"echo {task}", env={**self.slurm("a"), "SLURM_LOCALID": task})
        self.assertEqual(self.saved(self.attempt), {"a": "0", "a.task1": "1"})

    def test_a_node_says_that_it_sees_a_part_and_the_last_gives_the_whole(self):
        first = self.run_job(node_that_fails(1), env=self.slurm("gpu-node-01"))[2]
        self.assertIn("this node sees only its part", first)
        self.assertIn("once every node has ended: culprit run/attempt_0\n", first)
        last = self.run_job(node_that_fails(2), env=self.slurm("gpu-node-02"))[2]
        self.assertIn("this verdict is of the whole job", last)
        self.assertIn(VERDICT, last)

    def test_torchruns_own_count_of_nodes(self):
        self.assertIn("sees only its part", self.run_job(["sh", "-c", "false", "torchrun", "--nnodes=2"])[2])


class Silence(Running):
    def start_with_ranks(self, command, dumps):
        """`dumps` has, for each rank, what it answers in turn. The ranks are there before the first silence begins."""
        self.node = Node(self)
        for rank, answers in dumps.items():
            self.node.start(
                rank, *answers, write=lambda path, dump: (self.attempt / "n1" / path.name).write_bytes(dump)
            )
        pipes = {"TORCH_NCCL_DEBUG_INFO_PIPE_FILE": f"{self.node.folder}/pipe_"}
        return self.start(command, "--hang-after", "0.2s", env=pipes)

    def test_a_hung_job_gets_a_verdict_and_is_left_running(self):
        process = self.start_with_ranks("cat", {rank: [dump] for rank, dump in HUNG.items()})
        said = self.read_until(process.stderr, "the verdict ends\n")
        self.assertRegex(said, r"Rank 6 on \S+ never joined")
        self.assertIn("culprit run/snapshots/attempt_0/digests", said)
        self.assertEqual(self.finish(process), (0, "", ""))
        found = report(self.scratch / "run/snapshots/attempt_0/digests")
        self.assertEqual((found["failure"], found["culprits"][0]["rank"]), ("hang", 6))
        # The job went on, so these dumps would mislead about a later failure.
        self.assertEqual(list(self.attempt.rglob("rank_*")), [])

    def test_a_quiet_job_that_is_busy_is_asked_again(self):
        process = self.start_with_ranks("cat", {rank: [a_step_earlier(dump), dump] for rank, dump in RUNNING.items()})
        self.assertIn("The job is busy", self.read_until(process.stderr, "the verdict ends\n"))
        self.assertIn("failure     hang", self.read_until(process.stderr, "the verdict ends\n"))
        self.assertEqual(self.finish(process)[0], 0)

    def test_a_snapshot_that_gets_no_answer_holds_up_neither_a_signal_nor_the_end(self):
        process = self.start_with_ranks(["cat"], {0: [None]})
        while not self.node.requests and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)
        self.assertNotIn("no rank answered", self.finish(process)[2])

    def test_without_pipes_it_says_what_to_run_after_each_silence(self):
        process = self.start("cat", "--hang-after", "0.2")
        for _ in range(2):
            said = self.read_until(process.stderr, "the verdict ends\n")
            self.assertIn("py-spy dump", said)
            self.assertNotIn("No sign of failure", said)
            process.stdin.write(b"step 1 | loss 2.5\n")
        self.assertEqual(self.finish(process)[0], 0)
