// The parts that the text reports share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"
#include "report/phrases.hpp"

namespace culprit {

/// The line's text, without the parts that are the same in every such message.
std::string quote(const Evidence& item);

/// Compares by file and line.
bool is_among(const Evidence& item, const std::vector<Evidence>& evidence);

/// Such a lead is always shown with its line.
inline bool is_about_its_line(const Lead& lead) {
  return lead.kind == Lead::Kind::last_activity || lead.kind == Lead::Kind::odd_line;
}

void write_leads(Page& page, const Diagnosis& diagnosis, std::size_t most);
void write_heading(Page& page, std::string_view heading);
void write_citations(Page& page, const std::vector<Evidence>& evidence, std::size_t most);
void write_steps(Page& page, const std::vector<std::string>& steps, const std::vector<Command>& commands);
void write_skipped(Page& page, const std::vector<Skipped>& skipped, std::size_t most);

}  // namespace culprit
