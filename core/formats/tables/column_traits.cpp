#include "stepwatch/formats/tables/column_traits.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/model/metric_names.h"

#include <array>

namespace stepwatch {
namespace {

/// `Model Name`, `model_id` and `config/model` all give `model`.
std::string plainColumnName(std::string_view name)
{
    std::string plain = lowerCase(fileNameOf(name));
    std::ranges::replace_if(
        plain, [](char c) { return c == ' ' || c == '-' || c == '.'; }, '_');
    const std::size_t last = plain.rfind('_');
    if (last != std::string::npos &&
        isOneOf(std::string_view(plain).substr(last + 1), {"id", "idx", "index", "name", "type", "no", "number"}))
        plain.resize(last);
    return plain;
}

KeyKind kindOfKeyWord(std::string_view word)
{
    if (isOneOf(word, {"run", "experiment", "exp"}))
        return KeyKind::RunName;
    if (isOneOf(word, {"model",   "seed",    "fold",         "trial",     "repeat",    "rep",        "replicate",
                       "method",  "algo",    "algorithm",    "optimizer", "optimiser", "variant",    "config",
                       "arch",    "network", "architecture", "backbone",  "condition", "scheduler",  "activation",
                       "setting", "env",     "environment",  "approach",  "strategy",  "repetition", "name"}))
        return KeyKind::Training;
    if (isOneOf(word, {"task", "dataset", "class", "benchmark", "subset", "lang", "language", "layer", "domain",
                       "category", "head", "client", "metric", "variable"}))
        return KeyKind::Subject;
    return KeyKind::Unknown;
}

KeyKind kindOfTextColumn(const std::string& plain)
{
    if (isOneOf(plain, {"split", "phase", "mode", "stage"}))
        return KeyKind::Split;
    if (hasWord(plain, {"host",   "hostname", "node",    "job",     "pid",        "device",   "gpu",    "time",
                        "date",   "eta",      "elapsed", "status",  "level",      "note",     "notes",  "comment",
                        "path",   "file",     "msg",     "message", "checkpoint", "ckpt",     "prompt", "text",
                        "commit", "session",  "launch",  "attempt", "completion", "response", "uuid"}))
        return KeyKind::Never;
    return kindOfKeyWord(std::string_view(plain).substr(plain.rfind('_') + 1));
}

KeyKind kindOfNumberColumn(std::string_view name, const std::string& plain, bool mayBeUnfamiliarKey)
{
    if (isAxisColumn(name) || isOneOf(plain, {"episode", "ep", "round", "cycle", "generation"}))
        return KeyKind::Counter;
    if (const KeyKind kind = kindOfKeyWord(plain); kind != KeyKind::Unknown && plain != "metric")
        return kind;
    if (plain.ends_with("_seed") || plain.ends_with("_fold") || plain == "random_state")
        return KeyKind::Training;
    if (isOneOf(plain, {"lr", "learning_rate", "batch_size", "bs", "weight_decay", "wd", "dropout", "momentum", "width",
                        "depth", "hidden_size", "temperature", "alpha", "beta", "gamma", "k"}))
        return KeyKind::Setting;
    const bool mayBeSetting = mayBeUnfamiliarKey && !namesRank(name) && plain != "value" && !contains(plain, "mem") &&
                              roleByName(name) == MetricRole::Unknown;
    return mayBeSetting ? KeyKind::Unknown : KeyKind::Never;
}

} // namespace

ColumnTraits ColumnTraits::of(std::string_view name, bool mayBeUnfamiliarKey)
{
    static constexpr std::array<std::string_view, 21> counters{
        "env_step",   "env_steps", "timestep", "timesteps", "step",       "steps",  "update",
        "itr",        "it",        "episode",  "round",     "generation", "epoch",  "tokens_seen",
        "iterations", "iters",     "updates",  "epochs",    "episodes",   "rounds", "generations"};
    constexpr int firstTotal = 14;
    const std::string plain = plainColumnName(name);
    const std::string lower = lowerCase(name);
    ColumnTraits traits{.ofText = kindOfTextColumn(plain)};
    traits.ofNumber = kindOfNumberColumn(name, plain, mayBeUnfamiliarKey && traits.ofText != KeyKind::Never);
    traits.namesMetric = isOneOf(lower, {"metric", "metric_name", "variable", "tag", "key", "name"});
    traits.isValue = isOneOf(lower, {"value", "metric_value"});
    std::string_view counter = plain;
    const bool hasSplit = skipPrefix(counter, "train_") || skipPrefix(counter, "val_") || skipPrefix(counter, "eval_");
    if (const auto* const found = std::ranges::find(counters, counter);
        found != counters.end() && !contains(name, "/")) {
        traits.counterRank = static_cast<int>(found - counters.begin());
        traits.mayBeTotal = traits.counterRank >= firstTotal || (hasSplit && counter.ends_with('s'));
        traits.ofNumber = KeyKind::Counter;
    }
    return traits;
}

bool countsResults(std::span<const std::string> names)
{
    const auto isCounter = [](const std::string& name) {
        return ColumnTraits::of(name).counterRank != ColumnTraits::noCounter;
    };
    const auto isResult = [](const std::string& name) {
        const MetricRole role = roleByName(name);
        return role == MetricRole::Loss || role == MetricRole::Error || role == MetricRole::Reward;
    };
    return std::ranges::any_of(names, isCounter) && std::ranges::any_of(names, isResult);
}

bool isSettingsKey(std::string_view key)
{
    return isOneOf(key, {"config", "cfg", "args", "hparams", "hyperparameters", "hyperparams", "settings"});
}

bool labelsSummaryRow(std::string_view cell)
{
    return cell.size() < 16 && isOneOf(lowerCase(cell.substr(0, cell.find(':'))),
                                       {"total", "totals", "grand total", "sum", "mean", "average", "avg", "overall",
                                        "median", "std", "min", "max"});
}

bool meansNoValue(std::string_view cell)
{
    return cell.size() < 8 && isOneOf(lowerCase(cell), {"na", "n/a", "<na>", "none", "null", "nil", "no log", "-", "--",
                                                        "—", "true", "false"});
}

} // namespace stepwatch
