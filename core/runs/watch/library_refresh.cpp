#include "stepwatch/base/os/memory.h"
#include "stepwatch/runs/watch/library_engine.h"

namespace stepwatch {
namespace {

/// A link into the tree would race the real folder for its name, and one to a folder above it is a loop.
bool linkLeadsBack(const Storage& storage, const std::string& link, const std::string& root)
{
    const auto realFolder = [&](const std::string& path) {
        const std::string real = storage.resolve(path);
        return real.ends_with('/') ? real : real + "/";
    };
    const std::string target = realFolder(link);
    const std::string top = realFolder(root);
    // Hidden folders are not searched, so a link is the only way into one.
    return top.starts_with(target) || (target.starts_with(top) && !contains(target.substr(top.size() - 1), "/."));
}

} // namespace

void Library::Engine::refreshOrGiveUp(const NodePtr& node, Lock& lock)
{
    try {
        refresh(node, lock);
    } catch (const std::bad_alloc&) {
        giveUp(node, FolderReport::Failure::OutOfMemory, {}, lock);
    } catch (const std::exception& error) {
        giveUp(node, FolderReport::Failure::Other, error.what(), lock);
    }
}

void Library::Engine::giveUp(const NodePtr& node, FolderReport::Failure failure, std::string_view cause, Lock& lock)
{
    if (lock.owns_lock())
        lock.unlock();
    // Free the folder's runs: they may be half built, and other folders need the memory.
    node->runs.reset();
    lock.lock();
    FolderReport& report = node->report;
    report.failure = failure;
    report.failureText = {};
    cause.copy(report.failureText.data(), report.failureText.size() - 1);
    markLoaded(*node);
    m_scheduler.release(node);
    announceStatus(lock);
}

void Library::Engine::announceStatus(Lock& lock)
{
    lock.unlock();
    try {
        m_dispatcher.announceStatus();
    } catch (const std::bad_alloc&) { // NOLINT(bugprone-empty-catch): the next change announces this one too.
    }
    lock.lock();
}

void Library::Engine::refresh(const NodePtr& node, Lock& lock)
{
    if (node->report.failure != FolderReport::Failure::None)
        return m_scheduler.release(node);
    const std::shared_ptr<RemoteView>& remote = node->root->remote;
    const FolderPacing::Poll poll = node->pacing.beginPoll(m_options.clock->steady(), node->report.loaded);
    const std::optional<Problem> pathProblem = node->report.pathProblem;
    const bool isFirst = !node->report.loaded;
    lock.unlock();
    if (isFirst)
        requireSpareMemory();
    if (remote)
        remote->beginPoll(isFirst);
    const bool isRead = poll.everything ? admit(node) : node->runs != nullptr;
    FolderUpdate update = isRead ? node->runs->refresh(poll.everything, poll.hints) : FolderUpdate();
    m_dispatcher.announce(*node, update);
    lock.lock();
    if (node->retired)
        return m_watches.forget(node);

    for (const std::string& name : update.absorbed)
        retireBelow(*node->root, joinPath(node->path, name));
    addSubfolders(*node, std::move(update.subfolders), update.hydraFolder, !poll.everything);
    const std::size_t runCount = node->runs ? node->runs->runCount() : 0;
    const bool news = update.problems || pathProblem != node->report.pathProblem || node->report.runCount != runCount ||
                      !node->report.loaded;
    node->report.runCount = runCount;
    node->report.hasLiveRun = node->runs && node->runs->hasLiveRun();
    if (remote)
        node->pacing.setRemote({remote->isBucket(), m_isWatched});
    if (update.problems)
        node->report.problems = *update.problems;
    if (!update.report.more)
        markLoaded(*node);
    const double now = m_options.clock->steady();
    if (!isFirst)
        node->pacing.waitUntil(
            std::max(now + m_options.leastPauseSeconds, update.grew ? m_pollLimiter.takeTurn(now) : now));
    const double next = node->pacing.endPoll(poll, update, node->runs.get(), now);
    m_scheduler.release(node);
    // A half-read folder uses more heap than a finished one, so finish it first. But a viewer wants to see each folder
    // early.
    const bool goesOn = update.report.more && (!m_options.watch || node->turns++ % 16 != 0);
    if (m_options.watch || update.report.more)
        m_scheduler.schedule(node, next, goesOn);
    if (news)
        announceStatus(lock);
}

/// Decides whether the node is to be read: it must exist, and be the only way to its folder.
bool Library::Engine::admit(const NodePtr& node)
{
    const Storage& storage = node->root->storage();
    const auto info = storage.stat(node->path);
    const std::string& root = node->root->location.path();
    const bool isRoot = node->path == root;
    const FileKind kind = info.value_or(FileInfo{}).kind;
    const bool usable = kind == FileKind::Folder || (isRoot && kind == FileKind::File);
    Lock lock(m_mutex);
    std::optional<Problem>& problem = node->report.pathProblem;
    if (!info)
        problem = {node->path, "cannot read: " + info.error().message, Problem::Kind::Unloaded};
    else if (usable || !isRoot || node->report.runCount > 0)
        problem.reset();
    else if (kind == FileKind::Missing)
        problem = {node->path, "no such file or folder", Problem::Kind::Missing};
    else
        problem = {node->path, "neither a folder nor a plain file", Problem::Kind::Unloaded};
    if (!usable && info && !isRoot && node->report.runCount == 0)
        retire(node);
    const std::shared_ptr<const LinePatterns> patterns = m_patterns;
    const std::shared_ptr<const ReadingChoices> choices = m_choices;
    lock.unlock();
    if (!usable || node->retired)
        return node->runs != nullptr && !node->retired;
    if (node->isLink && linkLeadsBack(storage, node->path, root))
        return false;
    if (kind == FileKind::Folder && !claim(node, info->identity))
        return false;
    if (!node->runs) {
        const bool isFile = kind == FileKind::File;
        FolderSettings settings{root,
                                std::string(isFile ? folderOf(node->path) : node->path),
                                std::string(isFile ? fileNameOf(node->path) : ""),
                                m_options.preferredFormat,
                                !m_options.watch,
                                patterns,
                                info->identity,
                                m_options.makeIncidentFinder,
                                m_options.loadFilter,
                                m_options.cache,
                                choices,
                                node->hydraFolder};
        const bool watches = m_options.watch && m_options.fileEvents && storage.isLocal();
        const auto onFolder = [=, this, weak = std::weak_ptr(node), folder = settings.folder](const std::string& name) {
            if (watches)
                m_watches.watch(weak.lock(), folder, name);
        };
        const Clock& clock = node->root->remote ? node->root->remote->clock() : *m_options.clock;
        node->runs = std::make_unique<FolderRuns>(storage, clock, std::move(settings), onFolder);
    }
    return true;
}

/// Makes the node the one that shows a real folder, unless another does. A node whose folder was renamed yields its
/// claim.
bool Library::Engine::claim(const NodePtr& node, std::uint64_t identity)
{
    const Storage& storage = node->root->storage();
    Lock lock(m_mutex);
    const auto replace = [&](const NodePtr& old) {
        if (!old->retired) {
            retire(old);
            addNode(old->root, old->path, old->isLink);
        }
    };
    // Another folder has taken this one's name, and its points must not mix with the old ones.
    if (node->identity != 0 && node->identity != identity)
        replace(node);
    while (!node->retired) {
        node->identity = identity;
        const NodePtr holder =
            m_nodeByIdentity.try_emplace({node->root->identitySpace(), identity}, node).first->second;
        node->report.shownElsewhere = holder != node;
        if (holder == node)
            return true;
        lock.unlock();
        const auto there = storage.stat(holder->path);
        lock.lock();
        if (there && there->identity == identity && !holder->retired)
            return false;
        replace(holder);
    }
    return false;
}

void Library::Engine::addSubfolders(FolderNode& node, std::vector<Subfolder> subfolders, const std::string& hydraFolder,
                                    bool hinted)
{
    std::ranges::sort(subfolders, naturalLess, &Subfolder::name);
    for (const Subfolder& subfolder : subfolders) {
        const std::string path = joinPath(node.path, subfolder.name);
        if (const auto known = node.root->nodes.find(path); known == node.root->nodes.end()) {
            node.pacing.noteNewSubfolder(m_options.clock->steady());
            addNode(node.root, path, subfolder.isLink);
            if (const auto added = node.root->nodes.find(path); added != node.root->nodes.end())
                added->second->hydraFolder = hydraFolder;
        } else if (hinted) {
            // The folder may have been deleted and recreated, and then nothing watches it.
            pollAgain(known->second);
        }
    }
}

} // namespace stepwatch
