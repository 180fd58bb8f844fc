#include "stepwatch/formats/trackers/swanlab_records.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/wandb_blocks.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// SwanLab frames its records as W&B does. They are JSON up to version 1 of the file, and protobuf in version 2.
class SwanLabRecordParser : public WandbBlockParser {
public:
    SwanLabRecordParser() { keepsState = true; }

private:
    std::string_view faultOfHeader(std::string_view header) const override
    {
        const bool isKnown = header.starts_with(":SWL\xD6\xE1") && static_cast<unsigned char>(header[6]) <= 2;
        return isKnown ? "" : "not a SwanLab file of version 2 or older, the only ones known";
    }

    void readRecord(std::string_view record, std::uint64_t offset) override
    {
        // No protobuf message of SwanLab's starts with this byte, which would open a group.
        if (!record.starts_with('{'))
            readMessage(record);
        else if (const Result<Json> parsed = parseJson(record); !parsed || !readModel(*parsed))
            contents.complain(fmt::format("byte {}: a record cannot be decoded, and is left out", offset));
    }

    static double secondsOf(std::string_view timestamp)
    {
        return timestamp.empty()
                   ? notANumber
                   : static_cast<double>(integerOf(timestamp, 1)) + static_cast<double>(integerOf(timestamp, 2)) / 1e9;
    }

    void readMessage(std::string_view record)
    {
        ParsedRun& parsedRun = contents.parsedRun();
        for (auto message = messageIn(record); message.next();) {
            switch (message.tag_and_type()) {
            case bytesField(10):
                readStart(takeBytes(message));
                break;
            case bytesField(11): {
                const std::string_view finish = takeBytes(message);
                const std::int64_t state = integerOf(finish, 1);
                const std::string_view error = trimmed(bytesOf(finish, 2));
                RunDetails& details = parsedRun.editDetails();
                details.outcome = state == 1 ? Outcome::Finished : state == 2 ? Outcome::Crashed : Outcome::Stopped;
                details.outcomeReason = excerpt(asUtf8(error.substr(error.rfind('\n') + 1)));
                break;
            }
            case bytesField(13): {
                const std::string_view scalar = takeBytes(message);
                auto value = messageIn(bytesOf(scalar, 5));
                const double number = value.next(1, protozero::pbf_wire_type::fixed64) ? value.get_double() : 0;
                addSwanLabPoint(parsedRun, bytesOf(scalar, 1),
                                {integerOf(scalar, 2), number, secondsOf(bytesOf(scalar, 4))});
                break;
            }
            case bytesField(14):
                parsedRun.media.noteUnshown("SwanLab media item");
                message.skip();
                break;
            default:
                message.skip();
            }
        }
    }

    void readStart(std::string_view start)
    {
        contents.parsedRun().openedAt = secondsOf(bytesOf(start, 12));
        RunDetails& details = contents.parsedRun().editDetails();
        details.ownName = asUtf8(bytesOf(start, 4));
        details.notes = asUtf8(bytesOf(start, 5));
        details.group = asUtf8(bytesOf(start, 7));
        details.tags.clear();
        forEachField(start, 6, [&](std::string_view tag) { details.tags.push_back(asUtf8(tag)); });
    }

    bool readModel(const Json& record)
    {
        ParsedRun& parsedRun = contents.parsedRun();
        const std::string type = textMember(record, "model_type");
        const Json& data = member(record, "data");
        if (type == "Scalar")
            return addSwanLabEntry(parsedRun, textMember(data, "key"), member(data, "metric"));
        if (type == "Media") {
            parsedRun.media.noteUnshown("SwanLab media item");
        } else if (type == "Footer") {
            parsedRun.editDetails().outcome = flagMember(data, "success", true) ? Outcome::Finished : Outcome::Crashed;
        } else if (type == "Experiment") {
            RunDetails& details = parsedRun.editDetails();
            details.ownName = textMember(data, "name");
            details.notes = textMember(data, "description");
            for (const Json& tag : member(data, "tags")) {
                if (tag.is_string())
                    details.tags.push_back(tag.get<std::string>());
            }
        }
        return true;
    }
};

} // namespace

std::unique_ptr<Source> followSwanLabRecords(std::string path)
{
    return followStream<SwanLabRecordParser>(std::move(path));
}

void addSwanLabPoint(ParsedRun& parsedRun, std::string_view key, const Point& point)
{
    if (key.starts_with("__swanlab__"))
        parsedRun.tally.leaveOutValue("they are SwanLab's samples of the machine", key, point.value);
    else
        parsedRun.metrics.add(key, point);
}

bool addSwanLabEntry(ParsedRun& parsedRun, std::string_view key, const Json& entry)
{
    const Json& data = member(entry, "data");
    const std::optional<double> value = numberEvenIfQuoted(data);
    const std::optional<Step> step = wholeStep(numberEvenIfQuoted(member(entry, "index")).value_or(notANumber));
    if (step && value)
        addSwanLabPoint(parsedRun, key,
                        {*step, *value, parseIsoTime(textMember(entry, "create_time")).value_or(notANumber)});
    else if (step && !data.is_null())
        parsedRun.media.noteUnshown("SwanLab media item");
    return step && !data.is_null();
}

} // namespace stepwatch
