#pragma once

#include "stepwatch/record/provenance/finding.h"
#include "stepwatch/record/provenance/launch_facts.h"
#include "stepwatch/record/provenance/query_runner.h"

namespace stepwatch {

/// The main script: the one that a Python client gave, else the one that the program's words name; empty if none.
std::string findScript(const LaunchFacts& facts);

/// Finds the versions of Python and its packages, without importing any. Unless a Python client gave its version and
/// path, the program's interpreter is asked for them. Finds nothing for a program that is not Python.
Finding findPackages(const LaunchFacts& facts, const QueryRunner& runner);

} // namespace stepwatch
