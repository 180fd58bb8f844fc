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
    bool isBareNumber = false; ///< srun's `0: `, which a script may as well print for a count.
};

/// Without terminal escape sequences and zero bytes. The result may point into `scratch`.
std::string_view withoutEscapes(std::string_view line, std::string& scratch);

/// Without terminal escape sequences, zero bytes, a launcher's prefix such as `[rank0]:`, or a progress bar that other
/// text follows. The result may point into `scratch`.
std::string_view withoutConsoleNoise(std::string_view line, std::string& scratch, Bars bars = Bars::Drop,
                                     LauncherPrefix* prefix = nullptr);

/// With the full-width colons and commas of Chinese and Japanese text, and the no-break spaces of a log that was copied
/// from a web page, as ASCII. The result may point into `scratch`.
std::string_view withPlainPunctuation(std::string_view line, std::string& scratch);

/// Zero bytes stand where a crash lost data, so what comes before them may be cut short.
std::string_view afterLostBytes(std::string_view line);

/// A killed trainer leaves half a line, and its next launch appends to that: `step: 9 | lostep: 5 | loss: 3`.
/// Gives what the later launch printed. The whole line before tells half a name from one such as `substep`.
std::string_view withoutTornStart(std::string_view line, std::string_view lineBefore);

/// The length of `3,25` at the start of `text`; zero for anything else, such as the list `0,1,2`.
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

    /// Digits, perhaps zero-padded or with thousands commas.
    std::optional<Step> takeCount();

    /// A number as logs print it: `4,758`, `1.07K`, `1.07E-06`, `infE`, `tensor(3.2)`. A capital suffix scales it.
    std::optional<double> takeMagnitude();

    /// The same with a well-known unit, as in `nanms` or `12%`. A space or a separator must follow.
    std::optional<double> takeNumber();

    /// Reads the rest as pairs such as `a: 1 | b c: 2`, `a=1, b=2` or `a:1 b:2`.
    /// Returns the first pair that it left out for a comma that may mark decimals, or nothing.
    std::string takePairs(const std::function<void(std::string_view name, double value)>& onPair);

private:
    std::optional<double> takeWrappedNumber();
    std::string_view takeDigitGroups();

    std::string_view m_rest;
};

/// `text` if it is one printed number and nothing else.
std::optional<double> parsePrintedNumber(std::string_view text);

} // namespace stepwatch
