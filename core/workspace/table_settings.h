#pragma once

#include <set>
#include <string>
#include <vector>

namespace stepwatch {

/// How the Table departs from its default columns, which follow the listed runs, and from the order of the ranking.
/// Columns are identified by TableColumn::id, such as `best:val/loss` or `config:optim.lr`.
struct TableSettings {
    std::vector<std::string> added = {};
    std::set<std::string> removed = {};
    std::string sortBy = {}; ///< Empty for the order of the ranking.
    bool sortsDescending = false;

    bool operator==(const TableSettings&) const = default;
};

} // namespace stepwatch
