#pragma once

#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/series/point_log.h"

#include <vector>

/// TFRecord's framing: a length, its checksum, the payload, and its checksum.
namespace stepwatch::tfrecord {

constexpr std::size_t headerBytes = 12;
constexpr std::size_t framingBytes = 16;

std::uint32_t maskedCrc(const char* bytes, std::size_t length);

/// A valid record that holds only a time, a step and one float under a short tag, as nearly all records do.
struct LoneScalar {
    std::string_view record;
    std::string_view tag;
    Point point;
};

/// Appends to `found` the LoneScalar records at the start of `bytes`. With `seeks` it skips anything else, so `bytes`
/// may start in mid-record. Only records that start before `until` are taken.
void findLoneScalars(std::string_view bytes, std::size_t until, bool seeks, std::vector<LoneScalar>& found);

} // namespace stepwatch::tfrecord
