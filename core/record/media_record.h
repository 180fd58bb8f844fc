#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/record/recorder.h"

#include <memory>
#include <span>

namespace stepwatch {

/// One picture, histogram, text or table, in the journal's form. The factory functions say why an input is invalid.
struct MediaRecord {
    std::string_view kind;
    std::shared_ptr<const Json> fields = {}; ///< The item's JSON; null if the item goes into a separate file.
    std::string bytes = {};                  ///< The bytes of the separate file, or else of `fields`.
    std::string_view extension = {};
    std::string caption = {};

    static Result<MediaRecord> image(std::string bytes);
    /// Counts `values` into 64 equal buckets. The caption gives the number of values that are not finite.
    static Result<MediaRecord> histogramOf(std::span<const double> values);
    static Result<MediaRecord> histogram(const std::vector<double>& edges, const std::vector<double>& counts);
    static Result<MediaRecord> text(std::string text);
    static Result<MediaRecord> table(Json columns, Json rows);
};

struct MediaLabel {
    std::string name;
    Step step = 0;
    double time = 0;
    std::string caption = {};
};

/// Runs `make` and writes its record on the recorder's thread. `weight` is the memory that `make` holds. Media have
/// their own memory budget, so a large item never crowds out a step's numbers. Past that budget, an item is dropped and
/// counted.
void recordMedia(Recorder& recorder, MediaLabel label, std::function<Result<MediaRecord>()> make, std::size_t weight);

} // namespace stepwatch
