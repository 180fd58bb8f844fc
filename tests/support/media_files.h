#pragma once

#include "tests/formats/tracker_files.h"

#include <vector>

namespace stepwatch::testing {

/// A BMP file of one colour.
inline std::string bitmap(std::uint32_t width, std::uint32_t height, std::uint32_t colour)
{
    std::string pixels;
    for (std::uint32_t i = 0; i < width * height; ++i)
        pixels += rawBytes(colour);
    return "BM" + rawBytes(static_cast<std::uint32_t>(54 + pixels.size())) + rawBytes(0U) + rawBytes(54U) +
           rawBytes(40U) + rawBytes(width) + rawBytes(height) + rawBytes(0x200001U) + std::string(24, '\0') + pixels;
}

namespace tfevents {

template <typename T>
std::string packed(const std::vector<T>& numbers)
{
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

inline std::string strings(const std::vector<std::string>& texts, const std::vector<int>& shape = {})
{
    std::string fields = proto::integer(1, 7);
    std::string dimensions;
    for (const int size : shape)
        dimensions += proto::bytes(2, proto::integer(1, size));
    for (const std::string& text : texts)
        fields += proto::bytes(8, text);
    return proto::bytes(8, fields + proto::bytes(2, dimensions));
}

inline std::string value(std::int64_t step, const std::string& tag, const std::string& fields)
{
    return record(eventAt(step, summary(tag, fields)));
}

inline std::string oldImage(const std::string& bytes)
{
    return proto::bytes(4, proto::bytes(4, bytes));
}

inline std::string oldHistogram(double min, double max, const std::vector<double>& limits,
                                const std::vector<double>& counts)
{
    return proto::bytes(5, proto::real(1, min) + proto::real(2, max) + proto::bytes(6, packed(limits)) +
                               proto::bytes(7, packed(counts)));
}

inline std::string text(const std::string& words)
{
    return plugin("text") + strings({words});
}

} // namespace tfevents

} // namespace stepwatch::testing
