#pragma once

#include "stepwatch/base/types.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stepwatch {

/// The bytes that stand in a shape for what changes from line to line.
namespace blank {

constexpr char whole = '\1';   ///< `12`, `0012`, `-3` or `4,096`.
constexpr char decimal = '\2'; ///< `2.5`, `1e-4`, `1.07K` or `nan`.
constexpr char clock = '\3';   ///< A time of day, a duration such as `0:06:00`, or a date that is not read.
constexpr char date = '\4';    ///< `2026-01-05 10:00:00,250`.
constexpr char garbled = '\5'; ///< `2.5.1`, which is a version, an address, or two numbers that ran together.
constexpr char drawing = '\6'; ///< The picture of a progress bar or of a table's border. It has no slot.

constexpr bool isNumber(char c)
{
    return c == whole || c == decimal;
}

/// Whether the text that `c` stands for is one of LineShape::cutOut.
constexpr bool hasSlot(char c)
{
    return c >= whole && c <= garbled;
}

} // namespace blank

/// A line with its numbers cut out. All the lines of one print statement have the same shape, or one of a few.
///
/// Digits inside a word, as in `top5`, stay. Padding before a number becomes one space, and other padding two.
class LineShape {
public:
    /// Replaces the contents. The slots point into `line`.
    void scan(std::string_view line);

    std::string_view text() const { return {m_buffer.data(), m_length}; }

    /// The text that was cut out for each blank, from left to right.
    std::span<const std::string_view> cutOut() const { return m_slots; }

private:
    std::string m_buffer;
    std::size_t m_length = 0;
    std::vector<std::string_view> m_slots;
};

/// The value of a slot whose blank `isNumber`.
double valueOfSlot(std::string_view slot);

/// Like valueOfSlot, but exact for any step, and nullopt if the number is not whole.
std::optional<Step> countOfSlot(std::string_view slot);

/// Parses `text` if it is one printed number and nothing else.
std::optional<double> parsePrintedNumber(std::string_view text);

/// Removes `form` from the front of `shape` if it is there. In `form`, `#` is a whole number, `~` is any number, and a
/// space is any number of spaces, or none.
bool skipForm(std::string_view& shape, std::string_view form);

inline bool startsWithForm(std::string_view shape, std::string_view form)
{
    return skipForm(shape, form);
}

} // namespace stepwatch
