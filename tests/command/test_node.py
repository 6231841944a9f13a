"""culprit-node by itself, with stand-ins for the tools that it calls."""

import os
import shutil
import subprocess

from support import CULPRIT, JOB, ROOT, WithScratch, report

LOST = "Unable to determine the device handle for GPU1: 0000:0F:00.0: Unknown Error"


class OnANode(WithScratch):
    def collect(self, nvidia_smi, *options, **settings):
        """Returns the node's raw folder and its status."""
        tools = self.scratch / "tools"
        tools.mkdir()
        for name in ("nvidia-smi", "dmesg", "journalctl", "ibstat"):
            (tools / name).write_text(f"#!/bin/sh\n{nvidia_smi if name == 'nvidia-smi' else 'exit 1'}\n")
            (tools / name).chmod(0o755)
        folder = self.scratch / "out"
        options = ["--name", "n1", "--culprit", CULPRIT, "--command-timeout", "2", *options]
        places = dict.fromkeys(("TORCH_FR_DUMP_TEMP_FILE", "TORCH_NCCL_DEBUG_INFO_TEMP_FILE"), f"{self.scratch}/none_")
        env = {**os.environ, **places, **settings, "PATH": f"{tools}:{os.environ['PATH']}"}
        subprocess.run([ROOT / "tools" / "slurm" / "culprit-node", *options, folder], env=env, check=True)
        return folder / "raw" / "n1", (folder / "status" / "n1").read_text()


class FailingNvidiaSmi(OnANode):
    def test_what_it_printed_is_kept_and_the_status_has_its_error(self):
        raw, status = self.collect(f"echo '=NVSMI LOG='; echo '{LOST}' >&2; exit 15")
        self.assertEqual((raw / "nvidia-smi.txt").read_text(), f"=NVSMI LOG=\n{LOST}\n")
        self.assertIn(f"nvidia-smi.txt\tfailed\texit 15: {LOST}", status)
        self.assertIn("no longer answers nvidia-smi", report(JOB, raw / "nvidia-smi.txt")["host_events"][0]["what"])

    def test_silence_leaves_no_file(self):
        raw, _ = self.collect("exit 9")
        self.assertFalse((raw / "nvidia-smi.txt").exists())

    def test_half_a_report_leaves_no_file(self):
        raw, status = self.collect("echo half; exec sleep 30")
        self.assertFalse((raw / "nvidia-smi.txt").exists())
        self.assertIn("nvidia-smi.txt\ttimed-out", status)


class Dumps(OnANode):
    def test_they_are_found_under_a_backends_own_name(self):
        for name in ("hccl_0", "comms_1"):
            shutil.copy(JOB / f"nccl_trace_rank_{name[-1]}", self.scratch / name)
        raw, _ = self.collect(
            "exit 9",
            *("--dumps-on", "local", "--since", "0"),
            TORCH_HCCL_DEBUG_INFO_TEMP_FILE=f"{self.scratch}/hccl_",
            TORCHCOMM_FR_DUMP_TEMP_FILE=f"{self.scratch}/comms_",
        )
        self.assertLessEqual({"hccl_0", "comms_1"}, {path.name for path in raw.rglob("*")})
