#include "stepwatch/base/checksum.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/os/memory.h"
#include "stepwatch/base/os/parallel.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/steps/column_names.h"
#include "stepwatch/formats/tables/json_fields.h"
#include "stepwatch/series/state_archive.h"

#include <map>

namespace stepwatch {
namespace {

/// The text around the step in a file name.
struct NamePattern {
    std::string prefix;
    std::string suffix;

    static std::optional<NamePattern> of(std::string_view name)
    {
        // The number after the word "step" if there is one, and otherwise the last number.
        const std::size_t word = lowerCase(name).rfind("step");
        std::size_t start = word == std::string::npos ? word : name.find_first_of("0123456789", word);
        if (start == std::string_view::npos) {
            const std::size_t last = name.find_last_of("0123456789");
            if (last == std::string_view::npos)
                return std::nullopt;
            start = name.find_last_not_of("0123456789", last) + 1;
        }
        const std::size_t end = std::min(name.find_first_not_of("0123456789", start), name.size());
        const std::string_view prefix = name.substr(0, start);
        return NamePattern{std::string(prefix == "metrics_step-" ? "metrics_step" : prefix),
                           std::string(name.substr(end))};
    }

    std::optional<Step> stepOf(std::string_view name) const
    {
        if (!skipPrefix(name, prefix) || !name.ends_with(suffix))
            return std::nullopt;
        name.remove_suffix(suffix.size());
        return parseInteger(name);
    }
};

/// A folder of flat JSON objects, one a step, with the step in the file's name.
class StepFilesSource : public Source {
public:
    StepFilesSource(std::string folder, NamePattern pattern)
        : Source(joinPath(folder, pattern.prefix + "{step}" + pattern.suffix)), m_folder(std::move(folder)),
          m_pattern(std::move(pattern))
    {}

    Contents& contents() override { return m_contents; }

    std::uint64_t exactVersion() const override
    {
        std::uint64_t sum = 0;
        for (const auto& [step, file] : m_files)
            sum += file.version + file.checksum.value_or(0);
        return isAsFreshlyRead() ? sum : 0;
    }

    bool save(StateArchive& archive) override
    {
        if (!isAsFreshlyRead())
            return false;
        std::vector<KeptFile> versions;
        for (const Step step : m_ordered)
            versions.emplace_back(step, m_files.at(step).version, m_files.at(step).checksum);
        archive(versions, m_contents);
        return true;
    }

    void restore(StateArchive& archive) override
    {
        std::vector<KeptFile> versions;
        Contents kept;
        archive(versions, kept);
        m_restored = std::move(versions);
        m_contents = std::move(kept);
    }

    void takeFiles(std::vector<FolderEntry>& files, bool complete) override
    {
        m_listing += complete ? 1 : 0;
        std::vector<std::pair<Step, File>> taken;
        std::erase_if(files, [&](const FolderEntry& entry) {
            const auto step = m_pattern.stepOf(entry.name);
            const std::size_t width = entry.name.size() - m_pattern.prefix.size() - m_pattern.suffix.size();
            if (step)
                taken.emplace_back(*step, File{entry.size, entry.version, m_listing, static_cast<std::uint8_t>(width)});
            m_info.modified = step ? std::max(m_info.modified, entry.modified) : m_info.modified;
            return step.has_value();
        });
        // The listing of a huge folder has versions for only some files. A resume rewrites the last files, so check
        // those now.
        constexpr std::size_t recentFiles = 100;
        const Step recentFrom =
            m_ordered.empty() ? 0 : m_ordered[m_ordered.size() - std::min(recentFiles, m_ordered.size())];
        // Sort the files, so that they are allocated in the order in which they are read.
        std::ranges::stable_sort(taken, std::greater(), &std::pair<Step, File>::first);
        for (const auto& [step, listed] : taken) {
            const auto [known, isNew] = m_files.try_emplace(step);
            if (complete && !isNew && listed.version == 0) {
                known->second.listing = m_listing;
                if (step >= recentFrom)
                    m_suspects.push_back(step);
                continue;
            }
            if (isNew || known->second.version != listed.version) {
                m_unread.push_back(step);
                m_unreadSorted = false;
            }
            const std::optional<std::uint32_t> checksum = known->second.checksum;
            known->second = listed;
            known->second.checksum = checksum;
        }
        if (!complete || taken.size() == m_files.size())
            return;
        for (const auto& [step, file] : m_files) {
            if (file.listing != m_listing)
                m_suspects.push_back(step);
        }
    }

