#include "stepwatch/record/provenance/provenance_keeper.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/os/clock.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/record/provenance/bounds.h"
#include "stepwatch/record/provenance/code_finder.h"
#include "stepwatch/record/provenance/python_finder.h"
#include "stepwatch/record/support.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace stepwatch {

/// The time between the events of a slow search, and between tries to write the files.
constexpr double provenancePauseSeconds = 2;
constexpr std::int64_t findingNoteVersion = 1;

/// How one part of the provenance is stored.
struct FindingKind {
    const char* key;    ///< The event's field that names the file.
    const char* folder; ///< Relative to the hidden folder, as are the names below.
    const char* extension;
    const char* unfinished;

    std::string fileName(std::string_view bytes) const
    {
        return fmt::format("{}/{:016x}.{}", folder, stableHash(bytes), extension);
    }

    std::string noteName(double codeTime) const { return fmt::format("{}/at-{:.6f}.json", folder, codeTime); }

    /// Adds the finding to an event's fields.
    void describe(const Finding& finding, Json& event) const
    {
        for (const auto& [name, text] : finding.fields) {
            if (!text.empty())
                event[name] = asUtf8(text);
        }
        if (finding.dirty)
            event["dirty"] = *finding.dirty;
        if (!finding.file.empty())
            event[key] = fileName(finding.file);
        for (const std::string& sentence : finding.leftOut)
            event["left_out"].push_back(asUtf8(redactedText(sentence)));
    }

    /// Reads what an earlier recorder found. A note with a `subject` holds only for a search with the same one.
    std::optional<Finding> recall(const std::string& saveFolder, double codeTime, const std::string& subject) const
    {
        const auto read = [&](const std::string& name) {
            return readWholeFile(Storage::local(), joinPath(joinPath(saveFolder, folder_layout::hiddenFolder), name),
                                 provenance_bounds::patchBytes)
                .value_or(FileBytes())
                .bytes;
        };
        const Json note = parseJson(read(noteName(codeTime))).value_or(Json());
        if (integerMember(note, "version") != findingNoteVersion ||
            !isOneOf(textMember(note, "subject"), {"", subject}))
            return std::nullopt;
        Finding finding;
        for (const char* const name : {"repository", "remote", "commit", "branch", "python"})
            finding.fields[name] = textMember(note, name);
        if (member(note, "dirty").is_boolean())
            finding.dirty = flagMember(note, "dirty", false);
        for (const Json& sentence : member(note, "left_out"))
            finding.leftOut.push_back(displayText(sentence));
        if (const std::string name = textMember(note, key); !name.empty()) {
            finding.file = read(joinPath(folder, fileNameOf(name)));
            if (fileName(finding.file) != name)
                return std::nullopt;
        }
        return finding;
    }
};

namespace {

constexpr FindingKind codeKind{"patch", "code", "patch",
                               "The code is missing or incomplete: git had not answered when the run ended."};
constexpr FindingKind packagesKind{"packages", "packages", "txt",
                                   "The packages are missing: they had not been listed when the run ended."};

Result<void> saveHiddenFile(const std::string& saveFolder, const std::string& name, std::string_view bytes)
{
    const std::string fileName(fileNameOf(name));
    return makeHiddenSubfolder(saveFolder, joinPath(folder_layout::hiddenFolder, folderOf(name)))
        .and_then([&](const OpenFolder& folder) {
            return folder.read(fileName, bytes.size()) == bytes
                       ? Result<void>()
                       : writeFileAtomically(folder, fileName, bytes, Durability::Cached);
        });
}

std::string subjectOf(std::span<const std::string> words)
{
    return fmt::format("{:016x}", stableHash(joined(words, "\n")));
}

} // namespace

struct ProvenanceKeeper::Part {
    const FindingKind* kind;
    Finding finding = {};
    std::string subject = {}; ///< What the finding depends on, besides the time.
    bool isDone = false;

    Result<void> save(const std::string& folder, double codeTime) const
    {
        Result<void> saved;
        if (!finding.file.empty())
            saved = saveHiddenFile(folder, kind->fileName(finding.file), finding.file);
        if (!saved || !isDone || finding == Finding())
            return saved;
        Json note{{"version", findingNoteVersion}, {"subject", subject}};
        kind->describe(finding, note);
        return saveHiddenFile(folder, kind->noteName(codeTime), jsonText(note, JsonDialect::Python) + "\n");
    }
};

struct ProvenanceKeeper::Search {
    const LaunchFacts facts;
    const std::string folder;
    QueryRunner runner{provenance_bounds::collectingSeconds};

    std::mutex mutex = {};
    std::condition_variable changed = {};
    std::vector<Part> parts = {{&codeKind}, {&packagesKind}};
    bool hasNews = false;
    bool isGivenUp = false;
    int threads = 2;

    void publish(Part part)
    {
        const std::scoped_lock lock(mutex);
        if (isGivenUp)
            return;
        *std::ranges::find(parts, part.kind, &Part::kind) = std::move(part);
        hasNews = true;
    }

