#include "stepwatch/record/rank_election.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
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

bool RankElection::seesLowerClaim() const
{
    const std::string folder = joinPath(m_folder, folder_layout::ranksFolder);
    return std::ranges::any_of(claimsIn(folder), [&](const Claim& listed) {
        if (listed.rank >= m_place.rank)
            return false;
        const Json claim = readClaim(joinPath(folder, listed.name));
        // Lightning's first process starts the others, and has none of their variables until then.
        const auto differs = [&](const auto& variable) {
            const Json& theirs = member(member(claim, "job"), variable.first);
            return !theirs.is_null() && theirs != variable.second;
        };
        return numberMember(claim, "time") > m_clock.wall() - claimLifeSeconds &&
               std::ranges::none_of(m_place.job, differs);
    });
}

RankElection::Answer RankElection::ask(bool isEnding)
{
    if (m_place.rank == 0)
        return Answer::Records;
    m_firstAskedAt = m_firstAskedAt.value_or(m_clock.steady());
    const double waited = m_clock.steady() - *m_firstAskedAt;
    if (seesLowerClaim()) {
        withdrawClaim();
        return Answer::LowerRankRecords;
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
    const Json claim{{"version", folder_layout::rankClaimVersion}, {"time", m_clock.wall()}, {"job", m_place.job}};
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