    ReadReport read(const ReadContext& context) override
    {
        const BusyCore busy;
        ReadReport report;
        for (const auto& [step, damage] : m_damage)
            m_suspects.push_back(step);
        checkSuspects(context.storage);
        if (!m_unreadSorted) {
            m_unreadSorted = true;
            std::ranges::sort(m_unread, std::greater());
            m_unread.erase(std::ranges::unique(m_unread).begin(), m_unread.end());
        }
        if (!m_restored.empty())
            takeUpRestored(context);
        for (std::size_t spent = 0; !m_unread.empty() && spent < context.budget;) {
            spent += readBatch(context);
            m_changed = true;
        }
        m_loaded = m_loaded || m_unread.empty();
        m_info.kind = m_files.empty() ? FileKind::Missing : FileKind::File;
        report.more = !m_unread.empty();
        report.unfinished = listDamage(context);
        if (m_changed) {
            m_changed = false;
            report.change = ReadReport::Change::Appended;
        }
        return report;
    }

private:
    struct File {
        std::uint64_t size = 0;
        std::uint64_t version = 0;
        std::uint32_t listing = 0;
        std::uint8_t width = 0;
        /// The file's checksum, if it was so new when read that it could change again and keep its version.
        std::optional<std::uint32_t> checksum = {};
    };

    /// A step, and its file's version and checksum.
    using KeptFile = std::tuple<Step, std::uint64_t, std::optional<std::uint32_t>>;

    struct Damage {
        std::string message;
        double showFrom = 0;
    };

    std::string pathOf(Step step, const File& file) const
    {
        std::string digits = std::to_string(step);
        if (digits.size() < file.width)
            digits.insert(step < 0 ? 1 : 0, file.width - digits.size(), '0');
        return joinPath(m_folder, m_pattern.prefix + digits + m_pattern.suffix);
    }

    /// Whether the points equal those of a fresh reading. Files replaced or deleted while watching leave extra points.
    bool isAsFreshlyRead() const { return !m_hasHistory && m_damage.empty() && m_unread.empty() && m_restored.empty(); }

    /// Keeps the restored state if its files are unchanged, and are still the first ones.
    void takeUpRestored(const ReadContext& context)
    {
        const Storage& storage = context.storage;
        const auto restored = std::exchange(m_restored, {});
        std::atomic<bool> holds = restored.size() <= m_unread.size();
        std::vector<FileInfo> infos(restored.size());
        constexpr std::size_t perJob = 512;
        forEachOnIdleCores(storage.isLocal() ? (restored.size() + perJob - 1) / perJob : 1, [&](std::size_t job) {
            const std::size_t end = storage.isLocal() ? std::min(restored.size(), (job + 1) * perJob) : restored.size();
            for (std::size_t i = job * perJob; i < end && holds; ++i) {
                const auto& [step, version, checksum] = restored[i];
                if (m_unread[m_unread.size() - 1 - i] == step)
                    infos[i] = storage.stat(pathOf(step, m_files.at(step))).value_or(FileInfo());
                if (infos[i].kind != FileKind::File || infos[i].version != version)
                    holds = false;
            }
        });
        m_changed = true;
        if (!holds || !haveTheirChecksums(restored, context)) {
            m_contents = {};
            return;
        }
        for (const FileInfo& info : infos) {
            noteRead(m_ordered.emplace_back(m_unread.back()), info);
            m_unread.pop_back();
        }
    }

    /// Whether files whose versions are unchanged also still match their checksums.
    bool haveTheirChecksums(std::span<const KeptFile> files, const ReadContext& context)
    {
        std::vector<std::string> paths;
        for (const auto& [step, version, checksum] : files) {
            if (checksum)
                paths.push_back(pathOf(step, m_files.at(step)));
        }
        context.storage.expectReads(paths);
        for (const auto& [step, version, checksum] : files) {
            if (!checksum)
                continue;
            File& known = m_files.at(step);
            const auto file = readWholeFile(context.storage, pathOf(step, known), limits::recordBytes);
            if (!file || checksumOf(file->bytes) != checksum)
                return false;
            known.checksum = context.firmVersionOf(file->info) == 0 ? checksum : std::nullopt;
        }
        return true;
    }

    void noteRead(Step step, const FileInfo& info)
    {
        File& known = m_files.at(step);
        known.size = m_lastSize = info.size;
        known.version = info.version;
        m_info.modified = std::max(m_info.modified, info.modified);
    }

