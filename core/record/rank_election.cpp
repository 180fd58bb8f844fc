#include "stepwatch/record/rank_election.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/control/command_control.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// Rank 0 has nearly always claimed the folder after this long, so the other ranks need write nothing.
constexpr double claimAfterSeconds = 1;
constexpr double electionSeconds = 10;
constexpr double shortElectionSeconds = 3;
constexpr double renewSeconds = 10;
constexpr double claimLifeSeconds = 30;

struct Claim {
    std::int64_t rank = 0;
    std::string name;
};

std::vector<Claim> claimsIn(const std::string& folder)
{
    std::vector<Claim> claims;
    for (const FolderEntry& entry : Storage::local().listNames(folder).value_or(std::vector<FolderEntry>())) {
        if (const auto rank = folder_layout::leadingNumberOf(entry.name))
            claims.push_back({*rank, entry.name});
    }
    return claims;
}

Json readClaim(const std::string& path)
{
    const auto file = readWholeFile(Storage::local(), path, limits::commandBytes);
    return parseJson(file.value_or(FileBytes()).bytes).value_or(Json());
}

} // namespace

JobRank JobRank::fromEnvironment()
{
    JobRank place;
    const auto noteJob = [&](const char* name) {
        if (const char* const value = std::getenv(name))
            place.job[name] = excerpt(value);
    };
    for (const char* name :
         {"WORLD_SIZE", "MASTER_PORT", "TORCHELASTIC_RUN_ID", "PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"})
        noteJob(name);
    // The innermost launcher first: torchrun under Slurm sets RANK for each process, and Slurm one id for each node.
    const bool hasWorld = countInEnvironment("WORLD_SIZE") > 1;
    std::optional<int> rank = countInEnvironment("WORLD_SIZE") == 1 ? std::optional(0) : std::nullopt;
    if (hasWorld)
        rank = countInEnvironment("RANK");
    if (const auto local = countInEnvironment("LOCAL_RANK"); hasWorld && !rank && local) {
        constexpr int mostOnNode = 1000;
        rank = std::min(countInEnvironment("NODE_RANK").value_or(0), 1'000'000) * mostOnNode + *local % mostOnNode;
    }
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"})
        rank = rank ? rank : countInEnvironment(name);
    if (!rank && (rank = countInEnvironment("SLURM_PROCID"))) {
        noteJob("SLURM_STEP_ID");
        noteJob("SLURM_NTASKS");
    }
    place.rank = rank.value_or(0);
    return place;
}

RankElection::RankElection(std::string folder, JobRank place, bool eligible, const Clock& clock)
    : m_folder(std::move(folder)), m_place(std::move(place)), m_isEligible(eligible), m_clock(clock),
      m_claimName(fmt::format("{}-{}.json", m_place.rank, uniqueWord()))
{}

RankElection::LowerClaim RankElection::lowerClaim() const
{
    const std::string folder = joinPath(m_folder, folder_layout::ranksFolder);
    LowerClaim found = LowerClaim::None;
    for (const Claim& listed : claimsIn(folder)) {
        if (listed.rank >= m_place.rank)
            continue;
        const Json claim = readClaim(joinPath(folder, listed.name));
        // Lightning's first process starts the others, and has none of their variables until then.
        const auto differs = [&](const auto& variable) {
            const Json& theirs = member(member(claim, "job"), variable.first);
            return !theirs.is_null() && theirs != variable.second;
        };
        if (numberMember(claim, "time") <= m_clock.wall() - claimLifeSeconds ||
            std::ranges::any_of(m_place.job, differs))
            continue;
        if (member(claim, "curve") != false)
            return LowerClaim::WithCurve;
        found = LowerClaim::WithoutCurve;
    }
    return found;
}

void RankElection::noteCurve()
{
    if (m_hasCurve)
        return;
    m_hasCurve = true;
    // The lower ranks get as long again to reach their second step, and the claim is renewed at once.
    m_firstAskedAt.reset();
    if (m_claimedAt)
        m_claimedAt = -infinity;
}

RankElection::Answer RankElection::ask(bool isEnding)
{
    if (m_place.rank == 0)
        return Answer::Records;
    m_firstAskedAt = m_firstAskedAt.value_or(m_clock.steady());
    const double waited = m_clock.steady() - *m_firstAskedAt;
    const LowerClaim lower = lowerClaim();
    if (lower == LowerClaim::WithCurve || (lower == LowerClaim::WithoutCurve && !(m_hasCurve && m_isEligible))) {
        withdrawClaim();
        return lower == LowerClaim::WithCurve || isEnding || !m_isEligible ? Answer::LowerRankRecords
                                                                           : Answer::Undecided;
    }
    if (m_isEligible && waited >= claimAfterSeconds)
        keepClaim();
    if (waited < (isEnding ? shortElectionSeconds : electionSeconds))
        return Answer::Undecided;
    return m_isEligible ? Answer::Records : Answer::NobodyRecords;
}

void RankElection::keepClaim()
{
    if (m_claimedAt && m_clock.steady() < *m_claimedAt + renewSeconds)
        return;
    const bool isFirst = !std::exchange(m_claimedAt, m_clock.steady());
    // Without its claim, the worst is that a higher rank records too, as a run of its own and with a warning.
    const Result<OpenFolder> folder = makeHiddenSubfolder(m_folder, folder_layout::ranksFolder);
    if (!folder)
        return;
    const Json claim{{"version", folder_layout::rankClaimVersion},
                     {"time", m_clock.wall()},
                     {"job", m_place.job},
                     {"curve", m_hasCurve}};
    std::ignore =
        writeFileAtomically(*folder, m_claimName, jsonText(claim, JsonDialect::Strict) + "\n", Durability::Cached);
    for (const Claim& other : isFirst&& m_place.rank == 0 ? claimsIn(folder->path()) : std::vector<Claim>()) {
        const auto time = numberMember(readClaim(joinPath(folder->path(), other.name)), "time");
        if (time && *time < m_clock.wall() - claimLifeSeconds)
            ::unlinkat(folder->get(), other.name.c_str(), 0);
    }
}

void RankElection::withdrawClaim()
{
    if (!m_claimedAt)
        return;
    m_claimedAt.reset();
    if (const Result<OpenFolder> folder = makeHiddenSubfolder(m_folder, folder_layout::ranksFolder))
        ::unlinkat(folder->get(), m_claimName.c_str(), 0);
}

void RankElection::end()
{
    if (m_place.job.empty())
        withdrawClaim();
    else
        keepClaim();
}

} // namespace stepwatch
