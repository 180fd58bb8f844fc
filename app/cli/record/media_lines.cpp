#include "app/cli/record/media_lines.h"

#include "app/cli/record/json_numbers.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/clock.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/media/base64.h"
#include "stepwatch/record/media_record.h"
#include "stepwatch/storage/storage.h"

#include <nlohmann/json.hpp>

#include <cmath>

namespace stepwatch::cli {
namespace {

std::vector<double> numberListIn(const Json& fields, std::string_view key)
{
    std::vector<double> numbers;
    for (const Json& number : member(fields, key))
        numbers.push_back(numberEvenIfQuoted(number).value_or(notANumber));
    return numbers;
}

/// A text's name is its key, so one named `api_key` is a secret, as it would be in a config.
Result<MediaRecord> recordOfText(const std::string& name, std::string text)
{
    constexpr std::size_t longestSecret = 4096;
    if (text.size() <= longestSecret && !contains(text, " "))
        text = textMember(redactedJson({{name, text}}), name);
    return MediaRecord::text(std::move(text));
}

Result<MediaRecord> recordOfLine(const std::string& kind, const Json& fields)
{
    if (kind == "text")
        return member(fields, "text").is_string() ? recordOfText(textMember(fields, "name"), textMember(fields, "text"))
                                                  : failure("text: use a string");
    if (kind == "table")
        return MediaRecord::table(member(fields, "columns"), member(fields, "rows"));
    if (member(fields, "values").is_array())
        return MediaRecord::histogramOf(numberListIn(fields, "values"));
    if (!member(fields, "counts").is_array())
        return failure("a histogram needs values, or edges and counts");
    return MediaRecord::histogram(numberListIn(fields, "edges"), numberListIn(fields, "counts"));
}

Result<MediaRecord> recordOfBytes(const std::string& kind, const std::string& name, std::string bytes)
{
    if (kind == "image")
        return MediaRecord::image(std::move(bytes));
    if (kind == "text")
        return recordOfText(name, std::move(bytes));
    return parseJson(bytes).and_then([&](const Json& fields) { return recordOfLine(kind, fields); });
}

} // namespace

Result<void> MediaLines::readPiece(const Json& line)
{
    const std::optional<std::int64_t> offset = integerMember(line, "offset");
    if (offset == 0)
        m_pieces.clear();
    // The item's own line reports that pieces are missing.
    if (offset != std::ssize(m_pieces) || m_pieces.size() > limits::mediaBytes)
        return {};
    return fromBase64(textMember(line, "base64"))
        .map([&](const std::string& bytes) { m_pieces += bytes; })
        .map_error([](const Error& error) { return Error{"base64: " + error.message}; });
}

Result<std::string> MediaLines::bytesOf(const Json& line)
{
    if (const std::optional<std::int64_t> size = integerMember(line, "pieces")) {
        std::string bytes = std::exchange(m_pieces, {});
        if (std::ssize(bytes) == size || bytes.size() > limits::mediaBytes)
            return bytes;
        m_recorder.noteDropped(1);
        return failure("pieces: " + counted(bytes.size(), "byte") + " came before it, and not " +
                       std::to_string(*size));
    }
    if (line.contains("base64"))
        return fromBase64(textMember(line, "base64")).map_error([](const Error& error) {
            return Error{"base64: " + error.message};
        });
    const std::string path = textMember(line, "path");
    if (path.empty())
        return failure("an image needs a path or base64");
    Result<FileBytes> file = readWholeFile(Storage::local(), path, limits::mediaBytes);
    if (!file || file->info.kind != FileKind::File)
        return failure("path: " + excerpt(path) + ": " + (file ? "no such file" : file.error().message));
    return std::move(file->bytes);
}

Result<void> MediaLines::readMedia(const Json& line)
{
    const std::string kind = textMember(line, "kind");
    const Result<Step> step = requiredCount(line, "step");
    if (!isOneOf(kind, {"image", "histogram", "text", "table"}))
        return failure("kind: use image, histogram, text or table");
    if (!step || textMember(line, "name").empty())
        return step ? failure("name: use a string") : failure(step.error());
    const double given = numberMember(line, "time").value_or(notANumber);
    MediaLabel label{textMember(line, "name"), *step, std::isfinite(given) ? given : Clock::system().wall(),
                     textMember(line, "caption")};
    Result<MediaRecord> record = kind == "image" || line.contains("pieces")
                                     ? bytesOf(line).and_then([&](std::string bytes) {
                                           return recordOfBytes(kind, label.name, std::move(bytes));
                                       })
                                     : recordOfLine(kind, line);
    if (!record)
        return failure("'" + excerpt(label.name) + "': " + record.error().message);
    const std::size_t weight = record->bytes.size();
    recordMedia(
        m_recorder, std::move(label), [kept = std::move(record)]() mutable { return std::move(kept); }, weight);
    return {};
}

} // namespace stepwatch::cli
