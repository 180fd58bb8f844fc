#pragma once

#include "stepwatch/query/derived.h"

namespace stepwatch {

/// What `--derive` and `--where` ask of the runs that a command has read.
struct Questions {
    std::vector<Definition> derived;
    std::vector<std::string> filters;

    /// Refuses what is malformed, or closes a cycle. An error quotes the text.
    Result<void> addDefinition(std::string_view text);

    /// One filter that keeps what all of them keep.
    std::string jointFilter() const;

    struct Outcome {
        std::vector<RunPtr> runs;
        std::vector<std::string> warnings;
        std::optional<std::string> fault = {}; ///< There are no runs then.
        bool isMisuse = false;                 ///< The fault is in how a filter is written.
    };

    /// The runs that pass every filter, with the derived metrics added.
    Outcome putTo(std::span<const RunPtr> runs) const;
};

} // namespace stepwatch
