#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/recorder_status.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"

namespace stepwatch {
namespace {

std::unique_ptr<Source> openControlFile(Candidate& file)
{
    if (file.name() == folder_layout::policyFile) {
        // Only the recorder validates the policy, so the text is kept as it is.
        return followDocument(file.path(), limits::policyBytes, [](const std::string& text, Contents& contents) {
            contents.parsedRun().policyText = std::make_shared<const std::string>(text);
            return Result<void>();
        });
    }
    if (file.name() != folder_layout::statusFile)
        return nullptr;
    return followDocument(file.path(), limits::recordBytes, [](const std::string& text, Contents& contents) {
        return RecorderStatus::parse(text).map([&](RecorderStatus status) {
            contents.parsedRun().status = std::make_shared<const RecorderStatus>(std::move(status));
        });
    });
}

} // namespace

Format controlFilesFormat()
{
    return {.name = "control", .role = FormatRole::Companion, .open = openControlFile};
}

} // namespace stepwatch
