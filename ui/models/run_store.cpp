#include "ui/models/run_store.h"

#include "stepwatch/analysis/incidents.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/plot/curves.h"

namespace stepwatch::ui {
namespace {

bool haveSameMetrics(const ShownRun& a, const ShownRun& b)
{
    return std::ranges::equal(a.run->metrics, b.run->metrics,
                              [](const MetricPtr& x, const MetricPtr& y) { return x == y || x->name == y->name; }) &&
           std::ranges::equal(a.run->media, b.run->media, [](const MediaPtr& x, const MediaPtr& y) {
               return x == y || (x->name == y->name && x->kind == y->kind);
           });
}

} // namespace

class RunStore::ChoiceCommand : public QUndoCommand {
public:
    ChoiceCommand(RunStore& store, const QString& name, std::map<std::string, RunChoice> choices)
        : QUndoCommand(name), m_store(store), m_others(std::move(choices))
    {}

    void undo() override { redo(); }

    void redo() override
    {
        for (auto& [idThen, choice] : m_others) {
            const std::string id = m_store.m_view.presentId(idThen);
            m_store.m_choices.set(id, std::exchange(choice, m_store.choiceFor(id)));
        }
        m_store.updateShown();
    }

private:
    RunStore& m_store;
    std::map<std::string, RunChoice> m_others; ///< Those that do not hold at present.
};

RunStore::RunStore(LibraryOptions options, ViewState& view) : m_view(view), m_feed(std::move(options))
{
    connect(&m_feed, &RunFeed::runsArrived, this, &RunStore::takeRead);
    connect(&m_shaping, &RunShaping::shaped, this, &RunStore::takeShaped);
    connect(&m_shaping, &RunShaping::alertFired, this, &RunStore::incidentArose);
    connect(&m_filtering, &RunFiltering::decided, this, &RunStore::updateShown);
    connect(&m_notes, &RunNotebook::changed, this, &RunStore::updateAdditions);
    connect(&m_feed, &RunFeed::statusChanged, this, [this] {
        m_problems = m_feed.library().problems();
        if (recognise({}))
            showRecognised();
        settleOnceLoaded();
        emit statusChanged();
    });
    connect(&m_feed, &RunFeed::linksChanged, this, [this] {
        emit linksChanged();
        emit changed();
    });
    connect(&view, &ViewState::runSettingsChanged, this, &RunStore::filterAndShow);
    connect(&view, &ViewState::definitionsChanged, this, &RunStore::updateAdditions);
}

std::optional<LinkStatus> RunStore::brokenLinkOf(const Run& run) const
{
    const auto link = m_feed.links().find(run.root);
    return link != m_feed.links().end() && link->second.asOf ? std::optional(link->second) : std::nullopt;
}

void RunStore::reconnect() const
{
    for (const auto& [root, link] : m_feed.links())
        locate(root).storage().reconnect();
}

Result<void> RunStore::setPatterns(std::vector<std::string> patterns)
{
    if (patterns == m_patterns)
        return {};
    return LinePatterns::compile(patterns).map([&](const PatternsPtr& compiled) {
        m_patterns = std::move(patterns);
        m_feed.library().setPatterns(compiled);
        emit changed();
    });
}

void RunStore::takeRead(const RunMoments& moments)
{
    for (const auto& [id, run] : moments) {
        if (!run) {
            m_asRead.erase(id);
        } else if (const RunPtr known = std::exchange(m_asRead[id], run)) {
            for (const Incident& incident : newTrouble(*known, *run))
                emit incidentArose(run, incident);
        } else {
            m_view.forgetRename(id);
        }
    }
    const bool haveIdsChanged = recognise(moments);
    m_shaping.take(moments);
    if (haveIdsChanged)
        showRecognised();
}

/// Keeps the notes, choices, baselines and selection on the runs that they were meant for. Returns whether the view
/// now knows a run by another id.
bool RunStore::recognise(const RunMoments& moments)
{
    const bool areAllLoaded = m_feed.hasDelivered();
    if (!m_known.notice(moments, areAllLoaded))
        return false;
    const std::vector<std::pair<std::string, std::string>> renames = m_known.match();
    for (const auto& [oldId, newId] : renames) {
        m_choices.followRename(oldId, newId);
        std::ranges::replace(m_selection, oldId, newId);
        m_view.followRename(oldId, newId);
    }
    for (const auto& [oldId, newId] : renames) {
        if (m_asRead.contains(oldId))
            m_view.forgetRename(oldId);
    }
    m_notes.match(areAllLoaded);
    return !renames.empty();
}

void RunStore::showRecognised()
{
    m_choices.chooseForNew(m_list.runs());
    settleOnceLoaded();
    select(m_selection);
}

void RunStore::takeShaped(const RunMoments& moments)
{
    if (m_list.update(moments))
        m_choices.chooseForNew(m_list.runs());
    settleOnceLoaded();
    filterAndShow();
}

void RunStore::settleOnceLoaded()
{
    if (m_feed.hasDelivered() && m_shaping.isUpToDate())
        m_choices.settle();
}

/// Ticks and selects the newest run, and takes back the tick that the one before had only for being the newest.
void RunStore::followNewest()
{
    const ListedRun* const newest = m_view.settings().runs.followsNewest ? m_list.newest() : nullptr;
    const std::string id = newest == nullptr ? "" : newest->run->id;
    if (id == m_followed.id)
        return;
    const Followed before = std::exchange(m_followed, {id, choiceFor(id).ticked});
    if (newest == nullptr)
        return;
    if (!before.id.empty() && !before.wasTicked)
        m_choices.set(before.id, {false, choiceFor(before.id).colour});
    m_choices.set(id, ticked(id));
    select({id});
}

/// The runs on screen keep their colours, so one that joins them gives way.
RunChoice RunStore::ticked(const std::string& id) const
{
    const RunChoice choice = choiceFor(id);
    return {true, choice.ticked ? choice.colour : colourBeside(m_shown, choice.colour)};
}

void RunStore::updateAdditions()
{
    std::vector<Definition> derived = m_view.settings().definitions();
    m_derivedNames.clear();
    for (const Definition& definition : derived)
        m_derivedNames.insert(definition.name);
    m_shaping.setAdditions({m_notes.all(), std::move(derived), m_view.settings().alerts});
}

RunPtr RunStore::asRead(const std::string& id) const
{
    const auto found = m_asRead.find(id);
    return found == m_asRead.end() ? nullptr : found->second;
}

std::string RunStore::faultOf(const std::string& name) const
{
    const auto found = m_shaping.faults().find(name);
    return found == m_shaping.faults().end() ? "" : found->second;
}

std::string RunStore::marked(const std::string& name) const
{
    return isDerived(name) ? std::string(derivedMark) + name : name;
}

std::string RunStore::whyNoneListed() const
{
    const FilterVerdict* const verdict = m_filtering.verdict();
    return verdict != nullptr && !entries().empty() ? verdict->whyNone : "";
}

void RunStore::filterAndShow()
{
    followNewest();
    const std::string& filter = m_view.settings().runs.filter;
    m_filtering.update(filter, filter.empty() ? std::vector<Subject>() : m_list.subjects());
    updateShown();
}

void RunStore::updateShown()
{
    const FilterVerdict* const verdict = m_filtering.verdict();
    const std::vector<ShownRun> before =
        std::exchange(m_shown, m_list.show(m_view.settings(), m_choices, m_notes.all(),
                                           verdict != nullptr ? &verdict->kept : nullptr));
    const std::set<std::string_view> selected(m_selection.begin(), m_selection.end());
    for (ShownRun& shown : m_shown)
        shown.isSelected = selected.contains(shown.run->id);
    if (!std::ranges::equal(before, m_shown, haveSameMetrics)) {
        std::vector<std::string> names = stepwatch::metricNames(shownRuns());
        std::vector<MediaName> media = stepwatch::mediaNames(shownRuns());
        if (names != m_metricNames || media != m_mediaNames) {
            m_metricNames = std::move(names);
            m_mediaNames = std::move(media);
            emit metricNamesChanged();
        }
    }
    emit changed();
    if (before != m_shown)
        emit shownChanged();
}

Workspace RunStore::workspace(bool everyChoice) const
{
    constexpr std::size_t mostRemembered = 20'000;
    // More fingerprints could make the file too large to be opened again. An id without one goes by its path.
    constexpr std::size_t mostFingerprints = 8'000;
    Workspace workspace{roots(), {}, m_view.settings(), m_patterns};
    for (const auto& [id, choice] : m_choices.all()) {
        if (find(id) != nullptr || (everyChoice && workspace.runs.size() < mostRemembered))
            workspace.runs.emplace(id, choice);
    }
    const auto addFingerprint = [&](const std::string& id) {
        const RunFingerprint* const fingerprint = m_known.fingerprintOf(id);
        if (fingerprint != nullptr && workspace.fingerprints.size() < mostFingerprints)
            workspace.fingerprints.emplace(id, *fingerprint);
        return id;
    };
    // Those that matter most come first: of the baselines, the open runs, and then the others.
    workspace.view.convertRunIds(addFingerprint);
    for (const ListedRun& entry : entries())
        addFingerprint(entry.run->id);
    for (const auto& [id, choice] : workspace.runs)
        addFingerprint(id);
    if (!everyChoice)
        workspace.notes = m_notes.keeper().recordsOfOpenRuns();
    workspace.panels = {m_view.drawerTab(), m_view.sideTab(), m_selection};
    return workspace;
}

void RunStore::restore(const Workspace& workspace)
{
    emit aboutToRestore();
    for (const std::string& root : std::vector(roots())) {
        if (std::ranges::find(workspace.roots, root) == workspace.roots.end())
            close(root);
    }
    adoptView(workspace);
    for (const std::string& root : workspace.roots)
        open(Location::named(root));
    if (recognise({}))
        showRecognised();
    m_notes.merge(workspace.notes);
    emit restored();
}

void RunStore::takeView(const Workspace& workspace)
{
    adoptView(workspace);
    if (recognise({}))
        showRecognised();
}

void RunStore::adoptView(const Workspace& workspace)
{
    for (const auto& [id, choice] : workspace.runs)
        m_choices.set(id, choice);
    m_known.add(workspace);
    m_view.reset(workspace.view);
    m_view.showTabs(workspace.panels.drawerTab, workspace.panels.sideTab);
    // Loading the workspace has checked them.
    std::ignore = setPatterns(workspace.patterns);
    select(workspace.panels.selection);
}

void RunStore::setTicked(const std::vector<std::string>& ids, bool isTicked)
{
    std::map<std::string, RunChoice> choices;
    for (const std::string& id : ids)
        choices[id] = isTicked && ids.size() == 1 ? ticked(id) : RunChoice{isTicked, choiceFor(id).colour};
    choose(isTicked ? tr("Tick") : tr("Untick"), std::move(choices));
}

void RunStore::tickListed(bool ticked)
{
    std::vector<std::string> ids;
    for (const ListedRun& entry : entries()) {
        if (entry.listed)
            ids.push_back(entry.run->id);
    }
    setTicked(ids, ticked);
}

void RunStore::groupBy(const std::string& keys)
{
    m_view.asOneStep(tr("Group By"), [&] {
        const bool wasGrouped = !m_view.settings().runs.groupBy.empty() && m_list.grouping();
        m_view.apply(edits::groupBy(keys));
        if (!wasGrouped && !keys.empty() && m_list.grouping())
            tickListed(true);
    });
}

void RunStore::tickOnly(const std::vector<std::string>& ids)
{
    std::map<std::string, RunChoice> choices;
    for (const ListedRun& entry : entries()) {
        if (entry.listed)
            choices[entry.run->id] = {false, choiceFor(entry.run->id).colour};
    }
    for (const std::string& id : ids)
        choices[id] = {true, choiceFor(id).colour};
    choose(tr("Tick Only the Selected"), std::move(choices));
}

void RunStore::setColour(const std::string& id, Colour colour)
{
    choose(tr("Colour"), {{id, {choiceFor(id).ticked, colour}}});
}

void RunStore::choose(const QString& name, std::map<std::string, RunChoice> choices)
{
    m_choices.settle();
    std::erase_if(choices, [this](const auto& item) { return item.second == choiceFor(item.first); });
    for (const auto& [id, choice] : choices)
        m_view.forgetRename(id);
    if (!choices.empty())
        m_view.push(new ChoiceCommand(*this, name, std::move(choices)));
}

std::vector<std::string> RunStore::metricAndMediaNames() const
{
    std::vector<std::string> names = m_metricNames;
    std::ranges::transform(m_mediaNames, std::back_inserter(names), &MediaName::name);
    std::inplace_merge(names.begin(), names.begin() + std::ssize(m_metricNames), names.end(), naturalLess);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
}

std::optional<MediaName> RunStore::mediaOnlyNamed(const std::string& name) const
{
    const auto found = std::ranges::lower_bound(m_mediaNames, name, naturalLess, &MediaName::name);
    const bool isOne = found != m_mediaNames.end() && found->name == name &&
                       !std::ranges::binary_search(m_metricNames, name, naturalLess);
    return isOne ? std::optional(*found) : std::nullopt;
}

std::vector<RunPtr> RunStore::shownRuns() const
{
    std::vector<RunPtr> runs;
    runs.reserve(m_shown.size());
    for (const ShownRun& shown : m_shown)
        runs.push_back(shown.run);
    return runs;
}

std::vector<RunPtr> RunStore::selectedRuns() const
{
    std::vector<RunPtr> runs;
    for (const std::string& id : m_selection) {
        if (const ListedRun* const entry = find(id); entry != nullptr && entry->listed)
            runs.push_back(entry->run);
    }
    // With nothing selected, the panels show the first run instead of standing empty.
    if (runs.empty() && !entries().empty())
        runs.push_back(m_shown.empty() ? entries().front().run : m_shown.front().run);
    return runs;
}

void RunStore::select(std::vector<std::string> ids)
{
    m_selection = std::move(ids);
    updateShown();
    emit selectionChanged();
}

} // namespace stepwatch::ui