    void checkSuspects(const Storage& storage)
    {
        for (const Step step : std::exchange(m_suspects, {})) {
            const auto file = m_files.find(step);
            if (file == m_files.end())
                continue;
            const auto info = storage.stat(pathOf(step, file->second));
            if (info && info->kind != FileKind::File) {
                forget(step);
            } else if (!info || info->version != file->second.version) {
                file->second.size = info ? info->size : 0;
                file->second.version = info ? info->version : 0;
                m_unread.push_back(step);
                m_unreadSorted = false;
            }
        }
    }

    /// Forgets a deleted file but keeps its points, since old step files are often pruned to save space.
    void forget(Step step)
    {
        m_files.erase(step);
        m_damage.erase(step);
        m_filesLost = true;
        m_hasHistory = true;
    }

    /// Reads the lowest unread steps, and returns their cost against the read budget.
    std::size_t readBatch(const ReadContext& context)
    {
        constexpr std::size_t batchBytes = 2 * limits::mebibyte;
        requireSpareMemory();
        std::vector<Step> steps;
        std::vector<FileRange> ranges;
        std::size_t cost = 0;
        for (; !m_unread.empty() && cost < std::min(batchBytes, context.budget); m_unread.pop_back()) {
            const auto known = m_files.find(m_unread.back());
            if (known == m_files.end())
                continue;
            // A file whose size the listing left out is probably like the last.
            const std::uint64_t size = known->second.version != 0 ? known->second.size : m_lastSize;
            const std::size_t length = std::min<std::uint64_t>(size + size / 8, batchBytes) + 4 * limits::kibibyte;
            steps.push_back(known->first);
            ranges.push_back({pathOf(known->first, known->second), 0, length});
            cost += length;
        }
        std::vector<FileBytes> answers = context.storage.readBatch(ranges);
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (answers[i].info.kind == FileKind::File && answers[i].bytes.size() == answers[i].info.size)
                takeFile(steps[i], std::move(answers[i]), context);
            else
                readAlone(steps[i], ranges[i].path, context);
        }
        return cost;
    }

    /// Reads a file that a batch did not return whole.
    void readAlone(Step step, const std::string& path, const ReadContext& context)
    {
        auto file = readWholeFile(context.storage, path, limits::recordBytes);
        if (!file) {
            m_damage[step] = {file.error().message, context.now};
        } else if (file->info.kind != FileKind::File) {
            forget(step);
        } else {
            takeFile(step, std::move(*file), context);
        }
    }

    void takeFile(Step step, FileBytes file, const ReadContext& context)
    {
        noteRead(step, file.info);
        m_files.at(step).checksum =
            context.firmVersionOf(file.info) == 0 ? std::optional(checksumOf(file.bytes)) : std::nullopt;
        const auto fields = JsonFieldReader::forThisThread().read(decodeText(std::move(file.bytes)));
        if (fields) {
            m_damage.erase(step);
            JsonFieldReader::forThisThread().countListedNumbers(m_contents.tally);
            store(step, *fields);
        } else {
            // A file that appears while watching may be in the middle of a copy.
            const bool mayBeUnfinished = m_loaded && !context.oneOff;
            m_damage[step] = {fields.error().message, context.now + (mayBeUnfinished ? settleSeconds : 0)};
        }
    }

    void store(Step step, std::span<const JsonField> fields)
    {
        // Every file was deleted and lower steps are being written: the folder holds a fresh start.
        const bool filesWereLost = std::exchange(m_filesLost, false);
        if (filesWereLost && !m_ordered.empty() && step < m_ordered.back() && !m_files.contains(m_ordered.back()))
            restartFrom(step);
        MetricTable& metrics = m_contents.parsedRun().metrics;
        const bool isNewest = m_ordered.empty() || step > m_ordered.back();
        std::vector<std::pair<MetricTable::Id, double>> values;
        for (const JsonField& field : fields) {
            const auto value = field.isText ? field.value() : field.number;
            if (value && isNewest)
                metrics.add(field.name, {step, *value});
            else if (value)
                values.emplace_back(metrics.idOf(field.name), *value);
        }
        m_hasHistory = m_hasHistory || !isNewest;
        if (!isNewest)
            metrics.overwrite(step, values);
        if (const auto place = std::ranges::lower_bound(m_ordered, step); place == m_ordered.end() || *place != step)
            m_ordered.insert(place, step);
    }

