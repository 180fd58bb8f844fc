#pragma once

#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

constexpr std::size_t mostArrayValues = 32'000'000; ///< In one file.
constexpr std::size_t mostArrays = 2000;            ///< In one archive, or in one folder.

/// An array that may belong to a record of training.
struct NamedArray {
    std::string name;
    std::vector<std::uint64_t> shape = {}; ///< Two dimensions at most, and none of length 1.
    std::vector<double> values = {};       ///< Row by row.
};

struct FileArrays {
    std::vector<NamedArray> arrays;
    std::vector<std::string> refusals; ///< Why arrays that are named like curves were not read.
    Tally tally;
};

/// Whether a `.npy` or `.npz` file of this name may hold curves. A data set has thousands that do not.
bool mayHoldCurves(std::string_view fileName);

/// Reads the arrays of a file that are named and shaped like curves, and those that go with them. Of any other array,
/// it reads the header at most. In a `chosen` file, names need not suggest a curve.
Result<FileArrays> readCurveArrays(const Storage& storage, const std::string& path, bool chosen);

/// Makes one run of the arrays. One that is named like a step gives the steps of those of the same length.
void addCurves(std::span<const NamedArray* const> arrays, const ReadingChoice& choice, Contents& contents);

} // namespace stepwatch
