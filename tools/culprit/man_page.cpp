#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "manual.hpp"

namespace culprit::command {
namespace {

constexpr std::string_view introduction = R"(.SH DESCRIPTION
The rank that reports "Watchdog caught collective operation timeout" is almost never at fault: it came and waited.
.B culprit
reads a job's logs and flight-recorder dumps, offline, and names the rank that everyone waited for,
with the cause, the proof and the next step.
Where the files do not decide it, it says so, and says what to collect.
It never changes its inputs, and never runs anything in them.
.PP
A report goes to standard output, and all else to standard error.
)";

constexpr std::string_view ending = R"(.SH ENVIRONMENT
.TP
.B NO_COLOR
If set, the report has no colour, even on a terminal.
.TP
.BR GITHUB_ACTIONS ", " GITHUB_STEP_SUMMARY
Under GitHub Actions,
.B culprit gate
also writes annotations and a step summary.
.SH SEE ALSO
.BR "culprit\-run \-\-help" ,
.B "culprit\-collect \-\-help"
and
.B "culprit\-node \-\-help"
tell how to collect a job's files on a cluster.
The whole manual is installed in
.IR share/doc/culprit ;
begin with
.IR README.md .
)";

/// Text that roff prints as it stands, and that can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\') {
      escaped += "\\e";
    } else if (c == '-') {
      escaped += "\\-";
    } else if (c == '\'') {
      escaped += "\\(aq";
    } else {
      escaped += c == '.' && (escaped.empty() || escaped.back() == '\n') ? "\\&." : std::string(1, c);
    }
  }
  return escaped;
}

std::string describe(const Flag& flag) {
  std::vector<std::string> spellings;
  if (!flag.positional.empty()) {
    spellings.push_back(fmt::format("\\fI{}\\fR", roff(flag.positional)));
  }
  for (const std::string& name : flag.names) {
    spellings.push_back(fmt::format("\\fB{}\\fR", roff(name)));
  }
  const std::string value =
      flag.names.empty() || flag.value.empty() ? "" : fmt::format(" \\fI{}\\fR", roff(flag.value));
  return fmt::format(".TP\n{}{}\n{}.\n", fmt::join(spellings, ", "), value, roff(flag.help));
}

bool has_flag(const CommandManual& manual, const Flag& flag) {
  return !flag.names.empty() && std::ranges::any_of(manual.flags, [&](const Flag& own) {
    return own.names == flag.names && own.value == flag.value && own.help == flag.help;
  });
}

/// Flags shared with the first command are listed by name, and not described again.
std::string describe(const CommandManual& manual, const CommandManual& first) {
  const Subcommand& command = manual.command;
  std::string text = fmt::format(".SS culprit {}\n{}\n", command.name, roff(command.description));
  std::vector<std::string> shared;
  std::vector<Flag> flags = manual.flags;
  std::ranges::stable_partition(flags, [](const Flag& flag) { return !flag.positional.empty(); });
  for (const Flag& flag : flags) {
    if (&manual != &first && has_flag(first, flag)) {
      shared.push_back(fmt::format("\\fB\\%{}\\fR", roff(flag.names.back())));
    } else {
      text += describe(flag);
    }
  }
  if (!shared.empty()) {
    text += fmt::format(".PP\nAs for \\fB{}\\fR: {}.\n", first.command.name, fmt::join(shared, ", "));
  }
  return text + fmt::format(".PP\nExamples:\n.EX{}\n.EE\n.PP\nExit status: {}\n", roff(command.examples),
                            roff(command.exit_status));
}

}  // namespace

std::string make_man_page(const std::vector<CommandManual>& commands) {
  std::string page = fmt::format(
      ".TH CULPRIT 1 \"\" \"culprit {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nculprit \\- name the rank that a dead PyTorch job waited for\n.SH SYNOPSIS\n.nf\n",
      version());
  for (const CommandManual& manual : commands) {
    const bool is_default = &manual == commands.data();
    page += fmt::format("\\fBculprit\\fR {}\\fB{}\\fR{} [\\fIOPTION\\fR...] \\fI{}\\fR\n", is_default ? "[" : "",
                        manual.command.name, is_default ? "]" : "", roff(manual.command.arguments));
  }
  page += fmt::format(".fi\n{}.SH COMMANDS\n", introduction);
  for (const CommandManual& manual : commands) {
    page += describe(manual, commands.front());
  }
  return page + std::string(ending);
}

}  // namespace culprit::command
