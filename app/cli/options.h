#pragma once

#include "stepwatch/base/types.h"

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
class Validator;
} // namespace CLI

namespace stepwatch {
struct RankRequest;
struct Request;
} // namespace stepwatch

namespace stepwatch::cli {

/// For `Option::transform`, as are the next three. Expands `~`, and refuses a malformed address.
CLI::Validator anyPlace();

/// Expands `~`, and refuses a URL, for what is written.
CLI::Validator localPlace();

/// Takes one of `choices` in any case, and gives it as it is spelled there.
CLI::Validator oneOf(const std::vector<std::string>& choices);

/// Turns `2k` or `2,000` into digits.
CLI::Validator typedWholeNumber();

/// Adds an option that may be repeated, and takes one value each time.
CLI::Option* addListOption(CLI::App& command, const std::string& names, std::vector<std::string>& values,
                           const std::string& help);

/// `--pattern`, which refuses a pattern that does not compile.
void addPatternOption(CLI::App& command, std::vector<std::string>& patterns);

/// `--derive` and `--where`. The first refuses what is malformed.
void addQuestionOptions(CLI::App& command, Request& request);
/// The request's reading rules, aliases, derived metrics and filters, as options for the window's program.
std::vector<std::string> wordsFor(const Request& request);

/// `--alert`, which refuses a rule that is malformed.
void addAlertOption(CLI::App& command, Request& request);

/// An option that takes a step as people type it: `2500` or `2.5k`.
CLI::Option* addStepOption(CLI::App& command, const std::string& names, std::optional<Step>& step,
                           const std::string& help);

/// An option that takes a length of time as people type it: `90`, `30m` or `1h`.
CLI::Option* addDurationOption(CLI::App& command, const std::string& names, std::optional<double>& seconds,
                               const std::string& help);

/// An option that takes one of `names`, and gives `take` its place among them.
CLI::Option* addChoiceOption(CLI::App& command, const std::string& option, std::span<const std::string_view> names,
                             std::function<void(std::size_t)> take, const std::string& help);

/// `--group-by`; see Grouping::of.
void addGroupOption(CLI::App& command, std::optional<std::string>& keys);

/// `--at`, `--last`, `--best`, `--max` and `--min`: the options of every command that ranks.
void addJudgingOptions(CLI::App& command, RankRequest& request);
/// Those, after `metricOption` for the one metric to rank by.
void addRankOptions(CLI::App& command, const std::string& metricOption, RankRequest& request);
/// `--x`, for a command that draws no chart.
void addBudgetAxisOption(CLI::App& command, RankRequest& request);

} // namespace stepwatch::cli
