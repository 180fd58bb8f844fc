#pragma once

#include "stepwatch/query/derived.h"

namespace stepwatch {

/// Named conditions in the expression language, parsed. Immutable.
class AlertRules {
public:
    using Rule = Derivations::Entry;

    /// Parses `NAME=CONDITION`.
    static Result<Definition> parse(std::string_view text);

    /// Why `name` cannot be the name of one of `definitions`; empty if it can.
    static std::string faultOfName(const std::string& name, std::span<const Definition> definitions);

    /// Skips each rule that is malformed, named twice or past the limit; see `faults`.
    explicit AlertRules(std::span<const Definition> definitions = {});

    const std::vector<Rule>& rules() const { return m_rules; }

    /// Why each skipped rule was skipped, by the rule's name.
    const std::map<std::string, std::string>& faults() const { return m_faults; }

    /// Like `faults`, plus the rules that use a name that no run has.
    std::map<std::string, std::string> faultsAmong(std::span<const Subject> subjects) const;

private:
    std::vector<Rule> m_rules;
    std::map<std::string, std::string> m_faults;
};

/// Rules to start from, for runs that have these metrics.
std::vector<Definition> suggestedAlerts(std::span<const std::string> metrics);

} // namespace stepwatch
