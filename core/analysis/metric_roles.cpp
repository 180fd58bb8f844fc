#include "stepwatch/analysis/metric_roles.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/control/steering.h"

#include <algorithm>

namespace stepwatch {
namespace {

/// The shortest of the names that have one of `words`, one of `also` if there are any, and no number of a layer.
std::string shortestWith(std::span<const std::string> names, std::initializer_list<std::string_view> words,
                         std::initializer_list<std::string_view> also = {})
{
    std::string best;
    for (const std::string& name : names) {
        const std::string lower = lowerCase(name);
        const bool fits = containsAny(lower, words) && (also.size() == 0 || containsAny(lower, also)) &&
                          !containsAny(lower, {"layer", "block", "task"});
        if (fits && (best.empty() || name.size() < best.size()))
            best = name;
    }
    return best;
}

std::string validationLoss(std::span<const std::string> names)
{
    return shortestWith(names, {"loss"}, {"val/", "val_", "val ", "valid", "eval", "test", "_val"});
}

std::string scoreMetric(std::span<const std::string> names)
{
    const std::initializer_list<std::string_view> scores{"acc",   "reward", "return", "rew_mean",
                                                         "score", "f1",     "auc",    "bleu"};
    const std::string held = shortestWith(names, scores, {"val", "test"});
    return held.empty() ? shortestWith(names, scores) : held;
}

} // namespace

bool isLossOrGradientNorm(std::string_view name)
{
    if (name.starts_with(knobMetricPrefix))
        return false;
    const std::string lower = lowerCase(name);
    return (contains(lower, "loss") && !containsAny(lower, {"scale", "weight", "coef"})) ||
           (contains(lower, "grad") && contains(lower, "norm")) || contains(lower, "gnorm");
}

std::string trainingLoss(std::span<const std::string> names)
{
    std::string best;
    int bestScore = 0;
    for (const std::string& name : names) {
        const std::string lower = lowerCase(name);
        if (!contains(lower, "loss") && lower != "trl")
            continue;
        int score = 1000 - static_cast<int>(std::min<std::size_t>(lower.size(), 99));
        score += lower == "loss" || contains(lower, "train") ? 200 : 0;
        score +=
            containsAny(lower, {"ce loss", "total", "lm_loss", "_step"}) || lower == "loss" || lower.ends_with("/loss")
                ? 100
                : 0;
        score -= containsAny(lower, {"val", "test", "scale", "z loss", "z_loss", "aux"}) ? 400 : 0;
        if (score > bestScore) {
            bestScore = score;
            best = name;
        }
    }
    return best;
}

std::string resultMetric(std::span<const std::string> names)
{
    // The losses of reinforcement learning say nothing of how well it went.
    for (const std::string& name : {shortestWith(names, {"reward", "return", "rew_mean"}), validationLoss(names),
                                    trainingLoss(names), scoreMetric(names)}) {
        if (!name.empty())
            return name;
    }
    return names.empty() ? "" : names.front();
}

std::vector<std::string> overviewMetrics(std::span<const std::string> names)
{
    std::vector<std::string> chosen;
    for (const std::string& name : {trainingLoss(names), validationLoss(names), scoreMetric(names),
                                    shortestWith(names, {"grad", "gnorm"}, {"norm"}),
                                    shortestWith(names, {"lr", "learning_rate", "learning rate"}),
                                    shortestWith(names, {"throughput", "tps", "per_sec", "/sec", "mfu"})}) {
        if (!name.empty() && std::ranges::find(chosen, name) == chosen.end())
            chosen.push_back(name);
    }
    return chosen;
}

bool higherIsBetter(std::string_view metric)
{
    const std::string lower = lowerCase(metric);
    return !containsAny(lower, {"loss", "error"}) &&
           containsAny(lower, {"acc", "reward", "return", "rew_mean", "score", "f1", "auc", "map", "precision",
                               "recall", "bleu", "rouge", "mfu", "tps", "per_sec", "/sec"});
}

} // namespace stepwatch
