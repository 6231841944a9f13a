#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "logs/pattern.hpp"
#include "logs/plain_lines.hpp"
#include "logs/recurring_lines.hpp"
#include "logs/step_counter.hpp"
#include "model/facts.hpp"
#include "util/interner.hpp"

namespace culprit {

/// Collects a log's observations. Their number grows with the number of ranks, not with the size of the log.
class LogBuilder {
 public:
  explicit LogBuilder(std::span<const TemplateId> watched = {});

  /// Records that a message of this program was read. The name must outlive the builder.
  void note_program(std::string_view program);

  /// Marks the line as part of a known record, such as a table, so that it is not kept as a plain line.
  void note_known(std::uint64_t number) { last_known_line_ = number; }

  /// Records who wrote a line, the first time that they write. Call it last for each message.
  void note_writer(const Line& line, std::uint64_t number);

  void add(Event event, const Line& line, std::uint64_t number, Frequency frequency = Frequency::rare);

  /// Removes the writer's last error, because the next one describes it better.
  void withdraw_last_error(const Origin& origin);

  /// Removes the library's error on this line, and the exception that carried it, for the same reason.
  void withdraw_library_error(std::uint64_t number);

  /// Step lines were passed over here, so the time to the next one is neither a step nor a pause.
  void skip_steps();

  bool has_event_on(std::uint64_t number) const { return last_added_line_ == number; }

  /// The lines that are kept and may be cited.
  std::vector<std::uint64_t> quoted_lines();

  /// How many lines so far may be cited, not counting steps.
  std::size_t quoted_count() const { return quoted_count_; }

  void note_gap() { log_.has_gaps = true; }

  Log finish() &&;

 private:
  struct KeptLine {
    std::uint64_t number = 0;
    std::optional<LogTime> time;
    std::string text;

    void keep(const Line& line, std::uint64_t line_number);
    Observation observe(std::uint32_t origin) const;
  };

  /// What is kept for one origin while the file is read.
  struct Writer {
    KeptLine last_dated;
    std::array<KeptLine, 3> last_words;

    // These start afresh when a worker's death may mean a restart.
    std::uint32_t run = 0;
    std::vector<std::optional<std::uint32_t>> groups_shown;  ///< Ascending. Each has an observation already.
    std::array<std::uint8_t, event_kind_count> repeats{};

    /// Returns whether no observation had shown the writer in this group before.
    bool show(std::optional<std::uint32_t> group);
  };

  Writer& writer_at(std::uint32_t origin);
  void keep_last_words(const Line& line, std::uint64_t number);
  void add_last_words();
  void keep_plain_line(const Line& line, std::uint64_t number);
  void look_for_frameworks(std::string_view text);
  /// The step lines of one writer since the last alarm, which one observation stands for.
  struct Stretch {
    std::size_t index = 0;
    bool follows_skip = false;
    std::string last_text;  ///< Quoted only when the stretch ends, because each line replaces it.
  };

  std::optional<std::uint32_t> intern_group(const Line& line);
  void note_trouble(const Observation& observation, const Line& line);
  void count_step(const Progress& progress, std::uint32_t origin, const Line& line);
  void add_progress(Observation observation, std::string_view text);
  void end_stretches();
  void store_recurring();

  void compare_clocks(const Line& line);
  void convert_wrapper_times();

  Log log_;
  KeptLine last_line_;
  std::vector<Writer> writers_;  ///< By origin.
  std::uint32_t run_ = 0;
  PlainLineKeeper plain_lines_;
  std::uint64_t last_known_line_ = 0;
  bool run_has_ended_ = false;  ///< Lines since the first error or exit are of the teardown.
  std::uint64_t last_event_line_ = 0;
  bool has_errors_ = false;
  std::set<std::pair<std::optional<Rank>, std::optional<LocalRank>>> failing_;
  std::size_t quoted_count_ = 0;
  std::uint64_t last_added_line_ = 0;
  StepCounter steps_;
  std::uint64_t last_fatal_line_ = 0;
  std::optional<std::uint32_t> steps_at_trouble_;  ///< The step count at the last error, if no alarm has come yet.
  std::optional<Duration> least_wrapper_lead_;
  Duration last_wrapper_lead_{};
  std::set<std::uint64_t> by_wrappers_clock_;  ///< The lines whose time came from the wrapper.
  Interner<Origin> origins_;
  Interner<GroupRef> groups_;
  std::optional<std::uint32_t> group_of_message_;  ///< What add() found, so that note_writer() need not look again.
  std::string_view last_program_;

  std::map<std::pair<std::uint32_t, std::size_t>, Stretch> stretches_;  ///< By origin and kind of event.
  std::map<std::pair<std::uint32_t, EventKind>, RecurringLines> recurring_;
};

}  // namespace culprit
