#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/model/media_content.h"
#include "stepwatch/plot/chart.h"
#include "stepwatch/plot/shown_run.h"

namespace stepwatch {

/// When in the training a card of media stands. With neither a place nor a step, that is at each run's newest item.
struct Moment {
    std::optional<double> x = {}; ///< On the axis. It comes first, for media that count their run's steps.
    XAxis axis = {};
    std::optional<Step> step = {};
    bool isEveryStep = false;

    /// The crosshair, or else the chart's own step, or else the place that is held.
    static Moment on(const Chart& chart, const PlotSettings& settings, std::optional<double> crosshair = {});

    /// Nothing for the newest.
    std::optional<Step> stepIn(const Run& run, const MediaSeries& series) const;
};

/// Of two steps on either side of `wanted`, or only one of them.
std::optional<Step> nearerStep(Step wanted, std::optional<Step> before, std::optional<Step> after);

/// The items that one card shows at one moment: for each run, those of its nearest step. Choosing them reads nothing.
struct ChosenMedia {
    struct Item {
        MediaItem item;
        std::string runId;
        std::string runName;
        Colour colour = 0;
        std::string place; ///< "step 1,200", with ", rolled back" on an abandoned branch.

        /// The run, and the place if there is one.
        std::string label() const { return place.empty() ? runName : runName + ", " + place; }

        bool operator==(const Item&) const = default;
    };

    static constexpr std::size_t mostAtOneStep = 240;
    static constexpr std::size_t mostOfEveryStep = 5000;

    MediaKind kind = MediaKind::Image;
    std::string title;
    std::vector<Item> items = {};
    std::string note = {}; ///< What is left out, or why there is nothing.
    StepRange steps = {};  ///< All that a slider can reach.
    Step step = 0;         ///< Where it stands.
    std::string place = {};
    std::string roots = {}; ///< Those that the items lie in, as the name of a lane.
    bool isLive = false;
    std::size_t countEver = 0;    ///< At all steps.
    MediaReader reader = nullptr; ///< Never null if there are items.

    static ChosenMedia of(const Chart& chart, std::span<const ShownRun> runs, const Moment& moment);
};

/// The first step after `step`, or before it, at which any of the runs has an item; or else `step`.
Step neighbourStep(const Chart& chart, std::span<const ShownRun> runs, Step step, bool isLater);

/// With a content for each item. Reading waits for files.
struct ReadMedia : ChosenMedia {
    std::vector<Result<MediaContent>> contents = {};

    /// What `earlier` holds of the same items is not read again.
    static ReadMedia of(ChosenMedia chosen, const ReadMedia* earlier = nullptr);
};

} // namespace stepwatch
