#include "stepwatch/record/config_saver.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/support.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

ConfigSaver::ConfigSaver(ConfigSaverOptions options) : m_options(std::move(options)), m_write(replaceFileIn) {}

Result<ConfigSaver> ConfigSaver::create(ConfigSaverOptions options)
{
    options.rank = options.rank ? *options.rank : rankFromEnvironment();
    if (options.dataPathsFileName.empty())
        options.dataPathsFileName = "data_paths.txt";
    return checkFileName("fname", options.fileName)
        .and_then([&] { return checkFileName("data_paths_fname", options.dataPathsFileName); })
        .map([&] { return ConfigSaver(std::move(options)); });
}

void ConfigSaver::attach(Sink& sink)
{
    m_sinks.push_back(&sink);
    if (m_config && !sink.hasConfig())
        sink.setConfig(*m_config);
}

Result<void> ConfigSaver::setConfig(const Json& config)
{
    if (const auto checked = checkSerialisable(config); !checked)
        return failure("config: " + checked.error().message);
    m_config = std::make_shared<const Json>(config);
    for (Sink* const sink : m_sinks) {
        if (!sink->hasConfig())
            sink->setConfig(config);
    }
    return {};
}

Result<void> ConfigSaver::checkpointSaved(const std::string& checkpointFolder) const
{
    if (m_options.rank != 0)
        return {};
    Result<void> outcome;
    if (m_config)
        outcome = m_write(checkpointFolder, m_options.fileName, jsonText(*m_config, JsonDialect::Python));
    else
        warn(m_options.onWarning, "no config was set, so none is saved in " + checkpointFolder);
    if (m_options.saveDataPaths == true && !m_dataPaths)
        warn(m_options.onWarning, "save_data_paths is on, but no data paths were given");
    if (outcome && m_dataPaths && m_options.saveDataPaths != false)
        outcome = m_write(checkpointFolder, m_options.dataPathsFileName, joined(*m_dataPaths, "\n"));
    return outcome;
}

} // namespace stepwatch
