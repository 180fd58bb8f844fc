#pragma once

#include "stepwatch/runs/run.h"

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace stepwatch::cli {

/// The paths that a command reads, and how.
struct RunInput {
    std::vector<std::string> paths;
    std::string source;

    void addTo(CLI::App& command);

    /// Prints progress and each problem. Empty if nothing could be read.
    std::vector<RunPtr> load() const;
};

/// The arguments of a command that prints a table, or JSON.
struct ReportArguments {
    RunInput input;
    bool asJson = false;

    static std::shared_ptr<ReportArguments> addTo(CLI::App& command);
};

/// An option that may be repeated, and takes one value each time.
CLI::Option* addListOption(CLI::App& command, const std::string& names, std::vector<std::string>& values,
                           const std::string& help);

/// An option that takes a step as people type it: `2500` or `2.5k`.
CLI::Option* addStepOption(CLI::App& command, const std::string& names, std::optional<Step>& step,
                           const std::string& help);

/// "no metric matches 'los'; did you mean 'loss'?"
std::string noMatchMessage(std::string_view kind, const std::string& pattern, std::span<const std::string> names);

/// Warns of each pattern that matches none of the names. Returns whether any pattern matched, or none was given.
bool warnOfUnmatched(std::string_view kind, std::span<const std::string> patterns, std::span<const std::string> names);

} // namespace stepwatch::cli
