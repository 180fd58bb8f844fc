#include "stepwatch/base/text/text.h"
#include "stepwatch/model/metric_names.h"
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

    /// The shortest name with the role; empty if there is none.
    std::string shortest(MetricRole role, bool heldOutOnly = false) const
    {
        std::string best;
        for (std::size_t i = 0; i < m_names.size(); ++i) {
            const std::string& name = m_names[i];
            if (m_roles[i] == role && (best.empty() || name.size() < best.size()) &&
                (!heldOutOnly || isHeldOut(splitNamedIn(name))))
                best = name;
        }
        return best;
    }

    std::string validationLoss() const { return shortest(MetricRole::Loss, true); }

    std::string score() const
    {
        for (const bool heldOutOnly : {true, false}) {
            for (const MetricRole role : {MetricRole::Reward, MetricRole::Score}) {
                if (std::string name = shortest(role, heldOutOnly); !name.empty())
                    return name;
            }
        }
        return {};
    }

private:
    std::span<const std::string> m_names;
    std::vector<MetricRole> m_roles;
};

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
    const ClassifiedNames classified(names);
    // The losses of reinforcement learning say nothing of how well it went.
    for (const std::string& name : {classified.shortest(MetricRole::Reward), classified.validationLoss(),
                                    trainingLoss(names), classified.score(), classified.shortest(MetricRole::Error)}) {
        if (!name.empty())
            return name;
    }
    const auto first = std::ranges::find_if_not(names, isSampleName);
    return first == names.end() ? "" : *first;
}

std::vector<std::string> overviewMetrics(std::span<const std::string> names)
{
    const ClassifiedNames classified(names);
    std::vector<std::string> chosen;
    for (const std::string& name :
         {trainingLoss(names), classified.validationLoss(), classified.score(),
          classified.shortest(MetricRole::GradientNorm), classified.shortest(MetricRole::LearningRate),
          classified.shortest(MetricRole::Throughput)}) {
        if (!name.empty() && std::ranges::find(chosen, name) == chosen.end())
            chosen.push_back(name);
    }
    return chosen;
}

} // namespace stepwatch
