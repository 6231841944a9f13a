// FileFacts as lines of JSON.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// The message says what is wrong with the record.
class RecordError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A line for the file, and one for each observation of a log.
std::string encode_records(const FileFacts& facts);

/// Validates one line's record, so that later stages can trust it, and adds it to `files`. Throws RecordError.
void decode_record(std::string_view line, std::vector<FileFacts>& files);

}  // namespace culprit
