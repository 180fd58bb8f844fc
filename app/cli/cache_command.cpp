#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/storage/cache_folder.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

struct CacheArguments {
    bool clears = false;
    bool asJson = false;
};

std::string inMebibytes(std::uint64_t bytes)
{
    return groupedNumber(static_cast<Step>((bytes + limits::mebibyte - 1) / limits::mebibyte)) + " MiB";
}

int showCache(const CacheArguments& arguments)
{
    const std::optional<CacheFolder> cache = CacheFolder::ofUser();
    if (const Result<void> cleared = cache && arguments.clears ? cache->clear() : Result<void>(); !cleared)
        return fail(cleared.error().message);
    const CacheFolder::Use use = cache ? cache->use() : CacheFolder::Use();
    if (arguments.asJson)
        return printJson({{"path", cache ? Json(cache->path()) : Json()},
                          {"bytes", use.bytes},
                          {"files", use.files},
                          {"limit", cache ? cache->limit() : 0}});
    if (!cache)
        return printText("The cache is off.\n");
    return printTable({{"folder:", cache->path()},
                       {"holds:", fmt::format("{} in {} files", inMebibytes(use.bytes), use.files)},
                       {"limit:", inMebibytes(cache->limit())}});
}

} // namespace

Action defineCache(CLI::App& command)
{
    const auto arguments = std::make_shared<CacheArguments>();
    command.add_flag("--clear", arguments->clears, "Remove all that it holds");
    command.add_flag("--json", arguments->asJson, "Print JSON");
    command.footer("STEPWATCH_CACHE=DIR moves the cache, and STEPWATCH_CACHE=off does without one.\n\n"
                   "Examples:\n  stepwatch cache\n  stepwatch cache --clear");
    return [=] { return showCache(*arguments); };
}

} // namespace stepwatch::cli
