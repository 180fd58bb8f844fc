#include "stepwatch/export/command_line.h"

#include "stepwatch/analysis/launches/launch_text.h"

namespace stepwatch {

std::string exportCommandLine(std::span<const std::string> paths, const ReadingRules& reading,
                              std::span<const Alias> aliases, std::span<const Definition> derived,
                              const ExportFilter& filter, const Layout& layout, const std::string& output)
{
    std::string line = "stepwatch export";
    const auto add = [&](std::string_view flag, const std::string& value) {
        line.append(" ").append(flag).append(value.starts_with('-') ? "=" : " ").append(shellWord(value));
    };
    for (const std::string& path : paths)
        line.append(" ").append(shellWord(path));
    for (const std::string& pattern : reading.patterns)
        add("--pattern", pattern);
    if (const std::string& name = reading.choices.general.stepFrom; !name.empty())
        add("--step-from", name);
    if (const std::string& name = reading.choices.general.splitBy; !name.empty())
        add("--split-by", name);
    for (const Alias& alias : aliases)
        add("--alias", alias.text());
    for (const Definition& definition : derived)
        add("--derive", definition.text());
    for (const auto& [flag, globs] :
         {std::pair("--run", &filter.runs), {"--metric", &filter.metrics}, {"--exclude", &filter.exclude}}) {
        for (const std::string& glob : *globs)
            add(flag, glob);
    }
    if (filter.from)
        add("--from", std::to_string(*filter.from));
    if (filter.to)
        add("--to", std::to_string(*filter.to));
    if (filter.every != 1)
        add("--every", std::to_string(filter.every));
    if (!filter.config.empty())
        add("--config", filter.config);
    line += filter.abandoned ? " --abandoned" : "";
    if (&layout != allLayouts().data() || &layout != &layoutForFile(output))
        add("--layout", std::string(layout.name));
    if (!output.empty())
        add("--output", output);
    return line;
}

} // namespace stepwatch
