// Classifies an existing file, to decide whether an output may replace it.
#pragma once

#include <filesystem>

namespace impel {

// `other` includes every report, an empty file, and one that is absent or cannot be read.
enum class FileKind { other, trace, scenario, policy, baseline };

// Goes by the file's contents, not its name. A file with a mistake in it is still recognised.
[[nodiscard]] FileKind kind_of_file(const std::filesystem::path& path);

}  // namespace impel
