#include "stepwatch/formats/trackers/disco_samples.h"

#include "stepwatch/base/checksum.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/formats/media/json_content.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

const Json& listItem(const Json& list, std::size_t index)
{
    static const Json missing;
    return list.is_array() && index < list.size() ? list[index] : missing;
}

} // namespace

void addDiscoSamples(const Json& document, const std::string& path, MediaTable& media)
{
    const Json& evaluations = member(document, "samples");
    for (std::uint32_t evaluation = 0; listItem(evaluations, evaluation).is_array(); ++evaluation) {
        const MediaTable::Id id = media.idOf("samples", MediaKind::Table, path);
        media.setCounting(id, MediaSeries::Counting::Numbers);
        // Another training may overwrite the file, and the checksum keeps stale samples from being shown then.
        const std::uint32_t checksum = checksumOf(displayText(listItem(evaluations[evaluation], 0)));
        media.add(
            id, {.step = evaluation, .form = MediaItem::Form::DiscoSamples, .checksum = checksum, .part = evaluation});
    }
}

Result<MediaContent> discoSamplesOf(const Json& document, const MediaItem& item)
{
    const auto listOf = [&](std::string_view key) -> const Json& { return listItem(member(document, key), item.part); };
    if (!listOf("samples").is_array())
        return failure("the file no longer has this evaluation");
    Json rows = Json::array();
    for (std::size_t index = 0; index < listOf("samples").size(); ++index) {
        Json& row = rows.emplace_back(Json::array());
        for (const char* const key : {"samples", "proposal_scores", "model_scores", "target_scores", "samples_ids"})
            row.push_back(listItem(listOf(key), index));
    }
    return tableContent({"text", "proposal", "model", "target", "token_ids"}, rows);
}

} // namespace stepwatch
