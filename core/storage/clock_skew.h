#pragma once

namespace stepwatch {

/// How far a file server's clock is assumed to lag at most, which is what Kerberos allows. With more lag, a cache could
/// mistake a file that is still being written for an old one.
constexpr double clockSkewSeconds = 300;

} // namespace stepwatch
