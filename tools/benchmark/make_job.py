#!/usr/bin/env python3
"""Writes OUT/job/ and OUT/truth.json for a synthetic NCCL job of any size.

The same arguments give the same bytes. A dump takes about 210 bytes an entry plus 7 bytes for each rank of the job,
so use --no-dumps for very many ranks. These jobs measure speed and memory; accuracy is judged on the recorded ones.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from job_dumps import write_dumps
from job_logs import write_logs
from job_model import RANKS_PER_NODE, Job


def truth(job: Job) -> dict[str, Any]:
    story = f"TP {job.tp} x PP {job.pp} x DP {job.dp}. "
    healthy, decidable = job.fault == "none", True
    if healthy:
        story += "The job is healthy."
    else:
        call = job.programs[job.stage(job.culprit)][job.fault_place()]
        group = job.groups[job.culprit][call.kind]
        deed = "never issues" if job.fault == "host_stall" else "issues another collective for"
        story += (
            f"After {job.last_step} steps rank {job.culprit} {deed} {call.name} on group "
            f"{group.name}; the wait spreads to every rank."
        )
        decidable = job.fault == "host_stall" or len(group.ranks) > 2  # one against one is a tie
    return {
        "story": story,
        "origin": "generated",
        "torch": "2.10.0",
        "backend": "nccl",
        "world_size": job.ranks,
        "failure": ["none" if healthy else "watchdog_timeout"],
        "cause": [job.fault],
        "culprits": [] if healthy else [job.culprit],
        "culprit_hosts": [] if healthy else [job.host(job.culprit)],
        "decidable": decidable,
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("out", type=Path, metavar="OUT")
    add("--ranks", type=int, required=True, help="world size")
    add("--entries", type=int, default=2000, help="size of the ring buffer (default 2000)")
    add("--tp", type=int, default=8, help="tensor-parallel size (default 8)")
    add("--pp", type=int, default=1, help="pipeline stages (default 1)")
    add("--fault", choices=("host_stall", "collective_mismatch", "none"), default="host_stall")
    add("--culprit", type=int, default=0, help="global rank at fault (default 0)")
    add("--log-mb", type=float, default=0, help="pad the logs to about this many MB in all")
    add("--nccl-debug", action="store_true", help="add NCCL_DEBUG=INFO COLL lines to the logs")
    add("--no-dumps", action="store_true", help="write logs only")
    add("--seed", type=int, default=0)
    args = parser.parse_args()
    if min(args.tp, args.pp, args.entries) < 1 or args.ranks < 2:
        parser.error("--tp, --pp and --entries must be positive, and --ranks at least 2")
    if args.ranks % (args.tp * args.pp):
        parser.error("--ranks must be a multiple of --tp times --pp")
    if args.ranks > RANKS_PER_NODE and args.ranks % RANKS_PER_NODE:
        parser.error(f"--ranks must fill whole nodes of {RANKS_PER_NODE}, or fit on one")
    if not 0 <= args.culprit < args.ranks:
        parser.error("--culprit must be one of the ranks")
    if (args.out / "job").exists():
        parser.error(f"{args.out / 'job'} already exists")
    return args


def write_case(job: Job, out: Path, log_bytes: int = 0, nccl_debug: bool = False, with_dumps: bool = True) -> None:
    logs, dumps = out / "job" / "logs", out / "job" / "dumps"
    logs.mkdir(parents=True)
    write_logs(job, logs, log_bytes, nccl_debug)
    if with_dumps:
        dumps.mkdir()
        write_dumps(job, dumps, range(job.ranks))
    (out / "truth.json").write_text(json.dumps(truth(job), indent=2) + "\n")


def main() -> None:
    args = parse_arguments()
    job = Job(args.ranks, args.entries, args.tp, args.pp, args.fault, args.culprit, args.seed)
    write_case(job, args.out, int(args.log_mb * 1e6), args.nccl_debug, not args.no_dumps)


if __name__ == "__main__":
    main()
