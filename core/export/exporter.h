#pragma once

#include "stepwatch/export/layouts.h"

namespace stepwatch {

/// Receives the fraction of the export that is done, from 0 to 1. Returns false to cancel.
using ExportProgress = std::function<bool(double)>;

/// Exports a single-file layout through the `write` callback.
Result<void> exportToStream(const Selection& selection, const Layout& layout,
                            const std::function<Result<void>(std::string_view)>& write);

/// Writes a file or fills a folder. Output goes to a temporary name first, so a failure or a cancellation leaves no
/// partial file and harms no old one. Without `overwrite`, it fails if `path` exists. A `.gz` file is compressed.
Result<void> exportToPath(const Selection& selection, const Layout& layout, const std::string& path, bool overwrite,
                          const ExportProgress& onProgress = {});

/// Whether exporting to `path` would need `overwrite`.
bool exportWouldOverwrite(const std::string& path);

/// The start of what would be written.
std::string exportPreview(const Selection& selection, const Layout& layout, std::size_t length);

} // namespace stepwatch
