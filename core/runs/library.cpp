#include "stepwatch/runs/library.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/runs/watch/library_engine.h"
#include "stepwatch/storage/path_hint.h"

#include <fmt/format.h>

#include <cmath>

namespace stepwatch {
namespace {

void markAsFromCache(LoadedRuns& loaded, const std::string& root, const LinkStatus& link)
{
    if (!link.isFromCache || !link.asOf)
        return;
    loaded.problems.push_back(
        {root, fmt::format("no connection ({}), so this is the local copy from {}, which is {} old", link.cause,
                           localTimeText(*link.asOf, "%Y-%m-%d %H:%M"),
                           durationText(std::round(std::max(0.0, Clock::system().wall() - *link.asOf))))});
    for (RunPtr& run : loaded.runs) {
        if (run->root == root) {
            auto marked = std::make_shared<Run>(*run);
            marked->asOf = link.asOf;
            run = std::move(marked);
        }
    }
}

} // namespace

Library::Library(LibraryOptions options, LibraryListener listener)
    : m_engine(std::make_shared<Engine>(std::move(options), std::move(listener)))
{
    m_engine->start();
}

Library::~Library()
{
    m_engine->stop();
}

void Library::open(const Location& root)
{
    m_engine->open(root);
}

void Library::close(const std::string& root)
{
    m_engine->close(root);
}

void Library::readWith(std::shared_ptr<const LinePatterns> patterns, ReadingChoices choices)
{
    m_engine->readWith(std::move(patterns), std::move(choices));
}

void Library::cancelLoading()
{
    m_engine->cancelLoading();
}

void Library::setWatched(bool isWatched)
{
    m_engine->setWatched(isWatched);
}

std::map<std::string, LinkStatus> Library::links() const
{
    return m_engine->links();
}

LoadProgress Library::progress() const
{
    return m_engine->progress();
}

bool Library::waitUntilLoaded(double seconds) const
{
    return m_engine->waitUntilLoaded(seconds);
}

std::vector<Problem> Library::problems() const
{
    return m_engine->problems();
}

LoadedRuns loadRuns(std::span<const std::string> paths, LibraryOptions options,
                    const std::function<void(LoadProgress)>& onProgress)
{
    std::mutex mutex;
    std::map<std::string, RunPtr> runById;
    LoadedRuns loaded;
    std::vector<Location> roots;
    std::ranges::transform(paths, std::back_inserter(roots), Location::named);
    std::map<std::string, LinkStatus> links;
    options.watch = false;
    {
        Library library(std::move(options), {.runChanged =
                                                 [&](const RunPtr& run) {
                                                     const std::lock_guard lock(mutex);
                                                     runById[run->id] = run;
                                                 },
                                             .runRemoved =
                                                 [&](const std::string& id) {
                                                     const std::lock_guard lock(mutex);
                                                     runById.erase(id);
                                                 }});
        for (const Location& root : roots)
            library.open(root);
        while (!library.waitUntilLoaded(0.1)) {
            if (onProgress)
                onProgress(library.progress());
        }
        loaded.problems = library.problems();
        links = library.links();
    }
    for (Problem& problem : loaded.problems) {
        if (const auto root = std::ranges::find(roots, problem.path, &Location::path);
            root != roots.end() && problem.kind == Problem::Kind::Missing)
            problem.message += hintForMissing(root->storage(), problem.path);
    }
    for (auto& [id, run] : runById)
        loaded.runs.push_back(std::move(run));
    for (const auto& [root, link] : links)
        markAsFromCache(loaded, root, link);
    std::ranges::stable_sort(loaded.runs, naturalLess, &Run::name);
    return loaded;
}

} // namespace stepwatch
