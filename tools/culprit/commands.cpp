#include "commands.hpp"

namespace culprit::command {

std::vector<Subcommand> all_commands() {
  return {
      {.name = "analyze",
       .arguments = "PATH...",
       .description = "Names the rank that a dead PyTorch job waited for, from its logs and flight-recorder dumps.",
       .examples = R"(
  culprit job-48213/                    a folder of logs and flight-recorder dumps
  culprit slurm-48213.out dumps/        several paths that belong to one job
  culprit /shared/logs/ --last          the newest job there that failed; or --job 48213
  kubectl logs trainer-0 | culprit -    standard input
  culprit job-48213/ --format json      for a script
  culprit job-48213/ --format html -o report.html)",
       .exit_status = "0 a report was written; 2 wrong usage, nothing readable, or several jobs.",
       .blank = AnalyzeRequest()},
      {.name = "timeline",
       .arguments = "PATH...",
       .gist = "the incident as one list in the order of time",
       .description = "Lists the incident in the order of time, across ranks, launchers and kernel logs.",
       .examples = R"(
  culprit timeline job-48213/
  culprit timeline job-48213/ --format json | jq '.moments[] | select(.writer == "host")')",
       .exit_status = "0 the timeline was written; 2 wrong usage, or nothing readable.",
       .blank = TimelineRequest()},
      {.name = "digest",
       .arguments = "PATH... -o FILE",
       .gist = "reduce a node's files to one small file",
       .description = "Reduces files to one small file, which culprit reads in their place.",
       .examples = R"(
  culprit digest /scratch/job-48213/ -o /shared/48213/$HOSTNAME.digest --host $HOSTNAME
  culprit /shared/48213/                then, on any machine)",
       .exit_status = "0 the digest was written; 2 wrong usage, nothing readable, or it could not be written.",
       .blank = DigestRequest()},
      {.name = "history",
       .arguments = "JOB...",
       .gist = "what many jobs' failures cost, and which host is behind them",
       .description =
           "Says what the failures of many jobs cost, and what recurs: a host, a GPU, a rank or a fingerprint.",
       .examples = R"(
  culprit history /shared/logs/ --since 7d     every job in that folder
  culprit history /shared/logs/ --since 7d --format html -o week.html
  culprit history runs/*/                      each folder is one job; give the oldest first
  culprit history reports/*.json --format json | jq -r '.drain[].node')",
       .exit_status = "0 a report was written; 2 wrong usage, or no job was readable.",
       .blank = HistoryRequest()},
      {.name = "gate",
       .arguments = "JOB...",
       .gist = "pass or fail archived jobs in CI",
       .description = "Passes or fails archived jobs in CI.",
       .examples = R"(
  culprit gate artifacts/*/ --junit culprit.xml
  culprit gate nightly/ --fail-on straggler --format json
  culprit gate run.tar.gz --exit-code "$code" --fail-on fix_job,hang
  culprit gate artifacts/*/ --write-baseline known.json      then --baseline known.json)",
       .exit_status = "0 nothing to fail on; 1 a job failed the gate; 2 wrong usage, a job with nothing readable, or "
                      "one with no failure but a damaged log or dump. 2 wins over 1.",
       .blank = GateRequest()},
      {.name = "entries",
       .arguments = "PATH...",
       .gist = "the collectives side by side, where the ranks part",
       .description = "Lines the collectives up across ranks, around the point where they part.",
       .examples = R"(
  culprit entries job-48213/
  culprit entries dumps/ --group data_parallel --ranks 0-7,64 --last 20 --stacks
  culprit entries dumps/ --format json | jq 'select(.parts)')",
       .exit_status = "0 the entries were written; 2 wrong usage, or nothing readable.",
       .blank = EntriesRequest()},
      {.name = "explain",
       .arguments = "[WORD]",
       .gist = "what a word of a report, or a known error, means",
       .description = "Explains a word of a report, a rule or a known error.",
       .examples = R"(
  culprit explain absent-rank
  culprit explain heartbeat_stall
  culprit explain disk-full
  culprit explain depth
  culprit explain                     lists the words)",
       .exit_status = "0 the page was written; 2 there is no such word.",
       .blank = ExplainRequest()},
      {.name = "doctor",
       .arguments = "[ENV_FILE]",
       .gist = "whether a failure would leave evidence",
       .description = "Says whether a failure in this environment would leave evidence, and what to set.",
       .examples = R"(
  culprit doctor                      in the job's script, just before the launcher
  culprit doctor job.env --torch 2.5
  culprit doctor /proc/4711/environ   a job that is running)",
       .exit_status = "0 a report was written, whatever it says; 2 wrong usage, or the file cannot be read.",
       .blank = DoctorRequest()},
      {.name = "snapshot",
       .arguments = "",
       .gist = "dump a job that still hangs, and analyse it",
       .description =
           "Has the ranks on this node dump twice, without ending them, and says whether and where they hang.",
       .examples = R"(
  culprit snapshot --env-file /proc/4711/environ         4711 is any of the job's ranks
  culprit snapshot --pipes /tmp/pipe_48213_ --dumps /shared/48213/rank_
  mkdir snap; srun --jobid 48213 --overlap --ntasks-per-node 1 sh -c \
    'culprit snapshot --pipes /tmp/pipe_48213_ --dumps /shared/48213/rank_ --digest snap/$(hostname).digest'
  culprit snap/                                          then, for the verdict across nodes)",
       .exit_status = "0 a report was written; 2 wrong usage, no pipes, or no rank answered.",
       .blank = SnapshotRequest()},
      {.name = "run",
       .arguments = "-- COMMAND...",
       .gist = "run a job so that its failure explains itself",
       .description = "Runs a job with the flight recorder on, saves its output, and prints the verdict if it fails.",
       .examples = R"(
  culprit run -- torchrun --nproc-per-node 8 train.py
  culprit run --hang-after 15m -- torchrun --nproc-per-node 8 train.py
  srun --ntasks-per-node 1 culprit run --dir /shared/48213 -- ./launch.sh)",
       .exit_status = "the command's own; 2 wrong usage; 126 it cannot be run; 127 it was not found.",
       .blank = SuperviseRequest()},
  };
}

}  // namespace culprit::command
