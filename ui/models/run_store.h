#pragma once

#include "stepwatch/workspace/known_runs.h"
#include "ui/models/run_feed.h"
#include "ui/models/run_filtering.h"
#include "ui/models/run_notes.h"
#include "ui/models/run_shaping.h"
#include "ui/models/view_state.h"

namespace stepwatch::ui {

/// The open runs, as the window's parts see them. It joins the feed, the list and the user's choices, and says what
/// has changed.
class RunStore : public QObject {
    Q_OBJECT

public:
    RunStore(LibraryOptions options, ViewState& view);

    void open(const Location& root) { m_feed.open(root); }

    void close(const std::string& root) { m_feed.close(root); }

    void cancelLoading() { m_feed.library().cancelLoading(); }

    const std::vector<std::string>& roots() const { return m_feed.roots(); }

    Location locate(const std::string& path) const { return m_feed.locate(path); }

    std::vector<LinkStatus> connections() const { return linksByOrigin(m_feed.links()); }

    /// Nothing for a run that is current: one on this machine, or one whose link is up.
    std::optional<LinkStatus> brokenLinkOf(const Run& run) const;
    /// Tries every link that is down.
    void reconnect() const;

    void setWatched(bool isWatched) { m_feed.library().setWatched(isWatched); }

    const std::vector<std::string>& patterns() const { return m_patterns; }

    /// Reads the open logs again if they differ. See LinePatterns.
    Result<void> setPatterns(std::vector<std::string> patterns);

    LoadProgress progress() const { return m_feed.library().progress(); }

    const std::vector<Problem>& problems() const { return m_problems; }

    const RunList& list() const { return m_list; }

    const std::vector<ListedRun>& entries() const { return m_list.entries(); }

    const ListedRun* find(const std::string& id) const { return m_list.find(id); }

    /// Before any name, stitch or derived metric was added to it. Null if it is not open.
    RunPtr asRead(const std::string& id) const;

    RunNotebook& notes() { return m_notes; }

    /// Why a derived metric has no value; empty if it has one.
    std::string faultOf(const std::string& name) const;

    /// By name, why an alert rule can be judged in no run.
    const std::map<std::string, std::string>& alertFaults() const { return m_shaping.alertFaults(); }

    bool isDerived(const std::string& name) const { return m_derivedNames.contains(name); }

    /// With the derivedMark, if it is derived.
    std::string marked(const std::string& name) const;
    /// Why no run passes the filter; empty if one does.
    std::string whyNoneListed() const;

    /// Whether derived metrics and the filter have caught up with the runs.
    bool isUpToDate() const { return m_shaping.isUpToDate() && m_filtering.isUpToDate(); }

    /// With `everyChoice`, it has the ticks and colours of runs that are not open too, and no notes.
    Workspace workspace(bool everyChoice) const;
    /// Replaces the open roots and the view, takes over the choices, and merges the notes with ours.
    void restore(const Workspace& workspace);
    /// The same, leaving the roots and the notes alone.
    void takeView(const Workspace& workspace);

    RunChoice choiceFor(const std::string& id) const { return m_choices.of(id); }

    /// These can be undone, as the view's edits can.
    void setTicked(const std::vector<std::string>& ids, bool isTicked);
    void tickListed(bool ticked);
    /// Ticks the listed runs too, since a group of only some of its members would mislead.
    void groupBy(const std::string& keys);
    /// Unticks the other runs that pass the filter.
    void tickOnly(const std::vector<std::string>& ids);
    void setColour(const std::string& id, Colour colour);

    /// Ticked, and passing the filter.
    const std::vector<ShownRun>& shown() const { return m_shown; }

    std::vector<RunPtr> shownRuns() const;

    /// Of the shown runs, in natural order.
    const std::vector<std::string>& metricNames() const { return m_metricNames; }

    const std::vector<MediaName>& mediaNames() const { return m_mediaNames; }

    /// Of both, each once.
    std::vector<std::string> metricAndMediaNames() const;

    /// Nothing if it is a metric too.
    std::optional<MediaName> mediaOnlyNamed(const std::string& name) const;

    bool hasCards() const { return !m_metricNames.empty() || !m_mediaNames.empty(); }

    /// The runs that the details and the capture editor are about.
    std::vector<RunPtr> selectedRuns() const;

    const std::vector<std::string>& selection() const { return m_selection; }

    void select(std::vector<std::string> ids);

signals:
    /// Runs, their names or the user's choices have changed.
    void changed();
    void shownChanged();
    /// Emitted when the names of metrics or of media change.
    void metricNamesChanged();
    void selectionChanged();
    void statusChanged();
    void linksChanged();
    void aboutToRestore();
    void restored();
    /// See newTrouble. Alerts too.
    void incidentArose(const stepwatch::RunPtr& run, const stepwatch::Incident& incident);

private:
    class ChoiceCommand;

    struct Followed {
        std::string id;
        bool wasTicked = false;
    };

    void takeRead(const RunMoments& moments);
    bool recognise(const RunMoments& moments);
    void showRecognised();
    void adoptView(const Workspace& workspace);
    void takeShaped(const RunMoments& moments);
    void settleOnceLoaded();
    void followNewest();
    RunChoice ticked(const std::string& id) const;
    void updateAdditions();
    void filterAndShow();
    void choose(const QString& name, std::map<std::string, RunChoice> choices);
    void updateShown();

    ViewState& m_view;
    std::vector<std::string> m_patterns;
    OpenRuns m_asRead;
    KnownRuns m_known{m_asRead};
    RunNotebook m_notes{m_view, m_asRead};
    std::set<std::string> m_derivedNames;
    RunShaping m_shaping;
    RunFiltering m_filtering;
    RunList m_list;
    RunChoices m_choices;
    Followed m_followed;
    std::vector<ShownRun> m_shown;
    std::vector<std::string> m_metricNames;
    std::vector<MediaName> m_mediaNames;
    std::vector<std::string> m_selection;
    std::vector<Problem> m_problems;
    RunFeed m_feed;
};

} // namespace stepwatch::ui
