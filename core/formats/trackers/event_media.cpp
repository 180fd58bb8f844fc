#include "stepwatch/formats/trackers/event_media.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/media/json_content.h"
#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/event_tensors.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// A tensor of pictures opens with their width and height.
constexpr std::size_t sizesBeforePictures = 2;

double doubleOf(std::string_view message, std::uint32_t field)
{
    const std::vector<double> numbers = floatsOf(message, field, true);
    return numbers.empty() ? 0 : numbers.back();
}

/// The outer limits may be the largest doubles, so the least and the greatest value stand in for them.
Result<MediaContent> oldHistogram(std::string_view message)
{
    const std::vector<double> limits = floatsOf(message, 6, true);
    const std::vector<double> counts = floatsOf(message, 7, true);
    const auto isFilled = [](double count) { return count > 0; };
    const auto first = std::ranges::find_if(counts, isFilled) - counts.begin();
    const auto end = std::find_if(counts.rbegin(), counts.rend(), isFilled).base() - counts.begin();
    if (first >= end)
        return histogramContent({}, {});
    if (std::ssize(limits) < end - 1)
        return failure("the histogram has fewer limits than buckets");
    std::vector<double> edges(limits.begin() + first, limits.begin() + end - 1);
    // Some writers leave the minimum and the maximum at zero.
    edges.insert(edges.begin(), edges.empty() ? doubleOf(message, 1) : std::min(doubleOf(message, 1), edges.front()));
    edges.push_back(std::max(doubleOf(message, 2), edges.back()));
    return histogramContent(std::move(edges), {counts.begin() + first, counts.begin() + end});
}

/// A row is the left edge, the right edge and the count.
Result<MediaContent> histogramInTensor(std::string_view tensor)
{
    const std::vector<double> rows = floatsInTensor(tensor);
    if (rows.size() % 3 != 0)
        return failure("the histogram's tensor does not have three columns");
    std::vector<double> edges;
    std::vector<double> counts;
    for (std::size_t at = 0; at < rows.size(); at += 3) {
        if (edges.empty() || rows[at] > edges.back()) {
            counts.resize(edges.size());
            edges.push_back(rows[at]);
        }
        edges.push_back(rows[at + 1]);
        counts.push_back(rows[at + 2]);
    }
    return histogramContent(std::move(edges), std::move(counts));
}

/// Several strings are a table, as TensorBoard draws them.
MediaContent textInTensor(std::string_view tensor)
{
    const std::vector<std::string_view> strings = stringsInTensor(tensor);
    if (strings.size() <= 1)
        return textContent(strings.empty() ? std::string_view() : strings.front());
    const std::vector<std::int64_t> shape = shapeOfTensor(tensor);
    const std::size_t width =
        shape.size() < 2 ? 1 : static_cast<std::size_t>(std::clamp<std::int64_t>(shape.back(), 1, std::ssize(strings)));
    std::string text = "|";
    std::string rule = "\n|";
    for (std::size_t column = 0; column < width; ++column) {
        text += " |";
        rule += "---|";
    }
    text += rule;
    for (std::size_t i = 0; i < strings.size(); ++i) {
        text += i % width == 0 ? "\n| " : " ";
        for (const char c : asUtf8(strings[i]))
            text += c == '|' ? "\\|" : std::string(1, c == '\n' ? ' ' : c);
        text += " |";
    }
    return {text + "\n", "txt"};
}

/// Six rows, with a column for each of the thresholds, which lie evenly from 0 to 1.
Result<MediaContent> curveInTensor(std::string_view tensor)
{
    const std::vector<double> numbers = floatsInTensor(tensor);
    const std::size_t thresholds = numbers.size() / 6;
    if (thresholds == 0 || numbers.size() % 6 != 0)
        return failure("the curve's tensor does not have six rows");
    Json rows = Json::array();
    for (std::size_t i = 0; i < thresholds; ++i) {
        Json& row = rows.emplace_back(Json::array());
        row.push_back(static_cast<double>(i) / std::max(1.0, static_cast<double>(thresholds) - 1));
        for (const std::size_t line : {4, 5, 0, 1, 2, 3})
            row.push_back(numbers[line * thresholds + i]);
    }
    return tableContent(
        {"threshold", "precision", "recall", "true_positives", "false_positives", "true_negatives", "false_negatives"},
        rows);
}

} // namespace

std::optional<MediaKind> kindOfPlugin(std::string_view plugin)
{
    using enum MediaKind;
    for (const auto& [name, kind] : {std::pair<std::string_view, MediaKind>("images", Image),
                                     {"histograms", Histogram},
                                     {"text", Text},
                                     {"audio", Audio},
                                     {"pr_curves", Curve}}) {
        if (name == plugin)
            return kind;
    }
    return std::nullopt;
}

std::string unshownNounOfPlugin(std::string_view plugin)
{
    if (plugin.starts_with("graph"))
        return "graph";
    if (plugin == "custom_scalars")
        return "chart layout";
    return isOneOf(plugin, {"", "tensor"}) ? "tensor" : std::string(plugin) + " record";
}

std::size_t itemsInTensor(MediaKind kind, std::string_view tensor)
{
    if (kind == MediaKind::Image)
        return std::max(stringsInTensor(tensor).size(), sizesBeforePictures) - sizesBeforePictures;
    return kind == MediaKind::Audio ? stringsInTensor(tensor).size() / 2 : 1;
}

Result<MediaContent> contentOfEventValue(MediaKind kind, std::string_view value, std::size_t part)
{
    const std::string_view tensor = bytesOf(value, 8);
    const std::vector<std::string_view> strings = stringsInTensor(tensor);
    const auto string = [&](std::size_t index) { return index < strings.size() ? strings[index] : std::string_view(); };
    switch (kind) {
    case MediaKind::Image:
        return MediaContent{
            std::string(tensor.empty() ? bytesOf(bytesOf(value, 4), 4) : string(sizesBeforePictures + part)), "bin"};
    case MediaKind::Audio:
        return MediaContent{std::string(tensor.empty() ? bytesOf(bytesOf(value, 6), 4) : string(2 * part)), "wav",
                            asUtf8(string(2 * part + 1))};
    case MediaKind::Histogram:
        return tensor.empty() ? oldHistogram(bytesOf(value, 5)) : histogramInTensor(tensor);
    case MediaKind::Curve:
        return curveInTensor(tensor);
    case MediaKind::Text:
    case MediaKind::Table:
        break;
    }
    return textInTensor(tensor);
}

} // namespace stepwatch
