# Checks that includes point one way, in the C files that are named.

BEGIN {
    # What each layer may include, besides itself and the libraries.
    uses["kernels/runtime"] = ""
    uses["kernels"] = "kernels/runtime"
    uses["db"] = "kernels/runtime kernels"
    uses["search"] = "kernels/runtime kernels db"
    uses["reports"] = "kernels/runtime kernels db"
    uses["src"] = "kernels/runtime kernels db search reports"

    # Applications link the runtime, so it depends on libc and jansson alone.
    barred_from_runtime = "^(llvm|glib|gio/|lmdb|csv|xxhash|zstd|zlib|yaml)"
}

function layer_of(path)
{
    return path ~ /^kernels\/runtime\// ? "kernels/runtime" : substr(path, 1, index(path, "/") - 1)
}

function refuse(reason)
{
    print FILENAME ":" FNR ": " reason
    failed = 1
}

/^[ \t]*#[ \t]*include/ {
    split($0, parts, /["<>]/)
    header = parts[2]
    from = layer_of(FILENAME)
    to = layer_of(header)

    if (!(to in uses) && $0 ~ /include[ \t]*</) {
        if (from == "kernels/runtime" && header ~ barred_from_runtime)
            refuse("the runtime uses only libc and jansson, not " header)
    } else if (!(to in uses) || header ~ /\.\.\//) {
        refuse("name " header " by its path from the root, in a layer below this one")
    } else if (to != from && !index(" " uses[from] " ", " " to " ")) {
        refuse(from "/ may not include " header)
    }
}

END {
    exit failed
}
