#pragma once

#include "stepwatch/engine/run_list.h"

namespace stepwatch {

/// The listed runs or their groups side by side: the last and the best value of some metrics, their value at a
/// position, and the config keys that differ.
struct CompareAnswer {
    struct Value {
        enum class Kind {
            Plain,
            Varies,     ///< The members of a group differ in the key.
            Incomplete, ///< Members that diverged or are short are left out of it, as its text says.
        };

        std::string text = {};
        std::optional<double> number = {}; ///< What it sorts by.
        Kind kind = Kind::Plain;
    };

    struct Metric {
        std::string name;
        Direction better;
    };

    struct Row {
        std::vector<const ListedRun*> members; ///< Valid until the list changes.
        Value step = {};
        std::vector<Value> values = {}; ///< The last, the best and the pointed one of each metric, and then the keys'.
    };

    bool isGrouped = false;
    std::vector<Metric> metrics = {};
    std::vector<std::string> keys = {};
    std::vector<Row> rows = {};

    /// The view's table metrics; by default the training loss among `names`, or else their result.
    static std::vector<std::string> metricsOf(const ViewSettings& view, std::span<const std::string> names);

    /// `keys` are the config keys to show. `cursor` is a position on the view's x axis.
    static CompareAnswer of(const RunList& list, const ViewSettings& view, std::span<const std::string> metrics,
                            std::vector<std::string> keys, std::optional<double> cursor);
};

} // namespace stepwatch
