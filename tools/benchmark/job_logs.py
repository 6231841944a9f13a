"""One merged log per node of a Job: filler first, the failure at the end."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from job_model import (
    DESCRIPTIONS,
    MS,
    RANKS_PER_NODE,
    SECOND,
    START_NS,
    TIMEOUT_MS,
    TORCH,
    TRAINER,
    US,
    Call,
    Job,
    stack,
)

Event = tuple[int, str]  # time, whole lines

CHUNK_BYTES = 4 << 20
ABORT_DELAY_NS = 60 * SECOND
OP_TYPES = {
    "all_reduce": "ALLREDUCE",
    "_all_gather_base": "_ALLGATHER_BASE",
    "_reduce_scatter_base": "_REDUCE_SCATTER_BASE",
    "send": "SEND",
    "recv": "RECV",
}
NCCL_NAMES = {
    "all_reduce": "AllReduce",
    "_all_gather_base": "AllGather",
    "_reduce_scatter_base": "ReduceScatter",
    "send": "Send",
    "recv": "Recv",
}
NATIVE_STACK = (
    "Exception raised from checkTimeout at /pytorch/torch/csrc/distributed/c10d/"
    "ProcessGroupNCCL.cpp:691 (most recent call first):\n"
    f"frame #0: <unknown function> + 0x8f8bc (0x7f21beced8bc in {TORCH}/lib/libc10.so)\n"
    "frame #1: c10d::ProcessGroupNCCL::Watchdog::runLoop() + 0x1872 "
    f"(0x7f213bc73852 in {TORCH}/lib/libtorch_cuda.so)\n"
    "frame #2: c10d::ProcessGroupNCCL::Watchdog::run() + 0x11d "
    f"(0x7f213bc74f9d in {TORCH}/lib/libtorch_cuda.so)\n"
    "frame #3: <unknown function> + 0x891f5 (0x7f21c09811f5 in /lib/x86_64-linux-gnu/libc.so.6)\n"
)
# Harmless lines, some with words that also occur in real failures.
WARNINGS = (
    f"{TORCH}/utils/checkpoint.py:85: UserWarning: no input of this block needs a gradient\n  warnings.warn(",
    f"{TRAINER}/model/attention.py:212: FutureWarning: this kernel option will be removed\n"
    "  out = fused_attention(q, k, v, causal=True)",
    "WARNING data.shards: read of shard 01873 hit its timeout after 30.0s, retrying (1/5)",
    "WARNING metrics.upload: ConnectionError from the metrics sink, will retry in 4s",
    "WARNING optim.scaler: gradient overflow, skipping the update and halving the loss scale",
    "INFO checkpoint: async save finished in 41.2s, 0 errors",
    "INFO memory: allocated 61.4 GiB, reserved 70.9 GiB, CUDA malloc retries 0",
)


@lru_cache(maxsize=4096)
def _clock(seconds: int, layout: str) -> str:
    return time.strftime(layout, time.gmtime(seconds))


def glog_time(ns: int) -> str:
    return _clock(ns // SECOND, "%m%d %H:%M:%S")


def pid(rank: int) -> int:
    return 41_000 + rank % RANKS_PER_NODE


def pg_prefix(job: Job, rank: int, kind: str) -> str:
    group, pg_id = job.groups[rank][kind], list(job.groups[rank]).index(kind)
    place = group.ranks.index(rank)
    return f"[PG ID {pg_id} PG GUID {group.name}({DESCRIPTIONS[kind]}) Rank {place}]"


def error(rank: int, ns: int, source_line: int, text: str) -> Event:
    stamp = f"{glog_time(ns).lstrip('0')}.{ns % SECOND:09d}"
    return ns, f"[rank{rank}]:[E{stamp} ProcessGroupNCCL.cpp:{source_line}] {text}\n"


@lru_cache(maxsize=1024)
def _coll_ends(host: str, local_rank: int, kind: str, size: int) -> tuple[str, str]:
    comm = 0x55D0_1000_0000 + local_rank * 0x100_0000 + list(DESCRIPTIONS).index(kind) * 0x9_4000
    return (
        f"{host}:{pid(local_rank)}:{pid(local_rank)} [{local_rank}] NCCL INFO ",
        f" comm {comm:#x} [nranks={size}] stream {comm + 0x3_2D40:#x}\n",
    )


def coll_lines(host: str, local_ranks: Iterable[int], call: Call, size: int) -> list[str]:
    """What NCCL_DEBUG=INFO with NCCL_DEBUG_SUBSYS=COLL prints for one call."""
    count = min(math.prod(call.input_size), math.prod(call.output_size))
    buffer = 0x7F30_0000_0000 + call.count * 7919 % 4096 * 0x20_0000
    middle = (
        f"{NCCL_NAMES[call.name]}: opCount {call.count - 1:x} sendbuff {buffer:#x} "
        f"recvbuff {buffer + 0x4000_0000:#x} count {count} "
        f"datatype {7 if call.dtype == 'Float' else 9} op 0 root {call.peer or 0}"
    )
    return [middle.join(_coll_ends(host, r, call.kind, size)) for r in local_ranks]


def first_pending(job: Job, rank: int) -> list[tuple[int, Call]]:
    """The oldest pending call of each of the rank's groups, with the time it times out."""
    progress = job.progress[rank]
    calls: dict[str, Call] = {}
    for index in range(progress.completed, progress.enqueued):
        call = job.call(job.stage(rank), index, progress)
        calls.setdefault(call.kind, call)
    late_ns = TIMEOUT_MS * MS + job.clock_offset_ns(rank) + rank * 37 % 100 * MS
    return [(call.created_ns + late_ns, call) for call in calls.values()]


