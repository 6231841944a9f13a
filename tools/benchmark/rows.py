"""What is measured, against what, and the targets."""

from __future__ import annotations

import math
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace

from inputs import Case, Shape
from job_model import RANKS_PER_NODE
from measure import HERE, Command, Usage, compile_c, run
from rig import Rig, Unavailable
from table import Row, Target, at_least, at_most, memory_within, seconds, size

DUMPS = Shape(ranks=1024, pp=4, entries=2000)
LOGS = Shape(ranks=1024, log_mb=1000, nccl_debug=True)
MANY_RANKS = Shape(ranks=100_000, pp=2)
ALL_TIME_OUT = Shape(ranks=100_000, tp=1)
PACKED_LOG = Shape(ranks=8, tp=1, log_mb=500, nccl_debug=True)
SMALL_JOB = Shape(ranks=8, tp=1, log_mb=0.1)
ROUND_TRIP_MS = 5

# Needles of src/logs/catalog/. With many other dozens rg 13 leaves its SIMD search and is ten times slower, which
# would flatter us. After a change, check that rg is still about as fast as with one literal.
RG_LITERALS = (
    "aught collective operation timeout: ",
    "dump the debug info",
    "Cuda failure ",
    "Fatal Python error: ",
    "GLOBAL_RANK: ",
    "Node failure on ",
    "Remote daemon: ",
    "SLURM_JOB_ID",
    "Worker exit type: ",
    "kill event",
    "srun: error: ",
    "== FAILURES ==",
)


def dumps(rig: Rig) -> Row:
    shape = DUMPS.scaled(rig.scale)
    case = rig.inputs.job(shape)
    unpickle = Command([sys.executable, "-I", HERE / "unpickle.py", case.folder / "dumps"])
    ours, python = rig.stopwatch.compare(rig.json_report(case), unpickle)
    title = f"{_describe_dumps(shape)}, TP {shape.tp} x PP {shape.pp}, {size(case.size())}"
    return _faster(title, ours, "CPython only unpickling them, gc off", python, 15, memory_within(96, ours))


def many_dumps(rig: Rig) -> Row:
    small = DUMPS.scaled(rig.scale)
    large = replace(small, ranks=8 * small.ranks)
    ours, baseline = _compare_jobs(rig, large, small)
    return _slower(_describe_dumps(large), ours, f"{small.ranks:,} dumps", baseline, 12, memory_within(512, ours))


def logs(rig: Rig) -> Row:
    case = rig.inputs.job(LOGS.scaled(rig.scale))
    title = f"{size(case.size())} of logs in {len(case.files())} files"
    return _against_rg(rig, title, case, rig.json_report(case), limit=2.5, mib=96)


def one_log(rig: Rig) -> Row:
    case = rig.inputs.as_one_file(rig.inputs.job(LOGS.scaled(rig.scale)))
    return _against_rg(rig, f"{size(case.size())} of logs in one file", case, rig.json_report(case), limit=2.5, mib=96)


def gzipped_log(rig: Rig) -> Row:
    if rig.igzip is None:
        raise Unavailable("igzip, which comes with ISA-L, is not on PATH")
    plain = rig.inputs.job(replace(PACKED_LOG, log_mb=PACKED_LOG.log_mb * rig.scale))
    case = rig.inputs.gzipped(plain)
    ours, igzip = rig.stopwatch.compare(rig.json_report(case), Command([rig.igzip, "-t", *case.files()]))
    return _slower(f"One gzipped log of {size(plain.size())}", ours, "`igzip -t`", igzip, 1.3)


def many_jobs(rig: Rig) -> Row:
    count = max(3, round(10_000 * rig.scale))
    case = rig.inputs.as_many_jobs(rig.inputs.job(SMALL_JOB), count)
    (ours,) = rig.stopwatch.compare(rig.history(case, count))
    return Row(
        f"`history` of {count:,} failed jobs in one folder, {size(case.size() / count)} each",
        ours,
        targets=[at_most(60, ours.wall_seconds, " s"), memory_within(256, ours)],
    )


def many_ranks(rig: Rig) -> Row:
    small = MANY_RANKS.scaled(rig.scale / 10)
    large = replace(small, ranks=10 * small.ranks)
    row = _cpu_growth(rig, f"{large.ranks:,} ranks, logs only", large, f"{small.ranks:,} ranks", small, limit=13)
    return replace(row, targets=[*row.targets, memory_within(512, row.ours)])


def text_report(rig: Rig) -> Row:
    shape = ALL_TIME_OUT.scaled(rig.scale)
    case = rig.inputs.job(shape)
    title = f"{shape.ranks:,} ranks, logs only, as text"
    row = _against_rg(rig, title, case, rig.text_report(case), limit=8, mib=320)
    lines = rig.stopwatch.last_output().splitlines()
    fits_a_screen = [at_most(50, len(lines), " lines"), at_most(120, max(map(len, lines)), " columns")]
    return replace(row, targets=[*row.targets, *fits_a_screen])


