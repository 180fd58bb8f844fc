#pragma once

#include "app/mcp/tool.h"

namespace stepwatch::mcp {

/// The bytes that `value` takes in a reply.
std::size_t sizeInReply(const Json& value);

/// The result of a `tools/call`. Every reply and every tool's error passes through here, to be redacted, cut to size
/// and marked as data.
Json toolResult(const Result<Reply>& outcome);

} // namespace stepwatch::mcp