def timeout_text(job: Job, rank: int, ns: int, call: Call) -> str:
    place = job.groups[rank][call.kind].ranks.index(rank)
    return (
        f"[Rank {place}] Watchdog caught collective operation timeout: "
        f"WorkNCCL(SeqNum={call.count}, OpType={OP_TYPES[call.name]}, "
        f"NumelIn={math.prod(call.input_size)}, NumelOut={math.prod(call.output_size)}, "
        f"Timeout(ms)={TIMEOUT_MS}) ran for "
        f"{(ns - call.created_ns - job.clock_offset_ns(rank)) // MS} milliseconds before timing out."
    )


@cache
def stack_text(name: str, site: str) -> str:
    frames = enumerate(stack(name, site))
    return "".join(f"#{i} {f['name']} from {f['filename']}:{f['line']}\n" for i, f in frames)


def watchdog_events(job: Job, rank: int, signal: tuple[int, int]) -> Iterator[Event]:
    """`signal` is the time and rank of the job's first timeout."""
    stage, progress = job.stage(rank), job.progress[rank]
    enqueued = job.counts(stage, progress.enqueued)
    completed = job.counts(stage, progress.completed)
    pending = first_pending(job, rank)
    for number, (ns, call) in enumerate(pending):
        prefix = pg_prefix(job, rank, call.kind)
        status = (
            f"{prefix}  failure detected by watchdog at work sequence id: {call.count} PG status: "
            f"last enqueued work: {enqueued[call.kind]}, last completed work: {completed[call.kind]}"
        )
        trace = f"Stack trace of the failed collective: \n{stack_text(call.name, call.site)}"
        yield error(rank, ns, 688, timeout_text(job, rank, ns, call))
        yield error(rank, ns + 20 * US, 2277, status)
        yield error(rank, ns + 60 * US, 735, trace)
        if number == 0:
            yield error(rank, ns + 90 * US, 2610, f"{prefix} First PG on this rank to signal dumping.")

    prefix = pg_prefix(job, rank, "world")
    ns = signal[0] + (1 + rank * 613 % 1000) * MS
    source = "this local rank"
    if not pending or pending[0][0] > ns:
        source = f" rank {signal[1]}"
        observed = "Observed flight recorder dump signal from another rank via TCPStore."
        yield error(rank, ns, 1825, f"{prefix} {observed}")
    received = (
        f"{prefix} Received a dump signal due to a collective timeout from {source} and we will "
        f"try our best to dump the debug info. Last enqueued NCCL work: {enqueued['world']}, "
        f"last completed NCCL work: {completed['world']}.This is most likely caused by incorrect "
        "usages of collectives, e.g., wrong sizes used across ranks, the order of collectives is "
        "not same for all ranks or the scheduled collective, for some reason, didn't run. "
        "Additionally, this can be caused by GIL deadlock or other reasons such as network errors "
        "or bugs in the communications library (e.g. NCCL), etc. "
    )
    dumping = "ProcessGroupNCCL preparing to dump debug info. Include stack trace: 1"
    yield error(rank, ns + 150 * US, 1890, received)
    yield error(rank, ns + 400 * US, 1606, f"{prefix} {dumping}, only active collectives: 0")