def long_rings(rig: Rig) -> Row:
    small = Shape(ranks=64, pp=4, entries=5000).scaled(rig.scale)
    large = replace(small, entries=4 * small.entries)
    return _cpu_growth(rig, _describe_dumps(large), large, f"{small.entries:,} entries", small, limit=5.2)


def deep_chain(rig: Rig) -> Row:
    # With TP 2 the first stage stalls in its forward pass, and each later one waits for the one before it.
    # With TP 1 the fault would strike after the pipeline has drained. Only dumps show who waits for whom.
    def pipeline(stages: int) -> Shape:
        return Shape(ranks=2 * stages, tp=2, pp=stages, entries=20, culprit_place=0)

    stages = _whole_nodes(512 * rig.scale) // 2
    title = f"A chain of waits through {4 * stages:,} pipeline stages"
    # Every dump lists every rank, so four times the stages are seven times the bytes. Quadratic work would give 16.
    return _cpu_growth(rig, title, pipeline(4 * stages), f"{stages:,} stages", pipeline(stages), limit=8)


def many_groups(rig: Rig) -> Row:
    groups = _whole_nodes(8000 * rig.scale)
    title = f"{4 * groups:,} groups that time out, logs only"
    return _cpu_growth(rig, title, _twins(4 * groups), f"{groups:,} groups", _twins(groups), limit=5.2)


def groups_against_release(rig: Rig) -> Row:
    if rig.earlier is None:
        raise Unavailable("it needs a build of release 270a42c; see --earlier")
    groups = 4 * _whole_nodes(8000 * rig.scale)
    case = rig.inputs.job(_twins(groups))
    ours, earlier = rig.stopwatch.compare(rig.json_report(case), replace(rig, binary=rig.earlier).json_report(case))
    return _faster(f"{groups:,} groups that time out, logs only", ours, "release 270a42c", earlier, 4)


def digest_size(rig: Rig) -> Row:
    shape = replace(DUMPS, ranks=128, log_mb=50).scaled(rig.scale)
    raw = rig.inputs.job(shape)
    digests = _digest_each_node(rig, raw)
    (ours,) = rig.stopwatch.compare(rig.json_report(digests))
    smaller = raw.size() / digests.size()
    return Row(
        f"{len(digests.files())} digests, one a node, {size(digests.size())} in all",
        ours,
        f"their {shape.ranks} dumps and {shape.log_mb:g} MB of logs",
        size(raw.size()),
        f"{smaller:,.0f}x smaller",
        [at_least(50, smaller)],
    )


def digest_time(rig: Rig) -> Row:
    shape = DUMPS.scaled(rig.scale)
    raw = rig.inputs.job(shape)
    digests = _digest_each_node(rig, raw)
    ours, from_raw = rig.stopwatch.compare(rig.json_report(digests), rig.json_report(raw))
    return Row(
        f"{len(digests.files())} digests of {shape.ranks:,} dumps, {size(digests.size())}",
        ours,
        "the raw files",
        seconds(from_raw.wall_seconds),
        f"{from_raw.wall_seconds / ours.wall_seconds:.1f}x faster",
    )


def slow_storage(rig: Rig) -> Row:
    shape = DUMPS.scaled(rig.scale)
    case = rig.inputs.job(shape)
    shim = compile_c("slow_storage.c", rig.scratch / "slow_storage.so", "-shared", "-fPIC", "-ldl")
    counts = rig.scratch / "counts"
    settings = (f"SLOW_FOLDER={case.folder}", f"SLOW_MICROSECONDS={ROUND_TRIP_MS * 1000}", f"SLOW_COUNTS={counts}")
    (ours,) = rig.stopwatch.compare(rig.json_report(case, "env", f"LD_PRELOAD={shim}", *settings))
    if not counts.exists():
        raise Unavailable("LD_PRELOAD had no effect, as on a static binary")
    opens, stats, first_reads = map(int, counts.read_text().split())
    delays = (opens + stats + first_reads) * ROUND_TRIP_MS / 1000
    # Rounded, since the few folders are opened too.
    files = len(case.files())
    opens_a_file, stats_a_file = round(opens / files, 1), round(stats / files, 1)
    share = ours.wall_seconds / delays
    return Row(
        f"{shape.ranks:,} dumps, {ROUND_TRIP_MS} ms for each open, stat and first read: "
        f"{opens_a_file} opens and {stats_a_file} stats a file",
        ours,
        "the sum of those delays",
        seconds(delays),
        f"{share:.2f}x the time",
        [at_most(0.25, share), at_most(1, opens_a_file, " open"), at_most(1, stats_a_file, " stat")],
    )


