#include "stepwatch/engine/answers/check_answer.h"
#include "stepwatch/engine/answers/event_list.h"
#include "stepwatch/engine/answers/show/sections.h"

#include <fmt/format.h>

namespace stepwatch::show {
namespace {

constexpr std::size_t mostFollowers = 2;

struct MajorEpisode {
    RunPtr run;
    Episode episode;
    std::size_t turn = 0; ///< Its place among its run's episodes, the most telling first.
};

bool isStanding(const Episode& episode)
{
    return !episode.first().abandoned;
}

/// Puts first the earliest episode that stands, then the latest, which tells how the run ended, and then the earliest
/// of all. The rest that stand come before the rest that were rolled back.
void orderByInterest(std::vector<Episode>& episodes)
{
    const auto others = std::ranges::stable_partition(episodes, isStanding);
    const auto standing = others.begin() - episodes.begin();
    if (standing <= 2)
        return;
    std::rotate(episodes.begin() + 1, others.begin() - 1, others.begin());
    if (!others.empty() && others.front().first().step < episodes.front().first().step)
        std::rotate(episodes.begin() + 2, others.begin(), others.begin() + 1);
}

DigestItem episodeItem(const Run& run, const Episode& episode, bool namesRun)
{
    const Incident& first = episode.first();
    const std::string detail = briefSentence(first.isInAMetric() ? first.detail : episode.describe(run));
    const std::string wayBack = first.isInAMetric() ? episode.wayBack(run) : "";
    const std::vector<const Incident*> followers = episode.followers(mostFollowers);
    std::vector<std::string> named;
    Json then = Json::array();
    for (const Incident* const follower : followers) {
        named.push_back(briefName(follower->metric) + " at " + groupedNumber(follower->step));
        then.push_back({{"metric", jsonName(follower->metric)}, {"step", follower->step}});
    }
    const std::size_t unnamed = episode.metricCount() - 1 - followers.size();
    if (unnamed > 0 && named.size() > mostFollowers)
        named.back() = fmt::format("and {} more, among them {}", unnamed + 1, named.back());
    else if (unnamed > 0)
        named.push_back(fmt::format("and {} more", unnamed));
    std::string spread;
    if (!followers.empty())
        spread = (followers.front()->step > first.step ? "it moved first, then " : "also ") + joined(named, ", ");
    // The opening on a single run has told the cause of its end.
    std::string_view news = detail;
    if (!namesRun && first.kind == Incident::Kind::Crashed &&
        skipPrefix(news, briefSentence(run.details->outcomeReason)))
        skipPrefix(news, "; ");
    const std::string what = fmt::format("{}step {}: {}{}", namesRun ? briefName(run.name) + ", " : "",
                                         stepRangeText(first.step, episode.lastStep), episode.kinds(),
                                         first.metric.empty() ? "" : " in " + briefName(first.metric));
    return {{joinedNonEmpty({what, joinedNonEmpty({std::string(news), spread, wayBack}, "; ")}, ": ")},
            {{"run", jsonName(run.name)},
             {"kind", episode.kinds()},
             {"metric", jsonName(first.metric)},
             {"step", first.step},
             {"last_step", episode.lastStep},
             {"detail", detail},
             {"abandoned", first.abandoned},
             {"then", std::move(then)},
             {"more_metrics", unnamed},
             {"way_back", wayBack}},
            first.step};
}

std::string healthSentence(const LoadedRequest& input, std::size_t failing, bool hasMajor)
{
    if (!input.requested->request().findsIncidents)
        return "Incidents were not searched for.";
    if (failing == 0)
        return hasMajor ? "Every major incident was rolled back by a resume." : "No major incident.";
    return input.runs.size() == 1 ? "" : fmt::format("Major incidents in {} of them.", failing);
}

} // namespace

void addIncidents(Digest& digest, const LoadedRequest& input)
{
    constexpr std::size_t mostEpisodes = 6;
    DigestSection minor{.noun = "minor incident", .command = "stepwatch check"};
    std::vector<MajorEpisode> major;
    std::size_t failing = 0;
    for (const RunPtr& run : input.runs) {
        failing += CheckAnswer{{run}}.fails(false) ? 1U : 0U;
        std::vector<Episode> episodes = episodesOf(*run, *run->incidents);
        // The only run's resumes are listed with its launch.
        if (input.runs.size() == 1)
            std::erase_if(episodes, [](const Episode& one) { return one.first().kind == Incident::Kind::Resume; });
        minor.leftOut += std::erase_if(episodes, std::not_fn(&Episode::isMajor));
        orderByInterest(episodes);
        for (std::size_t turn = 0; turn < episodes.size(); ++turn)
            major.push_back({run, std::move(episodes[turn]), turn});
    }
    std::ranges::stable_sort(major, {}, [](const MajorEpisode& one) {
        return std::tuple(one.turn, one.episode.first().abandoned, one.episode.first().step);
    });
    DigestSection section{.key = "incidents",
                          .noun = "major incident",
                          .command = "stepwatch check",
                          .heading = "Major incidents:",
                          .leftOut = major.size() - std::min(major.size(), mostEpisodes),
                          .share = 1.5};
    for (const MajorEpisode& one : std::span(major).first(major.size() - section.leftOut))
        section.items.push_back(episodeItem(*one.run, one.episode, input.runs.size() > 1));
    digest.opening.front() =
        joinedNonEmpty({digest.opening.front(), healthSentence(input, failing, !major.empty())}, " ");
    digest.facts["unhealthy_runs"] = failing;
    digest.sections.push_back(std::move(section));
    digest.sections.push_back(std::move(minor));
}

} // namespace stepwatch::show
