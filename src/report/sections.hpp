// The parts that the text reports share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"
#include "report/phrases.hpp"

namespace culprit {

void write_heading(Page& page, std::string_view heading);
void write_citations(Page& page, const std::vector<Evidence>& evidence, std::size_t most);
void write_steps(Page& page, const std::vector<std::string>& steps, const std::vector<Command>& commands);
void write_skipped(Page& page, const std::vector<Skipped>& skipped, std::size_t most);

}  // namespace culprit
