// A made-up job of four ranks on two hosts, in which every rank timed out alike, so that only host files can decide.
// It began at 09:50:00 on 5 January, stopped at 10:00:00 and timed out at 10:10:00.
#pragma once

#include <string>

#include "support/files.hpp"

namespace culprit::test {

/// Even ranks use GPU 0000:07:00, and odd ones 0000:0f:00. Rank r has pid 100 + r.
Files stuck_job(const std::string& first_host = "node1", const std::string& second_host = "node2");

/// A line of `dmesg -T`.
std::string dmesg(const std::string& clock, const std::string& text, int day = 5);

std::string xid(int code, const std::string& bus = "0f", const std::string& rest = "pid='<unknown>', name=<unknown>");

/// The job with more files.
Diagnosis analyze_stuck_job(const Files& more, const Options& options = {});

/// "gpu_fault 3", "fabric node2" or "unknown": the cause, and who is blamed.
std::string blame_of(const Diagnosis& diagnosis);

/// "drain_host yes, drain node2, exclude node1".
std::string plan_of(const Plan& plan);

}  // namespace culprit::test
