#pragma once

#include "stepwatch/model/provenance.h"

/// Provenance as a person reads it. Nothing here reads a file.
namespace stepwatch {

/// Quotes a word for a shell, if it needs that. The result has no control characters.
std::string shellWord(std::string_view word);

/// "3fa2c1e", "3fa2c1e + 12 changed lines" or "3fa2c1e + uncommitted changes"; empty if the commit is unknown.
std::string codeText(const Provenance& launch, std::size_t changedLines = 0);

/// The launch's command, quoted for a shell; empty if it is unknown.
std::string commandText(const Provenance& launch);

/// Up to two lines on a run's latest launch: when and where it started, and its code. A start on the day of `now` is
/// given without its date.
std::vector<std::string> provenanceLines(const Run& run, double now, std::size_t changedLines = 0);

/// Every known fact, as a label and a value.
std::vector<std::pair<std::string, std::string>> launchFacts(const Provenance& launch, std::size_t changedLines = 0);

/// Shell commands that run the launch again; empty if too little is known. They check its code out into a new temporary
/// folder, and so leave the user's own work tree alone.
std::string reproducingCommands(const Provenance& launch);

} // namespace stepwatch
