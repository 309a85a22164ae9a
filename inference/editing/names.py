"""The operations that the editor may ask for. Imports nothing: the web process uses it."""

OPERATIONS: tuple[str, ...] = (
    "keep-largest",
    "remove-small",
    "keep-island",
    "remove-island",
    "fill-holes",
    "median",
    "margin",
    "fill-between",
    "fill-edits",
    "grow-seeds",
    "snap",
    "mesh",
)
