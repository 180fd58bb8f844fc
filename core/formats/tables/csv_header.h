#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stepwatch {

/// The columns of a table that has no header line, as `np.savetxt` writes it.
struct ImpliedHeader {
    std::vector<std::string> names;
    char delimiter = ',';
    bool isMadeUp = false;      ///< No comment names the columns, so they are named after the file.
    bool guessesStep = false;   ///< The first column is taken for the step only because its first number is whole.
    bool isOnFirstLine = false; ///< The line is no row, but pandas' column numbers.
    std::string remark = {};

    /// Returns the header of the table whose first line, apart from `comments`, is `line`; or nothing if that is no
    /// row. `stem` is the file's name without its extension.
    static std::optional<ImpliedHeader> of(std::string_view line, std::span<const std::string> comments,
                                           const std::string& stem, bool mayGuessStep);
};

/// Whether `text` has at least two lines besides comments, and they hold only numbers.
bool holdsOnlyNumbers(std::string_view text);

} // namespace stepwatch
