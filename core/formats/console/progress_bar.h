#pragma once

#include "stepwatch/formats/steps/running_count.h"

namespace stepwatch {

/// One drawing of tqdm's `text: 16%|█▌ | 10/60 [00:10<00:50, 1.00it/s, acc=0.1]`, or `10it [00:10, 1.00it/s]`.
struct ProgressBar {
    std::string_view description;
    std::optional<Step> count; ///< As printed, so `1.20k` is accurate to only three digits.
    std::optional<Step> total;
    double perSecond = 0;
    std::string_view postfix;
    std::string_view after; ///< Text printed after the bar on the same line, since tqdm writes no line end.
    bool isClosed = false;

    static std::optional<ProgressBar> in(std::string_view line);
};

/// Follows the bars of a log, to give a step to the lines that are printed under them.
class BarTracker {
public:
    void see(const ProgressBar& bar, std::optional<Step> epoch, Split label);

    /// Another run begins, so the earlier passes of the bars no longer add to their counts.
    void startOver();

    /// The step of a training line: that of the bar drawn last, which is from then on taken to be the training bar.
    std::optional<BarPlace> placeOfTraining();

    /// The step of a validation line: that of the training bar, since an evaluation draws bars of its own.
    std::optional<BarPlace> placeOfValidation() const;

    /// The total of the training bar, if that bar spans the whole training.
    std::optional<Step> plannedSteps() const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_bars, m_latest, m_training);
    }

private:
    struct Bar {
        RunningCount count;
        BarPlace place;
        bool isDescribed = false;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(count, place, isDescribed);
        }
    };

    static constexpr Step unsized = -1;

    std::map<Step, Bar> m_bars; ///< Keyed by the bar's total.
    std::optional<Step> m_latest;
    std::optional<Step> m_training;
};

} // namespace stepwatch