    std::optional<Finding> recall(const FindingKind& kind, const std::string& subject) const
    {
        std::optional<Finding> finding = kind.recall(folder, facts.codeTime, subject);
        for (std::size_t i = 0; !finding && i < facts.codeFolders.size(); ++i)
            finding = kind.recall(facts.codeFolders[i], facts.codeTime, subject);
        return finding;
    }

    void searchCode()
    {
        const std::string script = findScript(facts);
        const std::string subject = subjectOf({&script, 1});
        std::optional<Finding> finding = recall(codeKind, subject);
        if (!finding) {
            const bool isLate = Clock::system().wall() - facts.codeTime > provenance_bounds::collectingSeconds;
            finding = findCode(script, facts.cwd, runner, [&](const Finding& soFar) { publish({&codeKind, soFar}); });
            if (isLate && !finding->file.empty())
                finding->leftOut.emplace_back("The code was read well after the start, so it may have later edits.");
        }
        // A repository holds for every script of the launch. Outside one, each script is its own code.
        publish({&codeKind, *finding, finding->fields["repository"].empty() ? subject : "", true});
    }

    void searchPackages()
    {
        const std::string subject = subjectOf(facts.python.empty() ? facts.program : facts.pythonPath);
        const std::optional<Finding> known = recall(packagesKind, subject);
        publish({&packagesKind, known ? *known : findPackages(facts, runner), subject, true});
    }

    /// Runs `task`. If it fails for lack of memory or threads, `finish` reports its part as missing.
    template <typename Task>
    bool attempt(const Task& task)
    {
        try {
            task();
            return true;
        } catch (const std::exception&) {
            return false;
        }
    }

    void noteThreadEnd()
    {
        const std::scoped_lock lock(mutex);
        --threads;
        changed.notify_all();
    }

    /// Waits for the threads, then ends their programs. What they find after that is ignored.
    void giveUpAfter(double seconds)
    {
        std::unique_lock lock(mutex);
        if (isGivenUp)
            return;
        changed.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return threads == 0; });
        isGivenUp = true;
        runner.cancel();
        changed.wait_for(lock, std::chrono::milliseconds(500), [&] { return threads == 0; });
    }
};

ProvenanceKeeper::ProvenanceKeeper(LaunchFacts facts, const std::string& folder)
    : m_search(new Search{std::move(facts), folder}), m_askedAt(Clock::system().steady()),
      m_nextReport(m_askedAt + provenancePauseSeconds)
{
    for (const auto task : {&Search::searchCode, &Search::searchPackages}) {
        const auto work = [search = m_search, task] {
            search->attempt([&] { std::invoke(task, *search); });
            search->noteThreadEnd();
        };
        if (!m_search->attempt([&] { std::thread(work).detach(); }))
            m_search->noteThreadEnd();
    }
}

ProvenanceKeeper::~ProvenanceKeeper()
{
    m_search->giveUpAfter(0);
}

void ProvenanceKeeper::finish()
{
    m_search->giveUpAfter(m_askedAt + provenance_bounds::graceSeconds - Clock::system().steady());
    const std::scoped_lock lock(m_search->mutex);
    for (Part& part : m_search->parts) {
        if (!part.isDone) {
            part.finding.leftOut.emplace_back(part.kind->unfinished);
            m_search->hasNews = true;
        }
    }
    m_nextReport = 0;
    if (m_nextSave)
        m_nextSave = 0;
}

Result<void> ProvenanceKeeper::saveFiles(const std::string& folder)
{
    const double now = Clock::system().steady();
    if (!m_isDone) {
        const std::scoped_lock lock(m_search->mutex);
        m_isDone = std::ranges::all_of(m_search->parts, &Part::isDone);
        if (m_search->hasNews && (m_isDone || now >= m_nextReport)) {
            m_parts = m_search->parts;
            m_search->hasNews = false;
            m_hasNews = true;
            m_nextReport = now + provenancePauseSeconds;
            m_nextSave = 0;
        }
    }
    if (!m_nextSave || now < *m_nextSave)
        return {};
    m_nextSave = now + provenancePauseSeconds;
    for (const Part& part : m_parts) {
        if (auto saved = part.save(folder, m_search->facts.codeTime); !saved)
            return saved;
    }
    m_nextSave.reset();
    return {};
}

std::vector<Json> ProvenanceKeeper::takeEvents()
{
    std::vector<Json> events;
    const LaunchFacts& facts = m_search->facts;
    if (!m_hasToldFacts) {
        Json& event = events.emplace_back(Json{{"started", facts.started}});
        if (!facts.command.empty())
            event["command"] = facts.safeCommand();
        codeKind.describe({{{"cwd", facts.cwd}, {"host", facts.host}, {"slurm_job", facts.slurmJob}}}, event);
        m_hasToldFacts = true;
    }
    if (m_hasNews) {
        Json& event = events.emplace_back(Json{{"started", facts.started}});
        for (const Part& part : m_parts)
            part.kind->describe(part.finding, event);
        m_hasNews = false;
    }
    return events;
}

} // namespace stepwatch
