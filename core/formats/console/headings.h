#pragma once

#include "stepwatch/formats/console/console_line.h"
#include "stepwatch/formats/steps/row.h"

#include <deque>

namespace stepwatch {

/// Compares the lines above a log's first attempt with those above a later one, and names each by the words in which
/// lines of one kind differ: `LSTM` and `GRU`, or `lr-0.1` and `lr-0.2`. Both are empty if only the launches differ.
/// With `onlyModels`, only a heading such as `Training VGG` counts.
std::pair<std::string, std::string> tellOpeningsApart(const std::deque<std::string>& first,
                                                      const std::deque<std::string>& later, bool onlyModels);

/// Remembers what earlier lines say about those below them: `Epoch 3`, `Iteration 10`, `Validation:`.
class Headings {
public:
    Headings(StepPlan& plan, const NameBook& names) : m_plan(plan), m_names(names) {}

    /// Call for each line that is no remark. `givesResults` says whether its values are results of the training.
    void note(const ConsoleLine& line, bool isData, bool givesResults);

    /// Another training begins, to which the last epoch does not apply.
    void forgetEpoch() { m_epoch.reset(); }

    std::optional<double> epoch() const { return m_epoch; }

    std::optional<Step> epochTotal() const { return m_epochTotal; }

    /// Gives a data line the counter and the split that it inherits. `first` is its first name.
    void complete(ConsoleLine& line, NameId first);

    /// Adapts the row of a LineStyle::RunningMeans line, and returns whether it is a point.
    bool adaptRunningMeans(Row& row);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_epoch, m_epochTotal, m_counterName, m_count, m_total, m_label, m_words, m_underLabel, m_underCounter,
                m_trainingCount, m_evaluationCount, m_meansTotal, m_meansWithoutEpoch);
    }

private:
    bool inheritsLabel(const ConsoleLine& line, NameId first);

    StepPlan& m_plan;
    const NameBook& m_names;
    std::optional<double> m_epoch;
    std::optional<Step> m_epochTotal;
    std::string m_counterName; ///< This and the next two are those of a counter that stood alone on its line.
    std::optional<Step> m_count;
    std::optional<Step> m_total;
    Split m_label = Split::Unknown;   ///< The split of an evaluation whose results may follow on separate lines.
    std::string m_words;              ///< The words of that evaluation's heading.
    std::vector<NameId> m_underLabel; ///< The first name on each line that inherited `m_label`.
    /// For the first name of each line without a counter, whether such lines take the counter of a heading.
    std::map<NameId, bool> m_underCounter;
    std::optional<Step> m_trainingCount;
    std::optional<Step> m_evaluationCount; ///< -1 right below an evaluation's heading, and then its batches' count.
    std::optional<Step> m_meansTotal;      ///< The total of this epoch's running means, once they are complete.
    std::size_t m_meansWithoutEpoch = 0;
};

} // namespace stepwatch
