#pragma once

#include "stepwatch/formats/source.h"

namespace stepwatch {

/// Follows `run-<id>.swanlab`, or the `backup.swanlab` of releases 0.6 and 0.7.
std::unique_ptr<Source> followSwanLabRecords(std::string path);

/// Stores one logged value, unless it is a sample of the machine.
void addSwanLabPoint(ParsedRun& parsedRun, std::string_view key, const Point& point);

/// Stores a value as releases before 0.8 write it: `{"index": 3, "data": 0.5, "create_time": "…"}`. Returns whether
/// the entry had that shape.
bool addSwanLabEntry(ParsedRun& parsedRun, std::string_view key, const Json& entry);

} // namespace stepwatch
