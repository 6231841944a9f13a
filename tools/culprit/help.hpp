// What each command's --help ends in.
#pragma once

namespace culprit::command {

constexpr const char* examples = R"(Examples:
  culprit job-48213/                    a folder of logs and flight-recorder dumps
  culprit slurm-48213.out dumps/        several paths that belong to one job
  kubectl logs trainer-0 | culprit -    standard input
  culprit job-48213/ --format json      for a script
  culprit job-48213/ --format html -o report.html

Other commands, each with its own --help:
  culprit digest PATH... -o FILE        reduce a node's files to one small file
  culprit history JOB...                what recurs across incidents, and which host is behind them
  culprit gate JOB...                   pass or fail archived jobs in CI
  culprit entries PATH...               the collectives side by side, where the ranks part
  culprit explain WORD                  the page of a rule, failure or cause
  culprit doctor                        whether a failure would leave evidence
  culprit snapshot                      dump a job that still hangs, and analyse it

Exit status: 0 a report was written; 2 wrong usage, or nothing readable.)";

constexpr const char* digest_examples = R"(Examples:
  culprit digest /scratch/job-48213/ -o /shared/48213/$HOSTNAME.digest --host $HOSTNAME
  culprit /shared/48213/                then, on any machine

Exit status: 0 the digest was written; 2 wrong usage, nothing readable, or it could not be written.)";

constexpr const char* history_examples = R"(Examples:
  culprit history runs/*/                      each folder is one job; give the oldest first
  culprit history reports/*.json --format json | jq -r '.drain[].node'

Exit status: 0 a report was written; 2 wrong usage, or no job was readable.)";

constexpr const char* gate_examples = R"(Examples:
  culprit gate artifacts/*/ --junit culprit.xml
  culprit gate run.tar.gz --exit-code "$code" --fail-on fix_job,hang
  culprit gate artifacts/*/ --write-baseline known.json      then --baseline known.json

Exit status: 0 nothing to fail on; 1 a job failed the gate; 2 wrong usage, a job with nothing readable, or one with
no failure but a damaged log or dump. 2 wins over 1.)";

constexpr const char* entries_examples = R"(Examples:
  culprit entries job-48213/
  culprit entries dumps/ --group data_parallel --ranks 0-7,64 --last 20 --stacks
  culprit entries dumps/ --format json | jq 'select(.parts)'

Exit status: 0 the entries were written; 2 wrong usage, or nothing readable.)";

constexpr const char* explain_examples = R"(Examples:
  culprit explain absent-rank
  culprit explain heartbeat_stall
  culprit explain                     lists the words

Exit status: 0 the page was written; 2 there is no such word.)";

constexpr const char* doctor_examples = R"(Examples:
  culprit doctor                      in the job's script, just before the launcher
  culprit doctor job.env --torch 2.5
  culprit doctor /proc/4711/environ   a job that is running

Exit status: 0 a report was written, whatever it says; 2 wrong usage, or the file cannot be read.)";

constexpr const char* snapshot_examples = R"(Examples:
  culprit snapshot --env-file /proc/4711/environ         4711 is any of the job's ranks
  culprit snapshot --pipes /tmp/pipe_48213_ --dumps /shared/48213/rank_
  mkdir snap; srun --jobid 48213 --overlap --ntasks-per-node 1 sh -c \
    'culprit snapshot --pipes /tmp/pipe_48213_ --dumps /shared/48213/rank_ --digest snap/$(hostname).digest'
  culprit snap/                                          then, for the verdict across nodes

Exit status: 0 a report was written; 2 wrong usage, no pipes, or no rank answered.)";

}  // namespace culprit::command
