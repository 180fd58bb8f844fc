#pragma once

#include "stepwatch/model/media.h"

#include <span>

namespace stepwatch {

/// The series and the numbers parsed from a picture's path, relative to its run's folder.
struct PictureName {
    std::string series;
    std::vector<Step> numbers; ///< One of them is its step; see stepAmong. Never empty.
    MediaSeries::Counting counting = MediaSeries::Counting::Steps;

    /// Returns nullopt unless the file looks like a picture of training progress.
    ///
    /// A number after a word such as `step` or `epoch` is accepted anywhere. A bare number is accepted only if the name
    /// mentions samples, figures or the like, since data sets are numbered too. Every picture below MLflow's
    /// `artifacts` is accepted.
    static std::optional<PictureName> of(std::string_view path);
};

/// Returns the index of the step within `numbers`, for the names of one series, which all have equally many numbers. It
/// picks the largest number that varies, since a seed, a size or a date is constant and an index stays small.
std::size_t stepAmong(std::span<const PictureName* const> names);

bool hasPictureExtension(std::string_view name);

/// Whether a name suggests pictures of training: `samples`, `val_images`, `step_100` and the like.
bool suggestsPictures(std::string_view name);

} // namespace stepwatch
