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
struct Request;
} // namespace stepwatch

namespace stepwatch::cli {

/// Refuses a malformed address.
CLI::Validator anyPlace();

/// Refuses a URL, for what is written.
CLI::Validator localPlace();

/// An option that may be repeated, and takes one value each time.
CLI::Option* addListOption(CLI::App& command, const std::string& names, std::vector<std::string>& values,
                           const std::string& help);

/// `--pattern`, which refuses a pattern that does not compile.
void addPatternOption(CLI::App& command, std::vector<std::string>& patterns);

/// `--derive` and `--where`. The first refuses what is malformed.
void addQuestionOptions(CLI::App& command, Request& request);
/// The request's patterns, derived metrics and filters, as options for the window's program.
std::vector<std::string> wordsFor(const Request& request);

/// `--alert`, which refuses a rule that is malformed.
void addAlertOption(CLI::App& command, Request& request);

/// An option that takes a step as people type it: `2500` or `2.5k`.
CLI::Option* addStepOption(CLI::App& command, const std::string& names, std::optional<Step>& step,
                           const std::string& help);

/// The same for a finite number from 0 up, which need not be whole.
CLI::Option* addAmountOption(CLI::App& command, const std::string& names, std::optional<double>& amount,
                             const std::string& help);

/// An option that takes one of `names`, and gives `take` its place among them.
CLI::Option* addChoiceOption(CLI::App& command, const std::string& option, std::span<const std::string_view> names,
                             std::function<void(std::size_t)> take, const std::string& help);

/// `--group-by`; see Grouping::of.
void addGroupOption(CLI::App& command, std::optional<std::string>& keys);

} // namespace stepwatch::cli
