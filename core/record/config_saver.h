#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/record/sink.h"

#include <optional>

namespace stepwatch {

struct ConfigSaverOptions {
    std::string fileName = "config.json";
    /// Unset: save the paths if there are any. True: also warn if there are none. False: never save them.
    std::optional<bool> saveDataPaths = {};
    /// Empty means `data_paths.txt`.
    std::string dataPathsFileName = {};
    std::optional<int> rank = {};
    WarningHandler onWarning = {};
};

/// Writes the config and the paths of the training data into each checkpoint, byte for byte as OLMo-core's
/// ConfigSaverCallback does. Not thread-safe.
class ConfigSaver {
public:
    static Result<ConfigSaver> create(ConfigSaverOptions options = {});

    /// Attaches a sink, which must outlive the saver. A sink with no config receives the saver's, now or when that is
    /// set.
    void attach(Sink& sink);

    /// Sets the config. One that JSON cannot hold is refused now, rather than at the first checkpoint.
    Result<void> setConfig(const Json& config);

    void setDataPaths(std::vector<std::string> paths) { m_dataPaths = std::move(paths); }

    Result<void> checkpointSaved(const std::string& checkpointFolder) const;

private:
    friend class SaveFolderWriter;

    explicit ConfigSaver(ConfigSaverOptions options);

    ConfigSaverOptions m_options;
    std::function<Result<void>(const std::string& folder, const std::string& name, std::string_view bytes)> m_write;
    std::shared_ptr<const Json> m_config;
    std::optional<std::vector<std::string>> m_dataPaths;
    std::vector<Sink*> m_sinks;
};

} // namespace stepwatch
