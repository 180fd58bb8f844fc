#include "stepwatch/workspace/run_matching.h"

#include <map>
#include <set>

namespace stepwatch {
namespace {

/// The ids that a run may have had when its files were grouped otherwise: before a neighbour was recognised as a run,
/// or before twins and helper folders were joined to it.
std::set<std::string> formerIdsOf(const Run& run)
{
    std::set<std::string> ids;
    for (const SourceFile& source : *run.sources) {
        ids.insert(source.path + "#");
        // Where a log and a table share a folder, the log is the one that may have gone unrecognised.
        if (source.format != "console" && source.format != "pattern")
            ids.emplace(folderOf(source.path));
    }
    return ids;
}

/// Whether the log starts in the middle of a training, after the first sample: it was rotated, or a resume has
/// overwritten it.
bool hasLostItsStart(const RunFingerprint& fingerprint, const Run& run)
{
    const RunFingerprint::Sample& first = fingerprint.samples.front();
    const MetricPtr metric = run.find(first.metric);
    if (!metric || metric->outline.count == 0 || metric->outline.stepsEver.first <= first.step)
        return false;
    const MetricOutline& outline = metric->outline;
    if (outline.count > 1)
        return static_cast<double>(outline.stepsEver.first) > 2 * outline.interval();
    return std::ranges::all_of(fingerprint.samples,
                               [&](const RunFingerprint::Sample& sample) { return sample.step < outline.steps.first; });
}

/// Whether a better source has appeared beside the sampled one, so that the curves have other digits and times.
bool hasGainedBetterSource(const RunFingerprint& fingerprint, const Run& run)
{
    const auto sampled = std::ranges::find(*run.sources, fingerprint.format, &SourceFile::format);
    return sampled != run.sources->end() && sampled != run.sources->begin();
}

/// Whether a run in the same place is the sampled one with its log cut back, as one does before a resume.
bool wasCutBack(const RunFingerprint& fingerprint, const Run& run, const FingerprintEvidence& evidence, bool isSameFile)
{
    if (evidence.values == 0 || !fingerprint.hasConfigOf(run))
        return false;
    // With no config to go by, one equal value proves little: the runs of a sweep often start with the same loss.
    return fingerprint.config != 0 || (!evidence.isContradicted && evidence.values >= (isSameFile ? 2U : 3U));
}

/// How closely a run matches a sought one. Of the runs that match, the one that compares greatest is taken.
struct Closeness {
    bool isPresent = false;
    bool isSameFile = false;
    bool isWhole = false;
    bool isSamePath = false;
    bool isFormerPath = false;
    bool isSameName = false;

    auto operator<=>(const Closeness&) const = default;
};

bool passesFor(const RunFingerprint& fingerprint, const Run& run, const FingerprintEvidence& evidence,
               const Closeness& place)
{
    const bool isOtherFile = fingerprint.identity != 0 && localIdentityOf(run) != 0 && !place.isSameFile;
    // A loose file gets a new identity whenever it is rewritten atomically, but a folder does not.
    const bool isInPlace = place.isSamePath && !(isOtherFile && run.path == run.folder);
    const bool isDistinctive = evidence.isTimed || evidence.isVaried;
    // A launch with another config has abandoned all of the sampled training.
    if (evidence.values > 0 && !evidence.survives && !fingerprint.hasConfigOf(run))
        return false;
    if (isInPlace && fingerprint.samples.empty())
        return evidence.isWhole || fingerprint.hasConfigOf(run);
    if (isInPlace && (hasLostItsStart(fingerprint, run) || hasGainedBetterSource(fingerprint, run) ||
                      wasCutBack(fingerprint, run, evidence, place.isSameFile)))
        return true;
    if (isInPlace || place.isSameFile) {
        const bool hasMost = evidence.isVaried && 2 * evidence.found >= fingerprint.samples.size();
        const bool wasEmpty = fingerprint.samples.empty() && fingerprint.results == 0;
        return evidence.isTimed || hasMost || ((evidence.isWhole || wasEmpty) && fingerprint.hasConfigOf(run));
    }
    const bool hasSameLength = run.points == fingerprint.points;
    if (place.isSamePath || place.isFormerPath || place.isSameName) {
        // With times, a copy is known even if a resume has since changed either its points or its config.
        if (evidence.isTimed && evidence.isVaried)
            return evidence.isWhole || fingerprint.hasConfigOf(run);
        return evidence.isWhole && (isDistinctive || hasSameLength) && fingerprint.hasConfigOf(run);
    }
    // A longer run in another folder and under another name is more likely a rerun than a copy.
    const bool isProven =
        evidence.isTimed || (evidence.isVaried && (hasSameLength || !isOtherFile)) || fingerprint.samples.empty();
    return evidence.isWhole && isProven && !fingerprint.hasLookalike && fingerprint.hasConfigOf(run);
}

/// The hashes of the values at `step`, on the curve and on each abandoned branch.
std::vector<std::uint32_t> valuesAt(const MetricPtr& metric, Step step)
{
    std::vector<std::uint32_t> values;
    for (std::size_t i = 0; metric && i <= metric->abandoned.size(); ++i) {
        const Series& series = i == 0 ? metric->points : metric->abandoned[i - 1];
        if (const std::size_t index = series.lowerBound(step); index < series.size())
            values.push_back(sampleHash(series.value(index)));
    }
    return values;
}

class RunMatcher {
public:
    RunMatcher(std::span<const SoughtRun> sought, const OpenRuns& runs) : m_sought(sought), m_runs(runs) {}

