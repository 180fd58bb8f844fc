#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stepwatch {

/// One part of a launch's provenance: its code, or its packages. Secrets have been redacted.
struct Finding {
    std::map<std::string, std::string> fields; ///< The text fields of the journal's event.
    std::optional<bool> dirty;
    std::string file; ///< The bytes of the patch, or of the list of packages; empty if there is none.
    std::vector<std::string> leftOut;

    bool operator==(const Finding&) const = default;
};

} // namespace stepwatch
