#pragma once

#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/model/run.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

/// `text` as one printable line of valid UTF-8. If that has over `bytes` bytes, an ellipsis replaces its middle.
std::string elided(std::string_view text, std::size_t bytes);

/// A name or a sentence of any length, elided for a digest's text or for its JSON.
inline std::string briefName(std::string_view name)
{
    return elided(name, 72);
}

inline std::string briefSentence(std::string_view sentence)
{
    return elided(sentence, 260);
}

inline std::string jsonName(std::string_view name)
{
    return elided(name, 200);
}

/// One line or row of a digest, in both forms. All users' text in it is elided.
struct DigestItem {
    std::vector<std::string> cells;
    Json json = {};
    Step place = 0; ///< The items that are kept appear in this order.
};

/// A list of which a digest keeps as much as fits.
struct DigestSection {
    std::string key = {};     ///< Of its list in the JSON; empty if it has none.
    std::string noun = {};    ///< What one item is.
    std::string command = {}; ///< Where the items that are left out can be had.
    std::string heading = {};
    std::vector<std::string> header = {}; ///< Without a header, an item is a line, and has one cell.
    std::vector<DigestItem> items = {};   ///< The most telling first.
    std::size_t leftOut = 0;
    double share = 1; ///< Its claim to space, compared with the other sections.

    /// Adds a line unless it is empty.
    void addLine(std::string_view line);
    /// Leaves out all items but the first `count`.
    void keep(std::size_t count);
    TextBlock block() const;
};

/// A summary of bounded size: a few opening lines that always stay, and sections.
struct Digest {
    std::vector<std::string> opening = {};
    Json facts = Json::object(); ///< The members of the JSON that are no section's list.
    std::vector<DigestSection> sections = {};

    /// Leaves out items until the text has fewer than `bytes` bytes. The section that is longest for its share gives up
    /// an item first, and none gives up its last while another has two.
    void fitInto(std::size_t bytes);

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
