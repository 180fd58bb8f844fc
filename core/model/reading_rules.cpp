#include "stepwatch/model/reading_rules.h"

namespace stepwatch {

void ReadingChoices::set(const std::string& path, ReadingChoice choice)
{
    if (choice == general)
        byFile.erase(path);
    else
        byFile[path] = std::move(choice);
}

void ReadingChoices::impose(const ReadingChoice& choice)
{
    for (const auto field : {&ReadingChoice::stepFrom, &ReadingChoice::splitBy}) {
        if ((choice.*field).empty())
            continue;
        general.*field = choice.*field;
        for (auto& [path, own] : byFile)
            own.*field = choice.*field;
    }
}

void ReadingRules::add(const ReadingRules& given)
{
    for (const std::string& pattern : given.patterns) {
        if (std::ranges::find(patterns, pattern) == patterns.end())
            patterns.push_back(pattern);
    }
    choices.impose(given.choices.general);
}

} // namespace stepwatch
