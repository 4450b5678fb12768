//! Which ignored paths a build or a tool can make again, as far as their names tell.

use bstr::ByteSlice;

/// Whether a path that git ignores is build output, a cache or a log. It must be quick: a built tree has tens of
/// thousands.
pub fn is_generated(path: &[u8]) -> bool {
    let ending = ending(path);
    // Kbuild leaves a hidden `.cmd` file beside each object. One that is not hidden is a script for Windows.
    let is_hidden = || path.rsplit(|byte| *byte == b'/').next().is_some_and(|name| name.starts_with(b"."));
    is_generated_ending(ending) || (ending == b"cmd" && is_hidden()) || path.split_str("/").any(is_generated_name)
}

/// What follows the last dot of the last name.
pub(super) fn ending(path: &[u8]) -> &[u8] {
    path.iter()
        .rposition(|byte| matches!(byte, b'.' | b'/'))
        .filter(|at| path[*at] == b'.')
        .map_or(b"", |at| &path[at + 1..])
}

#[rustfmt::skip]
fn is_generated_ending(ending: &[u8]) -> bool {
    matches!(
        ending,
        b"o" | b"a" | b"so" | b"ko" | b"lo" | b"la" | b"d" | b"mod" | b"order" | b"symvers" | b"dtb" | b"dwo"
            | b"gch" | b"pch" | b"gcda" | b"gcno" | b"obj" | b"lib" | b"dll" | b"dylib" | b"exe" | b"pdb" | b"ilk"
            | b"rlib" | b"rmeta" | b"wasm" | b"class" | b"jar" | b"pyc" | b"pyo" | b"pyd" | b"egg-info" | b"whl"
            | b"beam" | b"hi" | b"elc" | b"map" | b"tsbuildinfo" | b"aux" | b"toc" | b"fls" | b"fdb_latexmk"
            | b"log" | b"pid" | b"cache" | b"eslintcache" | b"coverage" | b"profraw" | b"DS_Store"
    )
}

#[rustfmt::skip]
fn is_generated_name(name: &[u8]) -> bool {
    matches!(
        name,
        b"target" | b"build" | b"_build" | b".build" | b"dist" | b"dist-newstyle" | b"out" | b".output" | b"obj"
            | b"generated" | b"CMakeFiles" | b"DerivedData" | b"zig-out" | b".zig-cache" | b"_site" | b".docusaurus"
            | b"storybook-static" | b"coverage" | b"htmlcov" | b".nyc_output" | b"test-results" | b"playwright-report"
            | b"vendor" | b"Pods" | b".dart_tool" | b".stack-work" | b".yarn" | b".angular" | b".vite" | b".cache"
            | b"cache" | b".hypothesis" | b"Thumbs.db"
    ) || name.starts_with(b"cmake-build-")
        || name.starts_with(b"bazel-")
        || name.ends_with(b".mod.c")
}

/// Whether a file is a compiled program or library, or lies among temporary files. It gets a spare, but nobody misses it.
pub(super) fn is_disposable(path: &[u8], content: &[u8]) -> bool {
    const PROGRAMS: [&[u8]; 4] = [b"\x7fELF", b"MZ\x90\0", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    PROGRAMS.iter().any(|start| content.starts_with(start))
        || ending(path) == b"tmp"
        || path.split_str("/").any(|name| matches!(name, b"tmp" | b".tmp" | b"temp"))
}
