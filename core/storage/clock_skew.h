#pragma once

namespace stepwatch {

/// How far a file server's clock may be behind this machine's before a cache could take a file that is still being
/// written for an old one. Kerberos allows as much.
constexpr double clockSkewSeconds = 300;

} // namespace stepwatch
