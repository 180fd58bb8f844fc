#include "stepwatch/base/text/text.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/model/quantities.h"
#include "stepwatch/model/system_metrics.h"

namespace stepwatch {
namespace {

/// The names of a run or of many, each classified once.
class ClassifiedNames {
public:
    explicit ClassifiedNames(std::span<const std::string> names) : m_names(names)
    {
        // A model's layers can have thousands of metrics, and none of them speaks for the whole run.
        for (const std::string& name : names) {
            const bool isOfAPart = hasWord(name, {"layer", "layers", "block", "blocks", "task", "tasks"});
            m_roles.push_back(isOfAPart || isSampleName(name) ? MetricRole::Unknown : roleByName(name));
        }
    }

    /// The shortest name with the role, of one of `splits` if any are given; empty if there is none.
    std::string shortest(MetricRole role, std::initializer_list<Split> splits = {}) const
    {
        std::string best;
        for (std::size_t i = 0; i < m_names.size(); ++i) {
            const std::string& name = m_names[i];
            if (m_roles[i] == role && (best.empty() || name.size() < best.size()) &&
                (std::empty(splits) || std::ranges::count(splits, splitNamedIn(name)) > 0))
                best = name;
        }
        return best;
    }

    std::string heldOut(MetricRole role) const { return shortest(role, {Split::Validation, Split::Test}); }

    std::string ofTraining(MetricRole role) const { return shortest(role, {Split::Training, Split::Unknown}); }

private:
    std::span<const std::string> m_names;
    std::vector<MetricRole> m_roles;
};

std::string firstNonEmptyName(std::initializer_list<std::string> names)
{
    const auto* const found = std::ranges::find_if_not(names, &std::string::empty);
    return found == names.end() ? "" : *found;
}

} // namespace

std::string trainingLoss(std::span<const std::string> names)
{
    std::string best;
    int bestScore = 0;
    for (const std::string& name : names) {
        if (roleByName(name) != MetricRole::Loss)
            continue;
        const Split split = splitNamedIn(name);
        const std::string last = lowerCase(fileNameOf(name));
        int score = 1000 - static_cast<int>(std::min<std::size_t>(name.size(), 99));
        score += split == Split::Training || lowerCase(name) == "loss" ? 200 : 0;
        score += last == "loss" || (hasWord(name, {"loss"}) && hasWord(name, {"ce", "total", "lm", "step"})) ? 100 : 0;
        score -= isHeldOut(split) || hasWord(name, {"z", "aux", "auxiliary", "tel"}) ? 400 : 0;
        score -= hasWord(name, {"loss", "trl"}) ? 0 : 50;
        if (score > bestScore) {
            bestScore = score;
            best = name;
        }
    }
    return best;
}

std::string resultMetric(std::span<const std::string> names)
{
    using enum MetricRole;
    const ClassifiedNames classified(names);
    const auto first = std::ranges::find_if_not(names, isSampleName);
    // The losses of reinforcement learning say nothing of how well it went.
    return firstNonEmptyName({classified.shortest(Reward), classified.heldOut(Loss), trainingLoss(names),
                              classified.heldOut(Score), classified.shortest(Score), classified.shortest(Error),
                              first == names.end() ? "" : *first});
}

std::vector<std::string> overviewMetrics(std::span<const std::string> names)
{
    using enum MetricRole;
    const ClassifiedNames classified(names);
    // Training's metrics are chosen apart from held-out ones, so that a run's first evaluation displaces none.
    const std::string loss = trainingLoss(names);
    const std::string score = firstNonEmptyName(
        {classified.ofTraining(Reward), classified.shortest(Score, {Split::Training}), classified.ofTraining(Score)});
    const std::vector<std::vector<std::string>> splits = splitsAmong(names);
    const auto heldOutBeside = [&](const std::string& training, MetricRole role) {
        const auto own = std::ranges::find(splits, training, [](const auto& list) { return list.front(); });
        if (own != splits.end() && roleByName(training) == role)
            return own->at(1);
        return firstNonEmptyName({classified.shortest(role, {Split::Validation}), classified.heldOut(role)});
    };
    std::vector<std::string> chosen;
    for (const std::string& name : {loss, heldOutBeside(loss, Loss), score,
                                    firstNonEmptyName({heldOutBeside(score, Reward), heldOutBeside(score, Score)}),
                                    classified.ofTraining(GradientNorm), classified.ofTraining(LearningRate),
                                    classified.ofTraining(Throughput)}) {
        if (!name.empty() && std::ranges::find(chosen, name) == chosen.end())
            chosen.push_back(name);
    }
    return chosen;
}

} // namespace stepwatch
