"""The colours that a reading's contours may be given."""

# All have CIELAB lightness 72, so none looks more prominent. Within a set they were chosen to lie
# far apart under simulated protanopia, deuteranopia and tritanopia as well as in normal vision.
COLOUR_SETS: dict[int, list[tuple[str, ...]]] = {
    1: [("#00c0ee",), ("#ff9721",), ("#f189fd",), ("#47c943",)],
    2: [("#00c0ee", "#ff9721"), ("#f189fd", "#47c943")],
    3: [("#43c693", "#c0a1fb", "#ff9721"), ("#fa9493", "#00befc", "#abba15")],
    4: [
        ("#4cc3af", "#99bb71", "#dc95f8", "#f59d11"),
        ("#c6af72", "#25c5b7", "#a8a9fd", "#ff9721"),
    ],
}
