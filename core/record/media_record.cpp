#include "stepwatch/record/media_record.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/pictures.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/record/save_folder_writer.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace stepwatch {
namespace {

/// Longer lines would slow every reading of the journal.
constexpr std::size_t mostBytesInJournal = 32 * limits::kibibyte;
constexpr std::size_t mediaQueueBytes = 256 * limits::mebibyte;

/// Reserves part of the memory budget for queued media, which all recorders of this process share.
class MediaReservation {
public:
    explicit MediaReservation(std::size_t bytes)
        : m_bytes(bytes), m_wasFull(taken().fetch_add(bytes) >= mediaQueueBytes)
    {}

    MediaReservation(const MediaReservation&) = delete;
    MediaReservation& operator=(const MediaReservation&) = delete;

    ~MediaReservation() { taken() -= m_bytes; }

    bool wasFull() const { return m_wasFull; }

private:
    static std::atomic<std::size_t>& taken()
    {
        static std::atomic<std::size_t> bytes = 0;
        return bytes;
    }

    std::size_t m_bytes;
    bool m_wasFull;
};

Result<MediaRecord> withinLimit(MediaRecord record)
{
    if (record.bytes.size() > limits::mediaBytes)
        return failure(
            fmt::format("it is larger than {} MiB, which is the limit", limits::mediaBytes / limits::mebibyte));
    return record;
}

Result<MediaRecord> recordOfFields(std::string_view kind, Json fields)
{
    return checkSerialisable(fields).and_then([&] {
        MediaRecord record{.kind = kind, .bytes = jsonText(fields, JsonDialect::Python), .extension = "json"};
        if (record.bytes.size() <= mostBytesInJournal)
            record.fields = std::make_shared<const Json>(std::move(fields));
        return withinLimit(std::move(record));
    });
}

} // namespace

Result<MediaRecord> MediaRecord::image(std::string bytes)
{
    return PictureHeader::fitToDecode(bytes).and_then([&](const PictureHeader& header) {
        return withinLimit({.kind = "image", .bytes = std::move(bytes), .extension = header.extension()});
    });
}

Result<MediaRecord> MediaRecord::histogramOf(std::span<const double> values)
{
    double low = infinity;
    double high = -infinity;
    for (const double value : values) {
        low = std::isfinite(value) ? std::min(low, value) : low;
        high = std::isfinite(value) ? std::max(high, value) : high;
    }
    const std::size_t buckets = low < high ? 64 : low == high ? 1 : 0;
    std::vector<double> edges;
    for (std::size_t i = 0; buckets > 0 && i <= buckets; ++i)
        edges.push_back(std::lerp(low, high, static_cast<double>(i) / static_cast<double>(buckets)));
    std::vector<double> counts(buckets);
    std::size_t notFinite = 0;
    for (const double value : values) {
        if (std::isfinite(value))
            counts[std::upper_bound(edges.begin() + 1, edges.end() - 1, value) - edges.begin() - 1] += 1;
        else
            ++notFinite;
    }
    return histogram(edges, counts).map([&](MediaRecord record) {
        record.caption = notFinite == 0 ? "" : counted(notFinite, "value") + " NaN or inf";
        return record;
    });
}

Result<MediaRecord> MediaRecord::histogram(const std::vector<double>& edges, const std::vector<double>& counts)
{
    const auto isFinite = [](double value) { return std::isfinite(value); };
    if (edges.size() != counts.size() + (counts.empty() ? 0 : 1))
        return failure("edges: use one more than there are counts");
    if (!std::ranges::all_of(edges, isFinite) || !std::ranges::is_sorted(edges))
        return failure("edges: use finite numbers that rise");
    if (!std::ranges::all_of(counts, [&](double count) { return isFinite(count) && count >= 0; }))
        return failure("counts: use numbers from 0 up");
    return recordOfFields("histogram", {{"edges", edges}, {"counts", counts}});
}

Result<MediaRecord> MediaRecord::text(std::string text)
{
    text = redactedText(text);
    if (text.size() > mostBytesInJournal / 2)
        return withinLimit({.kind = "text", .bytes = std::move(text), .extension = "txt"});
    return recordOfFields("text", {{"text", asUtf8(text)}});
}

Result<MediaRecord> MediaRecord::table(Json columns, Json rows)
{
    if (!columns.is_array())
        return failure("columns: use a list of names");
    const auto fits = [&](const Json& row) { return row.is_array() && row.size() == columns.size(); };
    if (!rows.is_array() || !std::all_of(rows.begin(), rows.end(), fits))
        return failure("rows: use lists with a value for each of the " + counted(columns.size(), "column"));
    Json fields = Json::object();
    fields["columns"] = std::move(columns);
    fields["data"] = std::move(rows);
    return recordOfFields("table", std::move(fields));
}

void recordMedia(Recorder& recorder, MediaLabel label, std::function<Result<MediaRecord>()> make, std::size_t weight)
{
    auto room = std::make_shared<const MediaReservation>(weight);
    if (room->wasFull())
        return recorder.noteDropped(1);
    const std::size_t ownWeight = 128 + label.name.size();
    logWithWriter(
        recorder,
        [room = std::move(room), label = std::move(label), make = std::move(make)](SaveFolderWriter& writer) {
            writer.logMedia(label, make());
        },
        ownWeight);
}

void Recorder::logImage(const std::string& name, std::string bytes, Step step, const std::string& caption)
{
    const std::size_t weight = bytes.size();
    recordMedia(
        *this, {name, step, Clock::system().wall(), caption},
        [kept = std::move(bytes)]() mutable { return MediaRecord::image(std::move(kept)); }, weight);
}

void Recorder::logHistogram(const std::string& name, std::vector<double> values, Step step)
{
    const std::size_t weight = values.size() * sizeof(double);
    recordMedia(
        *this, {name, step, Clock::system().wall()},
        [kept = std::move(values)] { return MediaRecord::histogramOf(kept); }, weight);
}

void Recorder::logText(const std::string& name, std::string text, Step step)
{
    const std::size_t weight = text.size();
    recordMedia(
        *this, {name, step, Clock::system().wall()},
        [kept = std::move(text)]() mutable { return MediaRecord::text(std::move(kept)); }, weight);
}

void Recorder::logTable(const std::string& name, std::vector<std::string> columns, Json rows, Step step)
{
    // An estimate, since measuring the table would take as long as writing it.
    constexpr std::size_t likelyCellBytes = 256;
    const std::size_t weight = likelyCellBytes * columns.size() * rows.size();
    recordMedia(
        *this, {name, step, Clock::system().wall()},
        [names = std::move(columns), kept = std::make_shared<Json>(std::move(rows))] {
            return MediaRecord::table(names, std::move(*kept));
        },
        weight);
}

} // namespace stepwatch
