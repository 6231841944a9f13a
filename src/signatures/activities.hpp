// Guesses what an unrecognised log line hints at.
#pragma once

#include <string_view>

#include "model/event.hpp"

namespace culprit {

/// What a line of the application's, or the name of a file and function, says that a rank was doing.
SideWork side_work_in(std::string_view text);

/// What a progress bar counts, by the description in front of it.
SideWork side_work_of_bar(std::string_view description);

bool sounds_like_trouble(std::string_view text);

}  // namespace culprit
