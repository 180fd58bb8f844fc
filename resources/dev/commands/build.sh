# Build both programs into build/release/bin
build_programs
