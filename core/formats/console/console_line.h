#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/formats/console/units.h"
#include "stepwatch/model/metric_names.h"

#include <vector>

namespace stepwatch {

/// The views in these lead into the line, and die with it.
struct PrintedValue {
    std::string_view name;
    double number = 0;
    std::string_view text = {}; ///< The number as printed.
    /// Leads the name, with a slash: the key of a nested dictionary, or a mid-line `Val:`.
    std::string_view group = {};
    PrintedUnit unit = {};
    std::optional<double> mean = {}; ///< In brackets after it.
    std::string_view heading = {};   ///< The last word before it that named nothing, as `D` in `D: loss 1`.
};

struct PrintedCounter {
    enum class Form { Bar, Unnamed, Named, Global };

    Form form = Form::Named; ///< Of two on a line, the later form wins.
    std::string_view name;
    Step count = 0;
    std::optional<Step> total = {};
};

/// What a line of a console log says, before anything is known of the lines around it.
struct ConsoleLine {
    std::vector<PrintedValue> values;
    double time = notANumber;
    std::optional<PrintedCounter> counter;
    std::optional<double> epoch;
    std::optional<Step> epochTotal;
    std::string_view epochName; ///< Set if the epoch stands among the values, and not before them.
    std::optional<Step> rank;
    std::string_view tag;     ///< A word in brackets before all else, as in `[G]`.
    std::string_view opening; ///< From the logger's prefix up to the first value's name.
    Split label = Split::Unknown;
    std::size_t proseWords = 0;    ///< Words that belong to no name, before the first value.
    std::size_t settingValues = 0; ///< Such as `None`, `True` and quoted text.
    std::string_view unreadName;   ///< The first whose value starts like a number and is none.
    std::string_view unclear;      ///< A pair such as `loss: 3,25`, whose comma may mark decimals or a list.
    bool hasInnerCounter = false;
    bool countsLoosely = false; ///< By a word such as `batch` or `epochs`, which settings use too.
    bool countsRounds = false;  ///< As the boosting libraries do, with `[10]` or `10:` and a tab.
    bool countsEpochsFromZero = false;
    bool isIndented = false;
    bool isShort = false; ///< As a heading is.
    bool isDictionary = false;
    bool isKerasBar = false;
    bool isRedraw = false;     ///< What is left of a bar, which the next one replaces.
    bool isRemark = false;     ///< It only mentions numbers, as `Resuming from step 20, loss 2.5` does.
    bool isPunctuated = false; ///< Its counter is written `step: 1` or `step=1`, or bars part its pairs.

    void clear()
    {
        auto storage = std::move(values);
        storage.clear();
        *this = {std::move(storage)};
    }
};

} // namespace stepwatch
