#pragma once

#include "stepwatch/record/capture_policy.h"

namespace stepwatch {

struct CodeSnippet {
    std::string title;
    std::string code;
};

/// Code that a user can paste into a trainer to give it this policy.
std::vector<CodeSnippet> connectionSnippets(const CapturePolicy& policy, const std::string& folder);

} // namespace stepwatch
