// Each command's flags. The help, the man page and the completion are all made from these.
#pragma once

#include "requests.hpp"

namespace CLI {
class App;
}

namespace culprit::command {

// Parsing fills in the request, which must outlive the app.
void add_flags(CLI::App& app, AnalyzeRequest& request);
void add_flags(CLI::App& app, TimelineRequest& request);
void add_flags(CLI::App& app, DigestRequest& request);
void add_flags(CLI::App& app, HistoryRequest& request);
void add_flags(CLI::App& app, EntriesRequest& request);
void add_flags(CLI::App& app, GateRequest& request);
void add_flags(CLI::App& app, DoctorRequest& request);
void add_flags(CLI::App& app, SnapshotRequest& request);
void add_flags(CLI::App& app, SuperviseRequest& request);
void add_flags(CLI::App& app, ExplainRequest& request);

}  // namespace culprit::command
