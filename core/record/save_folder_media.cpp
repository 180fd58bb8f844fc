#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/record/save_folder_writer.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {

void SaveFolderWriter::noteMediaCost(const MediaLabel& label, std::size_t bytes)
{
    if (m_status.media.size() == limits::mediaNamesPerRun && !m_status.media.contains(label.name))
        return;
    MediaCost& cost = m_status.media[label.name];
    // After a resume the pace is measured anew.
    if (cost.steps == 0 || label.step < cost.lastStep) {
        cost = {.firstStep = label.step};
        m_nextBeat = 0;
    }
    cost.steps += cost.steps == 0 || label.step > cost.lastStep ? 1 : 0;
    cost.lastStep = label.step;
    cost.bytes += static_cast<std::int64_t>(bytes);
}

void SaveFolderWriter::logMedia(const MediaLabel& label, const Result<MediaRecord>& record)
{
    if (!record || label.name.size() > limits::nameBytes) {
        constexpr std::size_t mostWarnings = 20;
        if (m_refusedMedia.size() < mostWarnings && m_refusedMedia.insert(excerpt(label.name)).second)
            warn(m_options.onWarning,
                 fmt::format("'{}' at step {} is not recorded: {}", excerpt(label.name), label.step,
                             record ? "its name is too long" : record.error().message));
        return;
    }
    m_hasLogged = true;
    if (m_status.lastStep < label.step)
        applyWaitingPolicy(label.step);
    if (m_names.size() == 0)
        m_lastStepAt = m_clock.steady();
    noteMediaCost(label, record->bytes.size());
    if (!m_policy.enabled || !m_policy.captures(label.name))
        return;
    Json event{{"time", label.time}, {"name", asUtf8(label.name)}, {"kind", record->kind}};
    if (const std::string& caption = label.caption.empty() ? record->caption : label.caption; !caption.empty())
        event["caption"] = asUtf8(redactedText(caption.substr(0, limits::mebibyte)));
    if (record->fields) {
        event.update(*record->fields);
    } else {
        // The file is named by a hash of its bytes, so that no user's name becomes a path and a resume overwrites
        // nothing.
        const std::string file = fmt::format("{}/{}-{:016x}.{}", folder_layout::mediaFolder, label.step,
                                             stableHash(record->bytes), record->extension);
        const Result<void> written =
            replaceFileIn(m_folder, joinPath(folder_layout::hiddenFolder, file), record->bytes);
        keepFailure(written);
        if (!written)
            return noteDropped(1);
        event["file"] = file;
    }
    m_journal.addEvent("media", label.step, event);
}

} // namespace stepwatch
