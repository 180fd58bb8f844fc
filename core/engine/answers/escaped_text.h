#pragma once

#include "stepwatch/engine/answers/table_form.h"

#include <string_view>

/// Writes users' text for another medium, so that it stays text there and breaks no table.
namespace stepwatch {

/// Lines with the cells in aligned columns, for a terminal. Control characters become spaces.
std::string alignedText(const TextRows& rows);
/// The same for a whole answer, with an empty line between its blocks.
std::string plainText(const TableForm& form);

/// Quotes a cell of CSV or TSV where that is needed, and spells out its control characters.
std::string csvCell(std::string_view text);
/// The same for a name or a config value, which a spreadsheet must not run as a formula. A number stays a number.
std::string csvLabel(std::string_view text);

/// One line of GitHub's Markdown with no emphasis, HTML or link. It may stand anywhere but at the start of a line.
std::string markdownText(std::string_view text);

/// One line that pdflatex sets as it is, with no package and in the OT1 or T1 encoding. A character that its fonts lack
/// becomes `\codepoint{4E2D}`, which the caller defines.
std::string latexText(std::string_view text);

} // namespace stepwatch
