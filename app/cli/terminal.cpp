#include "app/cli/terminal.h"

#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/engine/answers/escaped_text.h"

#include <fmt/format.h>

namespace stepwatch::cli {
namespace {

void printMessage(std::string_view kind, std::string_view message)
{
    showProgress({});
    writeFully(STDERR_FILENO, fmt::format("stepwatch: {}{}\n", kind, printable(message)));
}

} // namespace

Result<void> writeOutput(std::string_view bytes)
{
    if (writeFully(STDOUT_FILENO, bytes) != bytes.size())
        return failure("standard output: cannot write: " + systemErrorText());
    return {};
}

int printText(std::string_view text)
{
    const Result<void> written = writeOutput(text);
    return written ? Done : fail(written.error().message);
}

int printJson(const Json& document)
{
    return printText(jsonText(document, JsonDialect::Strict, ::isatty(STDOUT_FILENO) != 0) + "\n");
}

int printTable(const TextRows& rows)
{
    return printText(alignedText(rows));
}

int printTableForm(const TableForm& form)
{
    return printText(plainText(form));
}

void printNote(std::string_view message)
{
    printMessage("", message);
}

void printWarning(std::string_view message)
{
    printMessage("warning: ", message);
}

void printError(std::string_view message)
{
    printMessage("", message);
}

int fail(std::string_view message, ExitStatus status)
{
    printError(message);
    return status;
}

void showProgress(std::string_view line)
{
    static bool shown = false;
    if ((shown || !line.empty()) && ::isatty(STDERR_FILENO) != 0)
        writeFully(STDERR_FILENO, fmt::format("\r\x1b[K{}", line));
    shown = !line.empty();
}

} // namespace stepwatch::cli
