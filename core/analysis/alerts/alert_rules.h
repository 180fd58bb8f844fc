#pragma once

#include "stepwatch/query/derived.h"

namespace stepwatch {

/// Named conditions in the expression language, parsed. Immutable.
class AlertRules {
public:
    using Rule = Derivations::Entry;

    /// `NAME=CONDITION`.
    static Result<Definition> parse(std::string_view text);

    /// Empty if one of `definitions` may have that name.
    static std::string faultOfName(const std::string& name, std::span<const Definition> definitions);

    /// Leaves out each that is malformed, named twice or past the limit; see `faults`.
    explicit AlertRules(std::span<const Definition> definitions = {});

    const std::vector<Rule>& rules() const { return m_rules; }

    /// By name, for those that were left out.
    const std::map<std::string, std::string>& faults() const { return m_faults; }

    /// Those, and the ones with a name in them that no run has.
    std::map<std::string, std::string> faultsAmong(std::span<const Subject> subjects) const;

private:
    std::vector<Rule> m_rules;
    std::map<std::string, std::string> m_faults;
};

/// Rules to start from, for runs that have these metrics.
std::vector<Definition> suggestedAlerts(std::span<const std::string> metrics);

} // namespace stepwatch