    void restartFrom(Step step)
    {
        while (!m_ordered.empty() && m_ordered.back() >= step && !m_files.contains(m_ordered.back()))
            m_ordered.pop_back();
        const Step kept = m_ordered.empty() || m_ordered.back() <= step ? step : m_ordered.back() + 1;
        m_contents.parsedRun().metrics.abandonFrom(kept);
    }

    /// Lists damaged files as problems. Returns whether some file is still within its grace period.
    bool listDamage(const ReadContext& context)
    {
        const std::vector<Problem> before = std::exchange(m_contents.problems, {});
        bool waiting = false;
        for (const auto& [step, damage] : m_damage) {
            if (context.now >= damage.showFrom)
                m_contents.complain(damage.message, pathOf(step, m_files.at(step)));
            else
                waiting = true;
        }
        m_changed = m_changed || before != m_contents.problems;
        return waiting;
    }

    std::string m_folder;
    NamePattern m_pattern;
    Contents m_contents;
    std::unordered_map<Step, File> m_files;
    std::map<Step, Damage> m_damage;
    std::vector<Step> m_ordered;      ///< The steps whose files have been read.
    std::vector<Step> m_unread;       ///< The steps to read; highest first, once sorted.
    std::vector<Step> m_suspects;     ///< The steps to read again if their file's version has changed.
    std::vector<KeptFile> m_restored; ///< Files restored from the cache, until their versions have been checked.
    std::uint64_t m_lastSize = 0;
    std::uint32_t m_listing = 0;
    bool m_unreadSorted = true;
    bool m_loaded = false;
    bool m_filesLost = false;
    bool m_hasHistory = false;
    bool m_changed = false;
};

/// Whether a part of a nested name is a step, as in `epoch_1/loss` or `loss/200`.
bool isKeyedByStep(std::string_view name)
{
    return std::ranges::any_of(split(name, '/'), [](std::string_view part) {
        const std::string_view word = part.substr(0, part.find_last_not_of("0123456789-_ ") + 1);
        return !part.empty() && isDigit(part.back()) && (word.empty() || isAxisColumn(word));
    });
}

bool looksLikeStepFile(Candidate& file, const NamePattern& pattern)
{
    const std::string prefix = lowerCase(pattern.prefix);
    if (prefix == "metrics_step" && pattern.suffix == ".json")
        return true;
    const std::string_view label = std::string_view(prefix).substr(0, prefix.find_last_not_of("-_=. ") + 1);
    for (const std::string_view other : {"seed", "fold", "rank", "run", "trial", "version", "config"}) {
        if (label.ends_with(other))
            return false;
    }
    if (extensionOf(file.name()) == "jsonl" || !file.text().starts_with('{'))
        return false;
    // A truncated file still belongs to its family of step files, whose source reports the damage.
    if (label.ends_with("step") && file.isSmall() && !contains(file.text(), "[") && !bracketedLength(file.text()))
        return true;
    const auto whole = readWholeFile(file.storage(), file.path(), limits::mebibyte);
    const auto fields =
        whole ? JsonFieldReader::forThisThread().read(decodeText(whole->bytes)) : failure(whole.error());
    if (!fields || fields->empty() ||
        !std::ranges::all_of(*fields, [](const JsonField& field) { return field.value().has_value(); }))
        return false;
    if (contains(prefix, "step") || contains(pattern.suffix, "step"))
        return true;
    const auto isStep = [](const JsonField& field) {
        return meaningOfColumn(field.name).role == ColumnMeaning::Role::Step;
    };
    const auto isMetric = [](const JsonField& field) { return soundsLikeMetric(field.name); };
    return std::ranges::none_of(*fields, isStep) && !std::ranges::all_of(*fields, isKeyedByStep, &JsonField::name) &&
           (containsAny(lowerCase(file.name()), {"metric", "iter"}) || std::ranges::any_of(*fields, isMetric));
}

std::unique_ptr<Source> openStepFiles(Candidate& file)
{
    const auto pattern = file.isNested() ? std::nullopt : NamePattern::of(file.name());
    if (!pattern || !pattern->stepOf(file.name()) || !looksLikeStepFile(file, *pattern))
        return nullptr;
    return std::make_unique<StepFilesSource>(file.folder(), *pattern);
}

} // namespace

Format stepFilesFormat()
{
    return {.name = "steps",
            .role = FormatRole::Anchor,
            .authority = Authority::StepFiles,
            .open = openStepFiles,
            .step = "the number in each file's name"};
}

} // namespace stepwatch
