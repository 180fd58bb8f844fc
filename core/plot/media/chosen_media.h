#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/model/media_content.h"
#include "stepwatch/plot/chart.h"
#include "stepwatch/plot/shown_run.h"

namespace stepwatch {

/// The position in training that a media card shows. With neither `x` nor `step`, it shows each run's newest item.
struct MediaPosition {
    std::optional<double> x = {}; ///< A position on the axis. It overrides `step` for media that use their run's steps.
    XAxis axis = {};
    std::optional<Step> step = {};
    bool isEveryStep = false;

    /// Chooses the position: the crosshair, or else the chart's own step, or else the held position.
    static MediaPosition on(const Chart& chart, const PlotSettings& settings, std::optional<double> crosshair = {});

    /// The step to show for this run and series; nullopt for the newest.
    std::optional<Step> stepIn(const Run& run, const MediaSeries& series) const;
};

/// Whichever of `before` and `after` is nearer to `wanted`. Either may be missing.
std::optional<Step> nearerStep(Step wanted, std::optional<Step> before, std::optional<Step> after);

/// The items that one card shows at one position: for each run, those of its nearest step. Choosing them reads no file.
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
    StepRange steps = {};  ///< The range of the card's slider.
    Step step = 0;         ///< The slider's position.
    std::string place = {};
    std::string roots = {}; ///< The roots that hold the items, used to name a serial queue.
    bool isLive = false;
    std::size_t countEver = 0;    ///< The number of items at all steps.
    MediaReader reader = nullptr; ///< Never null if there are items.

    static ChosenMedia of(const Chart& chart, std::span<const ShownRun> runs, const MediaPosition& mediaPosition);
};

/// The first step after `step`, or before it, at which any of the runs has an item; or else `step`.
Step neighbourStep(const Chart& chart, std::span<const ShownRun> runs, Step step, bool isLater);

/// ChosenMedia with the content of each item. Reading them blocks on files.
struct ReadMedia : ChosenMedia {
    std::vector<Result<MediaContent>> contents = {};

    /// Reads the chosen items. Those that `earlier` already holds are not read again.
    static ReadMedia of(ChosenMedia chosen, const ReadMedia* earlier = nullptr);
};

} // namespace stepwatch