    void lookAtPathsAndFiles()
    {
        std::unordered_multimap<std::uint64_t, const RunPtr*> byIdentity;
        for (const auto& [id, run] : m_runs)
            byIdentity.emplace(localIdentityOf(*run), &run);
        for (std::size_t i = 0; i < m_sought.size(); ++i) {
            if (const auto there = m_runs.find(m_sought[i].id); there != m_runs.end())
                consider(i, there->second);
            const RunFingerprint* const fingerprint = m_sought[i].fingerprint;
            if (fingerprint == nullptr || fingerprint->identity == 0)
                continue;
            for (auto [item, end] = byIdentity.equal_range(fingerprint->identity); item != end; ++item)
                consider(i, *item->second);
        }
    }

    void lookAtFormerPaths()
    {
        std::unordered_multimap<std::string_view, std::size_t> byId;
        for (std::size_t i = 0; i < m_sought.size(); ++i) {
            if (!m_best[i].run)
                byId.emplace(m_sought[i].id, i);
        }
        for (auto run = m_runs.begin(); !byId.empty() && run != m_runs.end(); ++run) {
            for (const std::string& id : formerIdsOf(*run->second))
                considerFor(byId.equal_range(id), run->second, true);
        }
    }

    void lookAtNames()
    {
        std::unordered_multimap<std::string_view, std::size_t> byName;
        for (const std::size_t i : stillSought())
            byName.emplace(m_sought[i].fingerprint->name, i);
        for (const auto& [id, run] : m_runs)
            considerFor(byName.equal_range(run->name), run);
    }

    /// Only runs that have a fingerprint's search key are compared with it, or this would cost a comparison for each
    /// pair of a sought and an open run.
    void lookEverywhere()
    {
        // Indexed by the search key's metric and step, and then by its value.
        std::map<std::pair<std::string_view, Step>, std::unordered_multimap<std::uint32_t, std::size_t>> byKey;
        std::unordered_multimap<std::uint64_t, std::size_t> byResults;
        for (const std::size_t i : stillSought()) {
            const RunFingerprint& fingerprint = *m_sought[i].fingerprint;
            if (!fingerprint.samples.empty()) {
                const RunFingerprint::Sample& key = fingerprint.searchKey();
                byKey[{key.metric, key.step}].emplace(key.value, i);
            } else if (fingerprint.results != 0) {
                byResults.emplace(fingerprint.results, i);
            }
        }
        for (const auto& [id, run] : m_runs) {
            if (!byResults.empty())
                considerFor(byResults.equal_range(resultsHashOf(*run)), run);
            for (const auto& [key, byValue] : byKey) {
                for (const std::uint32_t value : valuesAt(run->find(key.first), key.second))
                    considerFor(byValue.equal_range(value), run);
            }
        }
    }

    std::vector<RunMatch> matches(bool areAllLoaded) const
    {
        std::vector<RunMatch> found;
        found.reserve(m_best.size());
        for (const Candidate& best : m_best) {
            const RunPtr run = best.isTied ? nullptr : best.run;
            found.push_back({run, areAllLoaded || (run && !run->loading && best.closeness.isSameFile)});
        }
        return found;
    }

private:
    struct Candidate {
        RunPtr run;
        Closeness closeness;
        bool isTied = false;
    };

