#pragma once

#include "stepwatch/model/media.h"

#include <span>

namespace stepwatch {

/// What the path of a picture, from its run's folder, says of it.
struct PictureName {
    std::string series;
    std::vector<Step> numbers; ///< One of them is its step; see stepAmong. Never empty.
    MediaSeries::Counting counting = MediaSeries::Counting::Steps;

    /// Nothing for a file that is no picture of a training's progress.
    ///
    /// A number after a word such as `step` or `epoch` counts anywhere. A bare one does only where the name speaks of
    /// samples, figures or the like, since data sets are numbered too. Below MLflow's `artifacts` every picture counts.
    static std::optional<PictureName> of(std::string_view path);
};

/// The place of the step among the numbers of one series' names, which all have as many. A seed, a size or a date
/// stays the same and an index stays small, so it is the largest of those that change.
std::size_t stepAmong(std::span<const PictureName* const> names);

bool hasPictureExtension(std::string_view name);

/// `samples`, `val_images`, `step_100` and the like.
bool suggestsPictures(std::string_view name);

} // namespace stepwatch
