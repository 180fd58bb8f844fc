#pragma once

#include "app/cli/run_input.h"
#include "stepwatch/export/selection.h"

namespace stepwatch::cli {

/// The options by which `export` and `stream` choose runs, metrics and steps.
struct PointSelection {
    Request request;
    ExportFilter filter;
    std::optional<Step> every;

    void addTo(CLI::App& command);

    /// Says what is wrong with the options; empty if nothing is.
    std::string misuse() const;

    /// Completes `filter`, and reads no more than it needs.
    Input read();

    /// These report each glob that matches nothing. They return false if there are globs to keep, and none matches.
    bool matchesMetrics(std::span<const RunPtr> runs) const;
    bool matchesMedia(std::span<const RunPtr> runs) const;
};

} // namespace stepwatch::cli
