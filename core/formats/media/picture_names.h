#pragma once

#include "stepwatch/model/media.h"

namespace stepwatch {

/// What the path of a picture, from its run's folder, says of it.
struct PictureName {
    std::string series;
    Step step = 0;
    MediaSeries::Counting counting = MediaSeries::Counting::Steps;

    /// Nothing for a file that is no picture of a training's progress.
    ///
    /// A number after a word such as `step` or `epoch` counts anywhere. A bare one does only where the name speaks of
    /// samples, figures or the like, since data sets are numbered too. Below MLflow's `artifacts` every picture counts.
    static std::optional<PictureName> of(std::string_view path);
};

bool hasPictureExtension(std::string_view name);

/// `samples`, `val_images`, `figures` and the like.
bool suggestsPictures(std::string_view name);

} // namespace stepwatch
