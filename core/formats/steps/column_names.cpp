#include "stepwatch/formats/steps/column_names.h"

#include "stepwatch/base/text/text.h"

#include <algorithm>
#include <array>

namespace stepwatch {
namespace {

using Role = ColumnMeaning::Role;

std::string_view withoutApostrophes(std::string_view text)
{
    return text.substr(std::min(text.find_first_not_of('\''), text.size()));
}

bool startsLikeFormula(std::string_view text)
{
    return withoutApostrophes(text).find_first_of("=+-@\t\r") == 0;
}

ColumnMeaning reservedMeaning(std::string_view name)
{
    static constexpr std::array<std::string_view, 12> stepNames{
        "step",       "global_step", "globalstep",    "trainer/global_step",
        "_step",      "iteration",   "current_steps", "iter",
        "train_step", "steps",       "num_updates",   "global_step/max_steps"};
    std::string key = lowerCase(name);
    std::ranges::replace_if(
        key, [](char c) { return c == ' ' || c == '-'; }, '_');
    if (const auto* const found = std::ranges::find(stepNames, key); found != stepNames.end())
        return {Role::Step, static_cast<int>(found - stepNames.begin()), {}};
    static constexpr std::array<std::string_view, 5> toolsNames{
        "time/total_timesteps", "training_iteration", "train/global_step", "total_timesteps", "misc/total_timesteps"};
    if (const auto* const found = std::ranges::find(toolsNames, key); found != toolsNames.end())
        return {Role::Step, static_cast<int>(stepNames.size() + (found - toolsNames.begin())), {}, true};
    if (key == "epoch")
        return {Role::Epoch, 0, {}};
    if (isOneOf(key, {"timestamp", "_timestamp", "wall_time", "walltime"}))
        return {Role::Time, 0, {}};
    if (isOneOf(key, {"time", "date", "datetime", "ts"}))
        return {Role::MaybeTime, 0, {}};
    if (key == "run")
        return {Role::Run, 0, {}};
    if (key == "total_steps")
        return {Role::TotalSteps, 0, {}};
    // pandas heads its index column with nothing, and calls it "Unnamed: 0" on reading it back.
    return {isOneOf(key, {"", "_runtime", "unnamed:_0"}) ? Role::Ignored : Role::Metric, 0, {}};
}

bool isReserved(std::string_view name)
{
    const ColumnMeaning meaning = reservedMeaning(withoutApostrophes(name));
    return meaning.role != Role::Metric && !meaning.isToolsOwn;
}

/// Whether `part` is in `lower` with no letter before it, so that `val_` is not found in `arrival_time`.
bool beginsAWord(std::string_view lower, std::string_view part)
{
    for (std::size_t at = lower.find(part); at != std::string_view::npos; at = lower.find(part, at + 1)) {
        if (at == 0 || !isLetter(lower[at - 1]))
            return true;
    }
    return false;
}

} // namespace

ColumnMeaning meaningOfColumn(std::string_view header)
{
    header = trimmed(header);
    if (header.starts_with('\'') && (startsLikeFormula(header) || isReserved(header)))
        return {Role::Metric, 0, std::string(header.substr(1))};
    ColumnMeaning meaning = reservedMeaning(header);
    meaning.name = header;
    return meaning;
}

bool isAxisColumn(std::string_view header)
{
    const Role role = header.size() > 64 ? Role::Metric : reservedMeaning(trimmed(header)).role;
    return role == Role::Step || role == Role::Epoch;
}

std::string escapeFormula(std::string_view text)
{
    return std::string(startsLikeFormula(text) ? "'" : "").append(text);
}

std::string_view unescapeFormula(std::string_view text)
{
    return text.starts_with('\'') && startsLikeFormula(text) ? text.substr(1) : text;
}

std::string columnNameOf(std::string_view metric, bool forSpreadsheet)
{
    // Beside a step column, `epoch` is a metric already.
    const bool mistakable = isReserved(metric) && reservedMeaning(metric).role != Role::Epoch;
    const bool escaped = mistakable || (startsLikeFormula(metric) && (forSpreadsheet || metric.starts_with('\'')));
    return std::string(escaped ? "'" : "").append(metric);
}

bool soundsLikeMetric(std::string_view name)
{
    const std::string lower = lowerCase(trimmed(name));
    const auto begins = [&](std::string_view part) { return beginsAWord(lower, part); };
    return (contains(lower, "loss") && !containsAny(lower, {"gloss", "blossom"}) &&
            (!contains(lower, "losses") || contains(lower, "/") || containsAny(lower, {"train", "val", "test"}) ||
             lower == "losses")) ||
           (containsAny(lower, {"_acc", "/acc"}) && !containsAny(lower, {"acco", "acce", "acci"})) ||
           containsAny(lower, {"accuracy", "perplexity", "bpb", "learning_rate", "grad_norm", "grad norm", "train/"}) ||
           std::ranges::any_of(std::array{"ppl", "eval/", "eval_", "val_", "val/"}, begins) ||
           isOneOf(lower, {"lr", "acc", "mse", "mae", "rmse", "f1", "auc", "trl", "tel"});
}

} // namespace stepwatch
