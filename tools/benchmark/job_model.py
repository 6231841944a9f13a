"""A synthetic TP x PP x DP job: its groups, its schedule, and where each rank gets stuck."""

from __future__ import annotations

import heapq
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

US = 1_000
MS = 1_000_000
SECOND = 1_000_000_000
START_NS = 1_772_438_400 * SECOND  # 2026-03-02 08:00:00 UTC
TIMEOUT_MS = 600_000
RANKS_PER_NODE = 8
MICROBATCHES = 4
LAYERS = 4  # on each stage
BUCKETS = 12
RUN_AHEAD = 6  # operations that a host has enqueued when its GPU is stuck, at most

# Kinds of group in order of creation. Only the outer stages have an embedding group,
# so the local ids of the later kinds differ between ranks.
DESCRIPTIONS = {
    "world": "default_pg",
    "dp": "DATA_PARALLEL_GROUP",
    "embedding": "EMBEDDING_GROUP",
    "tp": "TENSOR_MODEL_PARALLEL_GROUP",
    "pp": "PIPELINE_MODEL_PARALLEL_GROUP",
}
TORCH = "/opt/venv/lib/python3.12/site-packages/torch"
TRAINER = "/srv/trainer"
API_NAMES = {
    "all_reduce": "all_reduce",
    "_all_gather_base": "all_gather_into_tensor",
    "_reduce_scatter_base": "reduce_scatter_tensor",
    "send": "send",
    "recv": "recv",
}


@dataclass(frozen=True)
class Group:
    kind: str
    name: str
    ranks: range


@dataclass(frozen=True)
class Call:
    """One stage's part in one operation. Counts and times are relative to the step."""

    tick: int  # the operation's place in an order that all stages agree on
    kind: str
    name: str
    peer: int | None  # the other stage of a send or recv
    site: str  # selects the stack
    input_size: tuple[int, ...]
    output_size: tuple[int, ...]
    dtype: str
    count: int  # operations on this group so far, this one included
    created_ns: int
    done_ns: int


@dataclass(frozen=True)
class Progress:
    """How far a rank got, in operations since the start of the job."""

    completed: int
    enqueued: int
    odd_one: bool = False  # its first pending operation is of the wrong type


@cache
def frame(name: str, filename: str, line: int) -> dict[str, Any]:
    return {"name": name, "filename": filename, "line": line}


@cache
def stack(name: str, site: str) -> list[dict[str, Any]]:
    """20 to 40 frames, innermost first. Equal frames are one object."""
    rng = random.Random(site)
    area, *levels = site.split(".")
    frames = [
        frame(API_NAMES[name], f"{TORCH}/distributed/distributed_c10d.py", 2400 + 97 * len(name)),
        frame("wrapper", f"{TORCH}/distributed/c10d_logger.py", 83),
        frame(f"_{name.strip('_')}", f"{TRAINER}/parallel/{area}.py", rng.randrange(30, 400)),
    ]
    outer = [
        frame("run_schedule", f"{TRAINER}/parallel/schedule.py", 200 + len(area)),
        frame("train_step", f"{TRAINER}/loop.py", 310 + len(area)),
        frame("decorate_context", f"{TORCH}/utils/_contextlib.py", 124),
        frame("train", f"{TRAINER}/loop.py", 522),
        frame("main", f"{TRAINER}/pretrain.py", 188),
        frame("wrapper", f"{TORCH}/distributed/elastic/multiprocessing/errors/__init__.py", 362),
        frame("<module>", f"{TRAINER}/pretrain.py", 204),
    ]
    for depth in range(rng.randrange(4, 11)):
        module = f"{area}/{levels[depth % len(levels)]}_{depth}"
        frames += [
            frame("forward", f"{TRAINER}/model/{module}.py", rng.randrange(40, 900)),
            frame("_call_impl", f"{TORCH}/nn/modules/module.py", 1787),
            frame("_wrapped_call_impl", f"{TORCH}/nn/modules/module.py", 1776),
        ]
    return frames + outer