def teardown_events(job: Job, ranks: range) -> Iterator[Event]:
    """The node's first rank to time out aborts, and its launcher ends the others."""
    timeouts = [(p[0][0], rank, p[0][1]) for rank in ranks if (p := first_pending(job, rank))]
    if not timeouts:
        return
    timeout_ns, rank, call = min(timeouts, key=lambda timeout: timeout[:2])
    ns = timeout_ns + ABORT_DELAY_NS
    own = f"[Rank {job.groups[rank][call.kind].ranks.index(rank)}]"
    failed = (
        f"{own} Some NCCL operations have failed or timed out. Due to the asynchronous nature of "
        "CUDA kernels, subsequent GPU operations might run on corrupted/incomplete data."
    )
    ending = f"{own} To avoid data inconsistency, we are taking the entire process down."
    thrown = (
        f"{pg_prefix(job, rank, call.kind)} Process group watchdog thread terminated with "
        f"exception: {timeout_text(job, rank, timeout_ns, call)}\n{NATIVE_STACK}"
    )
    yield error(rank, ns, 749, failed)
    yield error(rank, ns + 20 * US, 763, ending)
    yield error(rank, ns + MS, 2093, thrown)
    yield (
        ns + 2 * MS,
        (f"terminate called after throwing an instance of 'c10::DistBackendError'\n  what():  {thrown}\n"),
    )
    ns += SECOND
    agent = (
        f"{glog_time(ns)}.{ns % SECOND // MS:03d}000 40960 "
        "site-packages/torch/distributed/elastic/multiprocessing/api.py"
    )
    lines = [f"W{agent}:1010] Sending process {pid(r)} closing signal SIGTERM" for r in ranks if r != rank]
    lines += [
        f"E{agent}:984] failed (exitcode: -6) local_rank: {rank % RANKS_PER_NODE} "
        f"(pid: {pid(rank)}) of binary: /opt/venv/bin/python",
        "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ",
        "=" * 60,
        "pretrain.py FAILED",
        "-" * 60,
        "Failures:\n  <NO_OTHER_FAILURES>",
        "-" * 60,
        "Root Cause (first observed failure):\n[0]:",
        f"  time      : {_clock(ns // SECOND, '%Y-%m-%d_%H:%M:%S')}",
        f"  host      : {job.host(rank)}",
        f"  rank      : {rank} (local_rank: {rank % RANKS_PER_NODE})",
        f"  exitcode  : -6 (pid: {pid(rank)})",
        "  error_file: <N/A>",
        f"  traceback : Signal 6 (SIGABRT) received by PID {pid(rank)}",
        "=" * 60,
    ]
    yield ns, "\n".join(lines) + "\n"


def last_coll_events(job: Job, rank: int) -> Iterator[Event]:
    progress = job.progress[rank]
    for index in range(progress.completed - 2, progress.enqueued):
        call = job.call(job.stage(rank), index, progress)
        size = len(job.groups[rank][call.kind].ranks)
        yield call.created_ns, coll_lines(job.host(rank), [rank % RANKS_PER_NODE], call, size)[0]


def ending(job: Job, ranks: range, signal: tuple[int, int] | None, nccl_debug: bool) -> bytes:
    events: list[Event] = []
    for rank in ranks if nccl_debug else ():
        events += last_coll_events(job, rank)
    if signal is None:
        end_ns = START_NS + job.last_step * job.step_ns
        events += [(end_ns, f"[rank{r}]: INFO finished after {job.last_step} steps\n") for r in ranks]
    else:
        for rank in ranks:
            events += watchdog_events(job, rank, signal)
        events += teardown_events(job, ranks)
    events.sort(key=lambda event: event[0])
    return "".join(text for _, text in events).encode()


