#pragma once

#include "app/cli/commands.h"
#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/engine/answers/table_form.h"

#include <string_view>
#include <vector>

/// Results go to standard output; warnings, errors and progress to standard error.
namespace stepwatch::cli {

Result<void> writeOutput(std::string_view bytes);

/// These return the exit status, which is `Failed` if standard output takes no more.
int printText(std::string_view text);
int printJson(const Json& document);

/// The first row is the header. Control characters in cells are replaced.
int printTable(const TextRows& rows);
int printTableForm(const TableForm& form);

void printNote(std::string_view message);
void printWarning(std::string_view message);
void printError(std::string_view message);
/// Prints an error, and returns `status`.
int fail(std::string_view message, ExitStatus status = Failed);

/// Replaces the progress line, or clears it if `line` is empty. Does nothing unless standard error is a terminal.
void showProgress(std::string_view line);

} // namespace stepwatch::cli