class Job:
    """Ranks are numbered with TP fastest, then DP, then PP."""

    def __init__(self, ranks: int, entries: int, tp: int, pp: int, fault: str, culprit: int, seed: int) -> None:
        self.ranks, self.entries, self.tp, self.pp = ranks, entries, tp, pp
        self.dp = ranks // (tp * pp)
        self.fault, self.culprit, self.seed = fault, culprit, seed
        self.call = lru_cache(maxsize=1024)(self._call)
        self.counts = cache(self._counts)
        self.programs: list[list[Call]] = [[] for _ in range(pp)]
        self.per_step: list[Counter[str]] = [Counter() for _ in range(pp)]
        self._clocks = [0] * pp
        self._tick = 0
        self._plan_step()
        self.step_ns = max(self._clocks) + 20 * MS
        wrapping_steps = entries // min(map(len, self.programs)) + 1
        self.last_step = wrapping_steps + random.Random(seed).randrange(1000, 3000)
        self.groups = self._make_groups()
        self.progress = self.spread_fault()

    def stage(self, rank: int) -> int:
        return rank // (self.tp * self.dp)

    def host(self, rank: int) -> str:
        return f"gpu-node-{rank // RANKS_PER_NODE:05d}"

    def clock_offset_ns(self, rank: int) -> int:
        """A node's clock error plus the rank's own lag."""
        node = rank // RANKS_PER_NODE
        return (node * 2_654_435_761 + self.seed) % (3 * MS) + rank * 40_503 % (50 * US)

    def _call(self, stage: int, index: int, progress: Progress | None = None) -> Call:
        """The stage's index-th operation, with its count and times made absolute."""
        step, place = divmod(index, len(self.programs[stage]))
        call = self.programs[stage][place]
        base_ns = START_NS + step * self.step_ns
        created_ns = base_ns + call.created_ns
        if progress and index > progress.completed:
            behind = index - progress.completed
            created_ns = self.call(stage, progress.completed).created_ns + behind * 200 * US
        if progress and progress.odd_one and index == progress.completed:
            name = "_all_gather_base" if call.name == "all_reduce" else "all_reduce"
            parts = len(self.groups[self.culprit][call.kind].ranks) if name != "all_reduce" else 1
            call = replace(call, name=name, site="metrics.debug", input_size=(1,), output_size=(parts,))
        return replace(
            call,
            count=step * self.per_step[stage][call.kind] + call.count,
            created_ns=created_ns,
            done_ns=base_ns + call.done_ns,
        )

    def _counts(self, stage: int, operations: int) -> dict[str, int]:
        """How many of the stage's first `operations` fall to each kind of group."""
        steps, rest = divmod(operations, len(self.programs[stage]))
        partial = Counter(call.kind for call in self.programs[stage][:rest])
        return {kind: steps * n + partial[kind] for kind, n in self.per_step[stage].items()}

    def fault_place(self) -> int:
        """The place in the culprit's step of the collective at which the fault strikes."""
        program = self.programs[self.stage(self.culprit)]
        kind = next(k for k in ("tp", "dp", "world") if k in self.groups[self.culprit])
        places = [place for place, call in enumerate(program) if call.kind == kind]
        return places[len(places) // 4]

    def _add(
        self,
        kind: str,
        name: str,
        stages: list[int],
        site: str,
        sizes: tuple[tuple[int, ...], tuple[int, ...]],
        dtype: str = "BFloat16",
    ) -> None:
        done_ns = max(self._clocks[stage] for stage in stages) + 5 * MS
        for stage in stages:
            own_name, peer = name, None
            if kind == "pp":
                own_name, peer = ("send", stages[1]) if stage == stages[0] else ("recv", stages[0])
            self.per_step[stage][kind] += 1
            count, created_ns = self.per_step[stage][kind], self._clocks[stage] + 4 * MS
            self.programs[stage].append(
                Call(self._tick, kind, own_name, peer, site, *sizes, dtype, count, created_ns, done_ns)
            )
            self._clocks[stage] = done_ns
        self._tick += 1

    def _plan_pass(self, direction: str, stages: list[int]) -> None:
        full, shard = (1024 * self.tp, 1, 8192), (1024, 1, 8192)
        for stage, following in zip(stages, [*stages[1:], None], strict=True):
            for block in ("attention", "mlp") * (LAYERS if self.tp > 1 else 0):
                site = f"tensor.{block}.{direction}"
                self._add("tp", "_all_gather_base", [stage], f"{site}.column", (shard, full))
                self._add("tp", "_reduce_scatter_base", [stage], f"{site}.row", (full, shard))
            if following is not None:
                self._add("pp", "send", [stage, following], f"pipeline.{direction}", (shard, shard))

    def _plan_step(self) -> None:
        stages = list(range(self.pp))
        for direction, order in (("forward", stages), ("backward", stages[::-1])):
            for _ in range(MICROBATCHES):
                self._plan_pass(direction, order)
        data_kind = "world" if self.dp == self.ranks else "dp"
        for stage in stages:
            for bucket in range(BUCKETS if self.dp > 1 else 0):
                size = (6_553_600 + 4096 * bucket,)
                self._add(data_kind, "all_reduce", [stage], "data.bucket", (size, size), "Float")
        if self.pp > 1:
            table = (16_032, 8192)
            self._add("embedding", "all_reduce", [0, self.pp - 1], "tied.embedding", (table, table))
        self._add("world", "all_reduce", stages, "optimizer.grad_norm", ((1,), (1,)), "Float")

    def _rank_sets(self, kind: str) -> Iterator[range]:
        width = self.tp * self.dp
        if kind == "world":
            yield range(self.ranks)
        elif kind == "dp" and 1 < self.dp < self.ranks:
            for first in range(0, self.ranks, width):
                yield from (range(first + t, first + width, self.tp) for t in range(self.tp))
        elif kind == "tp" and self.tp > 1:
            yield from (range(first, first + self.tp) for first in range(0, self.ranks, self.tp))
        elif kind in ("pp", "embedding") and self.pp > 1:
            stride = width if kind == "pp" else width * (self.pp - 1)
            yield from (range(first, self.ranks, stride) for first in range(width))

    def _make_groups(self) -> list[dict[str, Group]]:
        """Each rank's groups by kind, in the order of their local ids."""
        groups: list[dict[str, Group]] = [{} for _ in range(self.ranks)]
        rank_sets = ((kind, ranks) for kind in DESCRIPTIONS for ranks in self._rank_sets(kind))
        for number, (kind, ranks) in enumerate(rank_sets):
            group = Group(kind, str(number), ranks)
            for rank in ranks:
                groups[rank][kind] = group
        return groups

    def spread_fault(self) -> list[Progress]:
        """An operation hangs if one of its ranks is stuck earlier; follow that in tick order."""
        starts = [self.last_step * len(program) for program in self.programs]
        if self.fault == "none":
            return [Progress(n, n) for n in (starts[self.stage(r)] for r in range(self.ranks))]

        places = [{call.tick: i for i, call in enumerate(program)} for program in self.programs]
        hanging: list[tuple[int, int, int, int]] = []  # tick, then a range of ranks
        seen: set[tuple[int, range]] = set()
        stuck: dict[int, int] = {}

        @cache
        def next_calls(stage: int, place: int) -> list[Call]:
            later = reversed(self.programs[stage][place:])
            return list({(call.kind, call.peer): call for call in later}.values())

        def stick(rank: int, place: int) -> None:
            stuck[rank] = place
            for call in next_calls(self.stage(rank), place):
                ranks = self.groups[rank][call.kind].ranks
                if call.peer is not None:
                    ranks = ranks[call.peer : call.peer + 1]
                if (call.tick, ranks) not in seen:
                    seen.add((call.tick, ranks))
                    heapq.heappush(hanging, (call.tick, ranks.start, ranks.stop, ranks.step))

        stick(self.culprit, self.fault_place())
        while hanging:
            tick, *bounds = heapq.heappop(hanging)
            for rank in range(*bounds):
                if rank not in stuck:
                    stick(rank, places[self.stage(rank)][tick])

        progress = []
        for rank in range(self.ranks):
            stage = self.stage(rank)
            # The host waits for the gradient norm, so it never runs into the next step.
            end = min(stuck[rank] + RUN_AHEAD, len(self.programs[stage]))
            progress.append(Progress(starts[stage] + stuck[rank], starts[stage] + end))
        own = progress[self.culprit]
        if self.fault == "host_stall":
            progress[self.culprit] = replace(own, enqueued=own.completed)
        else:
            progress[self.culprit] = replace(own, odd_one=True)
        return progress
