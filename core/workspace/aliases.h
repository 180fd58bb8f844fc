#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/model/run.h"

#include <map>

namespace stepwatch {

/// One name for a quantity that runs log under other names.
struct Alias {
    std::string name;
    std::vector<std::string> others; ///< In order of preference.

    /// Parses `NAME=OTHER|OTHER`. A backslash makes the `=`, `|` or backslash after it part of a name.
    static Result<Alias> parse(std::string_view text);
    /// Formats the alias so that `parse` reads it back.
    std::string text() const;

    bool operator==(const Alias&) const = default;
};

/// Adds `alias`, in place of any of the same name.
void setAlias(std::vector<Alias>& aliases, Alias alias);

/// Applies aliases to each snapshot of one run. A metric that has not changed keeps its pointer. Not thread-safe.
class Aliaser {
public:
    /// For each alias whose name the run lacks, renames the first of the others that it has, as a curve and as a final
    /// value. Returns `run` itself if there is nothing to rename.
    RunPtr update(const RunPtr& run, std::span<const Alias> aliases);

private:
    std::map<std::string, std::pair<MetricPtr, MetricPtr>> m_renamed; ///< By the new name: as logged, and as renamed.
};

} // namespace stepwatch
