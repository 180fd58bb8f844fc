#include "stepwatch/formats/format.h"

// One line a format. Those that know a file by its name or its magic number come before those that must guess.
#define STEPWATCH_FORMATS(X)                                                                                           \
    X(journalFormat)                                                                                                   \
    X(controlFilesFormat)                                                                                              \
    X(tensorBoardFormat)                                                                                               \
    X(wandbFormat)                                                                                                     \
    X(mlflowFilesFormat)                                                                                               \
    X(mlflowDatabaseFormat)                                                                                            \
    X(dvcLiveFormat)                                                                                                   \
    X(trainerStateFormat)                                                                                              \
    X(checkpointFormat)                                                                                                \
    X(configFileFormat)                                                                                                \
    X(seriesExportFormat)                                                                                              \
    X(stepFilesFormat)                                                                                                 \
    X(discoFormat)                                                                                                     \
    X(finalValuesFormat)                                                                                               \
    X(jsonLinesFormat)                                                                                                 \
    X(jsonArrayFormat)                                                                                                 \
    X(csvFormat)                                                                                                       \
    X(consoleFormat)

namespace stepwatch {

#define STEPWATCH_DECLARE_FORMAT(describe) Format describe();
STEPWATCH_FORMATS(STEPWATCH_DECLARE_FORMAT)

std::span<const Format> allFormats()
{
#define STEPWATCH_LIST_FORMAT(describe) describe(),
    static const Format formats[] = {STEPWATCH_FORMATS(STEPWATCH_LIST_FORMAT)};
    return formats;
}

} // namespace stepwatch
