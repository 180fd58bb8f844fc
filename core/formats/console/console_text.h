#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/base/types.h"

#include <optional>
#include <string>
#include <string_view>

namespace stepwatch {

enum class Bars { Drop, Keep };

/// What a launcher put before a line.
struct LauncherPrefix {
    std::optional<Step> rank;
    bool isBareNumber = false; ///< The prefix is srun's `0: `, which could also be a count that the script printed.
};

/// Strips terminal escape sequences and zero bytes from `line`. The result may point into `scratch`.
std::string_view withoutEscapes(std::string_view line, std::string& scratch);

/// Strips terminal escape sequences, zero bytes, a launcher's prefix such as `[rank0]:`, and a progress bar that is
/// followed by other text. The result may point into `scratch`.
std::string_view withoutConsoleNoise(std::string_view line, std::string& scratch, Bars bars = Bars::Drop,
                                     LauncherPrefix* prefix = nullptr);

/// Converts to ASCII the full-width colons and commas of Chinese and Japanese text, and the no-break spaces of a log
/// that was copied from a web page. The result may point into `scratch`.
std::string_view withPlainPunctuation(std::string_view line, std::string& scratch);

/// The part of `line` after its zero bytes. They mark data lost in a crash, so the text before them may be truncated.
std::string_view afterLostBytes(std::string_view line);

/// Strips the half line that a killed trainer left before its next launch appended to the log, as in `step: 9 | lostep:
/// 5 | loss: 3`. The complete `lineBefore` tells a torn name from a real one such as `substep`.
std::string_view withoutTornStart(std::string_view line, std::string_view lineBefore);

} // namespace stepwatch
