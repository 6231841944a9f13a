"""Flight-recorder dumps of a Job. Ranks that did the same share one byte template."""

from __future__ import annotations

import operator
import random
import struct
from functools import cache
from pathlib import Path
from typing import Any

from job_model import DESCRIPTIONS, MS, TIMEOUT_MS, US, Job, stack
from torch_pickle import Writer, shared_frames

WATCHDOG_POLL_NS = 100 * MS
THREAD_ID_MARK = "1" * 15


class Template:
    """The `entries` part of a dump, with holes for its timestamps."""

    def __init__(self, body: bytes, offsets: list[int]) -> None:
        starts = [0, *(offset + 8 for offset in offsets)]
        pieces = [body[start:end] for start, end in zip(starts, [*offsets, len(body)], strict=True)]
        self.times = [struct.unpack_from("<q", body, offset)[0] for offset in offsets]
        self.layout = struct.Struct("<" + "q".join(f"{len(piece)}s" for piece in pieces))
        self.fields: list[bytes | int] = [0] * (2 * len(pieces) - 1)
        self.fields[::2] = pieces

    def fill(self, offset_ns: int, jitter_ns: list[int], thread_id: int) -> bytes:
        self.fields[1::2] = [t + offset_ns for t in map(operator.add, self.times, jitter_ns)]
        body = self.layout.pack(*self.fields)
        return body.replace(THREAD_ID_MARK.encode(), b"%d" % thread_id, 1)


@cache
def rank_list(ranks: range) -> str:
    return str(list(ranks))


def header(job: Job, rank: int) -> dict[str, Any]:
    groups, stage, progress = job.groups[rank], job.stage(rank), job.progress[rank]
    enqueued = job.counts(stage, progress.enqueued)
    completed = job.counts(stage, progress.completed)
    return {
        "version": "2.10",
        "pg_config": {
            g.name: {"name": g.name, "desc": DESCRIPTIONS[g.kind], "ranks": rank_list(g.ranks)}
            for g in sorted(groups.values(), key=lambda g: g.name)
        },
        "comm_lib_version": "2.27.5",
        "pg_status": {
            str(pg_id): {
                "last_enqueued_collective": enqueued[kind],
                "last_started_collective": -1,
                "last_completed_collective": completed[kind],
            }
            for pg_id, kind in enumerate(groups)
        },
    }


def entry(job: Job, rank: int, index: int) -> dict[str, Any]:
    groups, stage, progress = job.groups[rank], job.stage(rank), job.progress[rank]
    call = job.call(stage, index, progress)
    done, is_p2p = index < progress.completed, call.peer is not None
    route = {"send": f" {stage}->{call.peer}", "recv": f" {stage}<-{call.peer}"}.get(call.name, "")
    seen_done_ns = (call.done_ns // WATCHDOG_POLL_NS + 1) * WATCHDOG_POLL_NS
    return {
        "frames": stack(call.name, call.site),
        "record_id": index,
        "pg_id": list(groups).index(call.kind),
        "process_group": (groups[call.kind].name, DESCRIPTIONS[call.kind]),
        "thread_name": "python",
        "thread_id": THREAD_ID_MARK,
        "collective_seq_id": 0 if is_p2p else call.count,
        "p2p_seq_id": call.count if is_p2p else 0,
        "op_id": call.count,
        "profiling_name": f"nccl:{call.name}{route}",
        "time_created_ns": call.created_ns,
        "input_sizes": [list(call.input_size)],
        "input_dtypes": [call.dtype],
        "output_sizes": [list(call.output_size)],
        "output_dtypes": [call.dtype],
        "state": "completed" if done else "scheduled",
        "time_discovered_started_ns": None,
        "time_discovered_completed_ns": seen_done_ns if done else None,
        "retired": done,
        "timeout_ms": TIMEOUT_MS,
        "is_p2p": is_p2p,
    }


def make_template(job: Job, rank: int, writer: Writer) -> Template:
    """Continues a writer that has written the rank's header."""
    end = job.progress[rank].enqueued
    entries = [entry(job, rank, index) for index in range(end - job.entries, end)]
    start = len(writer.out)
    writer.shared = shared_frames(entries)
    writer.write_items({"entries": entries})
    writer.close_root()
    offsets = [offset - start for offset in writer.long_offsets if offset >= start]
    return Template(bytes(writer.out[start:]), offsets)


def write_dumps(job: Job, folder: Path, ranks: range) -> None:
    rng = random.Random(job.seed)
    jitter_ns = [rng.randrange(80 * US) for _ in range(2 * job.entries + 1021)]
    templates: dict[object, Template] = {}
    for rank in ranks:
        writer = Writer()
        writer.open_root()
        writer.write_items(header(job, rank))
        head = bytes(writer.out)
        # Entries refer to the header's strings by memo slot, so the slots are part of the key.
        groups = job.groups[rank].values()
        names = ["name", *(text for g in groups for text in (g.name, DESCRIPTIONS[g.kind]))]
        slots = tuple(writer.memo[name] for name in names)
        key = (job.stage(rank), job.progress[rank], len(writer.memo), slots)
        if key not in templates:
            templates[key] = make_template(job, rank, writer)
        thread_id = 139_700_000_000_000 + (rank * 2_654_435_761 % 200_000_000) * 4096 + 1856
        body = templates[key].fill(job.clock_offset_ns(rank), jitter_ns[rank % 1021 :], thread_id)
        (folder / f"nccl_trace_rank_{rank}").write_bytes(head + body)