def torchfrtrace(rig: Rig) -> Row:
    if rig.torchfrtrace is None:
        raise Unavailable("torchfrtrace, which comes with PyTorch, is not on PATH; see --torchfrtrace")
    shape = DUMPS.scaled(rig.scale)
    case = rig.inputs.job(shape)
    (ours,) = rig.stopwatch.compare(rig.json_report(case))
    theirs = rig.stopwatch.once(Command([rig.torchfrtrace, case.folder / "dumps", "--prefix", "nccl_trace_rank_"]))
    return Row(
        _describe_dumps(shape),
        ours,
        f"`torchfrtrace`, run once: {theirs.peak_mib:,.0f} MiB",
        seconds(theirs.wall_seconds),
        f"{theirs.wall_seconds / ours.wall_seconds:,.0f}x faster",
    )


ROWS: dict[str, Callable[[Rig], Row]] = {
    "dumps": dumps,
    "many-dumps": many_dumps,
    "logs": logs,
    "one-log": one_log,
    "gzipped-log": gzipped_log,
    "many-jobs": many_jobs,
    "many-ranks": many_ranks,
    "text-report": text_report,
    "long-rings": long_rings,
    "deep-chain": deep_chain,
    "many-groups": many_groups,
    "groups-against-release": groups_against_release,
    "digest-size": digest_size,
    "digest-time": digest_time,
    "slow-storage": slow_storage,
    "torchfrtrace": torchfrtrace,
}


def _describe_dumps(shape: Shape) -> str:
    return f"{shape.ranks:,} dumps of {shape.entries:,} entries"


def _whole_nodes(ranks: float) -> int:
    return math.ceil(ranks / RANKS_PER_NODE) * RANKS_PER_NODE


def _twins(groups: int) -> Shape:
    """Logs name only the groups that time out. Of two wide replicas one stalls, and each rank of the other waits for
    its twin in a group of their own."""
    return Shape(ranks=2 * groups, tp=groups)


def _compare_jobs(rig: Rig, *shapes: Shape) -> list[Usage]:
    return rig.stopwatch.compare(*(rig.json_report(rig.inputs.job(shape)) for shape in shapes))


def _faster(title: str, ours: Usage, name: str, baseline: Usage, least: float, *more: Target) -> Row:
    ratio = baseline.wall_seconds / ours.wall_seconds
    targets = [at_least(least, ratio), *more]
    return Row(title, ours, name, seconds(baseline.wall_seconds), f"{ratio:.1f}x faster", targets)


def _slower(title: str, ours: Usage, name: str, baseline: Usage, most: float, *more: Target) -> Row:
    ratio = ours.wall_seconds / baseline.wall_seconds
    targets = [at_most(most, ratio), *more]
    return Row(title, ours, name, seconds(baseline.wall_seconds), f"{ratio:.1f}x the time", targets)


def _cpu_growth(rig: Rig, large_title: str, large: Shape, small_title: str, small: Shape, limit: float) -> Row:
    ours, baseline = _compare_jobs(rig, large, small)
    growth = ours.cpu_seconds / baseline.cpu_seconds
    figure = f"{seconds(baseline.cpu_seconds)} CPU"
    return Row(large_title, ours, small_title, figure, f"{growth:.1f}x the CPU", [at_most(limit, growth)])


def _against_rg(rig: Rig, title: str, case: Case, analysis: Command, limit: float, mib: int) -> Row:
    if rig.rg is None:
        raise Unavailable("rg is not on PATH; see --rg")
    literals = [f"--regexp={literal}" for literal in RG_LITERALS]
    search = Command([rig.rg, "--no-config", "--no-ignore", "-c", "-F", *literals, case.folder])
    # Ours runs last, so that the stopwatch still holds its output.
    rg, ours = rig.stopwatch.compare(search, analysis)
    return _slower(title, ours, f"`rg -c -F`, {len(RG_LITERALS)} literals", rg, limit, memory_within(mib, ours))


def _digest_each_node(rig: Rig, raw: Case) -> Case:
    """Not kept in the work folder, since digests depend on the binary."""
    folder = rig.scratch / "digests"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for node, log in enumerate(sorted((raw.folder / "logs").iterdir())):
        ranks = range(node * RANKS_PER_NODE, (node + 1) * RANKS_PER_NODE)
        own_dumps = [raw.folder / "dumps" / f"nccl_trace_rank_{rank}" for rank in ranks]
        run([rig.binary, "digest", log, *own_dumps, "-o", folder / f"{log.stem}.digest", "--host", log.stem])
    return replace(raw, folder=folder)