    /// The sought runs that have a fingerprint, and for which a run further away could still be a better match.
    std::vector<std::size_t> stillSought() const
    {
        std::vector<std::size_t> indices;
        for (std::size_t i = 0; i < m_sought.size(); ++i) {
            const Closeness& best = m_best[i].closeness;
            if (m_sought[i].fingerprint != nullptr && !(best.isPresent && (best.isSameFile || best.isWhole)))
                indices.push_back(i);
        }
        return indices;
    }

    /// `found` is a range of a map whose values are indices of sought runs.
    template <typename Iterator>
    void considerFor(std::pair<Iterator, Iterator> found, const RunPtr& run, bool isFormerPath = false)
    {
        for (; found.first != found.second; ++found.first)
            consider(found.first->second, run, isFormerPath);
    }

    void consider(std::size_t index, const RunPtr& run, bool isFormerPath = false)
    {
        Candidate& best = m_best[index];
        if (run == best.run)
            return;
        Closeness place{.isPresent = !run->gone, .isSamePath = run->id == m_sought[index].id};
        place.isFormerPath = isFormerPath;
        if (const RunFingerprint* const fingerprint = m_sought[index].fingerprint) {
            const FingerprintEvidence evidence = FingerprintEvidence::of(*fingerprint, *run);
            place.isSameFile = fingerprint->identity != 0 && fingerprint->identity == localIdentityOf(*run);
            place.isWhole = evidence.isWhole;
            place.isSameName = fingerprint->name == run->name;
            const bool mayYetPass = run->loading && place.isSamePath && evidence.found > 0;
            if (!mayYetPass && !passesFor(*fingerprint, *run, evidence, place))
                return;
        }
        if (!best.run || place > best.closeness)
            best = {run, place};
        else if (place == best.closeness && (place.isSameName || place.isFormerPath))
            best.run = run->id < best.run->id ? run : best.run;
        else if (place == best.closeness)
            best.isTied = true;
    }

    std::span<const SoughtRun> m_sought;
    const OpenRuns& m_runs;
    std::vector<Candidate> m_best = std::vector<Candidate>(m_sought.size());
};

} // namespace

std::vector<RunMatch> matchRuns(std::span<const SoughtRun> sought, const OpenRuns& runs, bool areAllLoaded)
{
    if (sought.empty())
        return {};
    RunMatcher matcher(sought, runs);
    matcher.lookAtPathsAndFiles();
    if (areAllLoaded) {
        matcher.lookAtFormerPaths();
        matcher.lookAtNames();
        matcher.lookEverywhere();
    }
    return matcher.matches(areAllLoaded);
}

/// The runs by the hashes of their values at a step; with no metric, by those of their results.
const LookalikeSearch::Index& LookalikeSearch::indexAt(const std::string& metric, Step step)
{
    constexpr std::size_t mostIndexes = 32;
    if (m_indexes.size() > mostIndexes)
        m_indexes.clear();
    const auto [item, isNew] = m_indexes.try_emplace({metric, step});
    for (auto open = m_runs.begin(); isNew && open != m_runs.end(); ++open) {
        const Run& run = *open->second;
        if (metric.empty())
            item->second.emplace(resultsHashOf(run), &run);
        for (const std::uint32_t value : valuesAt(run.find(metric), step))
            item->second.emplace(value, &run);
    }
    return item->second;
}

bool LookalikeSearch::findsOneFor(const Run& run, const RunFingerprint& fingerprint)
{
    if (fingerprint.samples.empty() && fingerprint.results == 0)
        return false;
    const RunFingerprint::Sample* const key = fingerprint.samples.empty() ? nullptr : &fingerprint.searchKey();
    const auto [first, end] = key == nullptr ? indexAt({}, 0).equal_range(fingerprint.results)
                                             : indexAt(key->metric, key->step).equal_range(key->value);
    return std::any_of(first, end, [&](const Index::value_type& item) {
        const Run& other = *item.second;
        return other.id != run.id && !other.gone && FingerprintEvidence::of(fingerprint, other).isWhole &&
               fingerprint.hasConfigOf(other);
    });
}

} // namespace stepwatch