def filler_chunks(job: Job, size: int, local_ranks: int, nccl_debug: bool) -> Iterator[bytes]:
    """About `size` bytes, as %-templates over `host` and the local ranks `0` to `7`."""
    rng = random.Random(job.seed)
    sizes = {kind: len(group.ranks) for kind, group in job.groups[0].items()}
    program_length, planned = len(job.programs[0]), 2 * job.last_step
    bars = [("\u2588" * (percent // 10)).ljust(10) for percent in range(101)]
    written = 0
    while written < size:
        chunk, chunk_end = bytearray(), min(size - written, CHUNK_BYTES)
        while len(chunk) < chunk_end:
            # All local ranks reach the same point and log it.
            index = (written + len(chunk)) * (job.last_step - 1) * program_length // size
            step, call = index // program_length + 1, job.call(0, index)
            seconds = (call.created_ns - START_NS) // SECOND
            stamp = _clock(call.created_ns // SECOND, "%Y-%m-%d %H:%M:%S")
            draw = rng.random()
            if nccl_debug and call.kind in ("world", "dp", "tp") and rng.random() < 0.6:
                lines = coll_lines("%(host)s", range(local_ranks), call, sizes[call.kind])
            elif draw < 0.6:
                text = (
                    f"{stamp},{rng.randrange(1000):03d} INFO step {step}/{planned} | "
                    f"lr {3e-4 * (1 - step / planned):.3e} | grad_norm {rng.random() * 2:.3f} | "
                    f"tokens/s {rng.randrange(9000, 9900)} | mfu {40 + rng.random() * 3:.1f}%% | loss "
                    f"{2 + 9 / (1 + step / 50):.2f}"
                )
                lines = [f"[rank%({r})d]: {text}{rng.getrandbits(13)}\n" for r in range(local_ranks)]
            elif draw < 0.9:
                percent = 100 * step // planned
                text = (
                    f"\rtrain: {percent:3d}%%|{bars[percent]}| {step}/{planned} "
                    f"[{seconds // 60:02d}:{seconds % 60:02d}<{(planned - step) // 60:02d}:00, "
                    f"{job.step_ns / SECOND:5.2f}s/it, loss=2."
                )
                lines = [f"{text}{rng.getrandbits(10)}]" for _ in range(8)] + ["\n"]
            else:
                text = rng.choice(WARNINGS)
                lines = [f"[rank%({r})d]: {text}\n" for r in range(local_ranks)]
            chunk += "".join(lines).encode()
        written += len(chunk)
        yield bytes(chunk)


def write_logs(job: Job, folder: Path, total_bytes: int, nccl_debug: bool) -> None:
    """The failure is always written in full; filler makes up the rest of `total_bytes`."""
    nodes = [range(r, min(r + RANKS_PER_NODE, job.ranks)) for r in range(0, job.ranks, RANKS_PER_NODE)]
    paths = [folder / f"{job.host(ranks[0])}.log" for ranks in nodes]
    timeouts = ((p[0][0], rank) for rank in range(job.ranks) if (p := first_pending(job, rank)))
    signal = min(timeouts, default=None)

    for path, ranks in zip(paths, nodes, strict=True):
        started = "[rank{0}]: INFO started rank {0} of {1} on {2}, local rank {3}\n"
        lines = (started.format(r, job.ranks, job.host(r), r % RANKS_PER_NODE) for r in ranks)
        path.write_text("".join(lines))

    filler_size = total_bytes // len(nodes) - len(ending(job, nodes[0], signal, nccl_debug))
    for chunk in filler_chunks(job, filler_size, len(nodes[0]), nccl_debug):
        for path, ranks in zip(paths, nodes, strict=True):
            names: dict[bytes, bytes | int] = {b"%d" % i: rank for i, rank in enumerate(ranks)}
            names[b"host"] = job.host(ranks[0]).encode()
            with path.open("ab") as log:
                log.write(chunk % names)

    for path, ranks in zip(paths, nodes, strict=True):
        with path.open("ab") as log:
            log.write(ending(job, ranks, signal, nccl_debug))
