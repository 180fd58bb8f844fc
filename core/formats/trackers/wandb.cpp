#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/trackers/wandb_blocks.h"
#include "stepwatch/formats/trackers/wandb_folders.h"
#include "stepwatch/formats/trackers/wandb_records.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

class WandbFileParser : public WandbBlockParser {
public:
    WandbFileParser(const Storage& storage, const std::string& path, const std::string& stepFrom, WandbSteps steps = {})
        : m_storage(storage), m_path(path), m_stepFrom(stepFrom), m_reader(contents, path, stepFrom, std::move(steps))
    {
        keepsState = true;
    }

    void transfer(StateArchive& archive) override
    {
        WandbBlockParser::transfer(archive);
        m_reader.transfer(archive);
    }

    std::size_t consume(std::string_view bytes) override
    {
        const std::size_t used = WandbBlockParser::consume(bytes);
        m_reader.settings.publish(contents);
        if (m_reader.launch.hasChanged())
            m_reader.launch.publish(m_storage, std::string(folderOf(m_path)), contents.parsedRun().editDetails());
        if (m_reader.betterSteps())
            successor = std::make_unique<WandbFileParser>(m_storage, m_path, m_stepFrom, *m_reader.betterSteps());
        return used;
    }

private:
    void readRecord(std::string_view record, std::uint64_t offset) override { m_reader.read(record, offset); }

    const Storage& m_storage;
    std::string m_path;
    std::string m_stepFrom;
    WandbReader m_reader;
};

std::unique_ptr<Source> openWandbFile(Candidate& file)
{
    if (file.name().starts_with("latest-run/"))
        return nullptr;
    if (!file.name().ends_with(".wandb") && (file.isNested() || !file.bytes(8).starts_with(wandbMagic)))
        return nullptr;
    return followStream(file.path(),
                        [&storage = file.storage(), path = file.path(), stepFrom = file.choice().stepFrom] {
                            return std::make_unique<WandbFileParser>(storage, path, stepFrom);
                        });
}

/// Opens the summary, which is all that remains of a launch whose record file was not kept.
std::unique_ptr<Source> openWandbSummary(Candidate& file)
{
    if (file.name() != "wandb-summary.json")
        return nullptr;
    return followDocument(file.path(), limits::recordBytes, [](const std::string& text, Contents& contents) {
        return parseJson(text).map([&](const Json& summary) { addWandbSummary(contents.parsedRun(), {}, summary); });
    });
}

} // namespace

Format wandbFormat()
{
    return {.name = "wandb",
            .role = FormatRole::Anchor,
            .authority = Authority::Tracker,
            .open = openWandbFile,
            .chained = true,
            .helperFolders = wandbHelperFolders,
            .separateRunOf = wandbIdOfLaunchFile};
}

Format wandbSummaryFormat()
{
    return {.name = "wandb-summary", .role = FormatRole::Summary, .open = openWandbSummary};
}

} // namespace stepwatch
