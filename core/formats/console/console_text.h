#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/base/types.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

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

/// The length of a number such as `3,25` at the start of `text`; zero for anything else, such as the list `0,1,2`.
std::size_t decimalCommaLength(std::string_view text);

/// The tokeniser that every console grammar shares. Each `take` consumes only when it succeeds.
class ConsoleScanner {
public:
    explicit ConsoleScanner(std::string_view text) : m_rest(text) {}

    std::string_view rest() const { return m_rest; }

    void skipSpaces();

    [[gnu::always_inline]] bool take(std::string_view literal) { return skipPrefix(m_rest, literal); }

    bool takeIgnoringCase(std::string_view lowerLiteral);

    /// Moves past the next occurrence of `literal`, and gives the text before it.
    std::optional<std::string_view> takeThrough(std::string_view literal);

    /// Takes a whole number, which may be zero-padded or have thousands commas.
    std::optional<Step> takeCount();

    /// Takes a number as logs print it: `4,758`, `1.07K`, `1.07E-06`, `infE`, `tensor(3.2)`. A capital suffix scales
    /// it.
    std::optional<double> takeMagnitude();

    /// Like takeMagnitude, but allows a well-known unit, as in `nanms` or `12%`. A space or a separator must follow.
    std::optional<double> takeNumber();

    /// Reads the rest as pairs such as `a: 1 | b c: 2`, `a=1, b=2` or `a:1 b:2`. Returns the first pair that was
    /// skipped because its comma may be a decimal mark; empty if none was.
    std::string takePairs(const std::function<void(std::string_view name, double value)>& onPair);

private:
    std::optional<double> takeWrappedNumber();
    std::string_view takeDigitGroups();

    std::string_view m_rest;
};

/// Parses `text` if it is one printed number and nothing else.
std::optional<double> parsePrintedNumber(std::string_view text);

} // namespace stepwatch
