#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/record/recorder.h"

#include <memory>
#include <span>

namespace stepwatch {

/// One picture, histogram, text or table, as the journal is to hold it. An error says why it cannot be one.
struct MediaRecord {
    std::string_view kind;
    std::shared_ptr<const Json> fields = {}; ///< Null if it goes into a file of its own.
    std::string bytes = {};                  ///< Those of that file, or else of the fields.
    std::string_view extension = {};
    std::string caption = {};

    static Result<MediaRecord> image(std::string bytes);
    /// In 64 equal buckets. The caption counts the values that are not finite.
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

/// Has `make` run, and its record written, on the recorder's thread. `weight` is the memory that it holds. Media wait
/// in a room of their own, so a large item never crowds out a step's numbers; one that finds it full is dropped and
/// counted.
void recordMedia(Recorder& recorder, MediaLabel label, std::function<Result<MediaRecord>()> make, std::size_t weight);

} // namespace stepwatch
