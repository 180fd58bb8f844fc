#pragma once

#include <string>
#include <vector>

namespace stepwatch {

/// The first row is the header.
using TextRows = std::vector<std::vector<std::string>>;

/// Lines of text, a table, or the lines and then the table. Both hold users' text as it is.
struct TextBlock {
    std::vector<std::string> lines = {};
    TextRows rows = {};
};

/// How an answer reads to a person. A front end puts space between the blocks, and escapes the text for its medium.
using TableForm = std::vector<TextBlock>;

} // namespace stepwatch
