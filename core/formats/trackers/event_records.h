#pragma once

#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/series/point_log.h"

#include <vector>

/// TFRecord's framing: a length, its checksum, the payload, and its checksum.
namespace stepwatch::tfrecord {

constexpr std::size_t headerBytes = 12;
constexpr std::size_t framingBytes = 16;

std::uint32_t maskedCrc(const char* bytes, std::size_t length);

/// A sound record that holds a time, a step and one float under a short tag, as nearly all do.
struct LoneScalar {
    std::string_view record;
    std::string_view tag;
    Point point;
};

/// Adds those that `bytes` start with. With `seeks`, it passes over anything else, and so may start anywhere.
/// It starts none at or after `until`.
void findLoneScalars(std::string_view bytes, std::size_t until, bool seeks, std::vector<LoneScalar>& found);

} // namespace stepwatch::tfrecord
