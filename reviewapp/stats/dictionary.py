"""The exported tables' columns: each one's type and meaning."""

Columns = dict[str, tuple[str, str]]

TEXT, FREE_TEXT, INTEGER, NUMBER, YES_NO = "text", "free text", "integer", "number", "1 or 0"

_CASE: Columns = {"case": (TEXT, "The case’s study code.")}
_ROUND: Columns = {"round": (INTEGER, "The round’s number.")}
_SOURCE: Columns = {"source": (TEXT, "The arm that the mask came from.")}
_COMMENT: Columns = {"comment": (FREE_TEXT, "What was typed about the case.")}
_CORRECTOR: Columns = {"corrector": (TEXT, "The code of the person who made the correction.")}
_READER: Columns = {"reader": (TEXT, "The reader’s code.")}

TABLES: dict[str, Columns] = {
    "ratings": {
        **_CASE,
        **_READER,
        **_ROUND,
        **_SOURCE,
        "preferred": (YES_NO, "1 if preferred. 0 for every source is no preference."),
        "edits": (TEXT, "none, minor or major. “none” is a grade; only an empty cell is missing."),
        "ready": (YES_NO, "1 if found ready for surgical planning."),
        "primary": (YES_NO, "1 for the read that stands for this reader and case."),
        "unreadable": (YES_NO, "1 if the reader could not read the case."),
        "together": (YES_NO, "1 if the round’s readers sat together."),
        "group": (TEXT, "The case’s group."),
        "slot": (TEXT, "The letter under which the source was shown."),
        **_COMMENT,
    },
    "panel": {
        **_CASE,
        **_ROUND,
        **_SOURCE,
        "verdict": (TEXT, "Ready for planning: yes, no, cannot_agree, missing or unreadable."),
        "meeting": (TEXT, "The meeting that gave the verdict."),
        "specialties": (TEXT, "The specialty of each person at that meeting."),
        "written_by_coordinator": (YES_NO, "1 if a coordinator wrote for the panel."),
        **_COMMENT,
    },
    "questions": {
        **_CASE,
        **_READER,
        **_ROUND,
        "source": (TEXT, "The arm asked about. Empty for a question on the whole case."),
        "question": (TEXT, "The added question, as it was asked."),
        "answer": (TEXT, "The option that was chosen."),
        "answer_text": (FREE_TEXT, "The answer to a question without options."),
    },
    "times": {
        **_CASE,
        **_CORRECTOR,
        **_ROUND,
        **_SOURCE,
        "position": (INTEGER, "1 for the arm of this case that this corrector did first."),
        "minutes_from_first_change": (NUMBER, "From the first change to acceptance, less pauses."),
        "minutes_from_opening": (NUMBER, "From opening to acceptance, less pauses."),
        "minutes_active": (NUMBER, "Also without hidden-tab time, idle gaps and server waits."),
        "minutes_self_reported": (
            NUMBER,
            "Typed for work done elsewhere. Do not pool with others.",
        ),
        "added_ml": (NUMBER, "The volume that the correction added."),
        "removed_ml": (NUMBER, "The volume that the correction removed."),
        "slices_touched": (INTEGER, "The slices in which the correction changed the mask."),
        "added_path_mm": (NUMBER, "The length of corrected outline that the mask lacked."),
    },
    "geometry": {
        **_CASE,
        **_SOURCE,
        "against": (
            TEXT,
            "What the mask (C) is scored against (R): reference, lesions, its own correction, the "
            "corrections’ union or intersection, or correction, which compares two corrections.",
        ),
        "other_source": (TEXT, "For two corrections, the arm that the other one started from."),
        **_CORRECTOR,
        "border": (INTEGER, "The side in voxels of the cube that C was first eroded by, or 0."),
        "dice": (NUMBER, "2 |R ∩ C| / (|R| + |C|). Any metric is empty where it is undefined."),
        "jaccard": (NUMBER, "|R ∩ C| / |R ∪ C|."),
        "over_segmentation": (NUMBER, "2 |C − R| / (|R| + |C|)."),
        "under_segmentation": (NUMBER, "2 |R − C| / (|R| + |C|)."),
        "hd95_mm": (NUMBER, "The larger of the two directed 95th percentiles of surface distance."),
        "mean_surface_distance_mm": (NUMBER, "The mean surface distance, both directions pooled."),
        "surface_dice": (NUMBER, "The share of both surfaces within the tolerance of the other."),
        "surface_dice_tolerance_mm": (NUMBER, "That tolerance."),
        "reference_volume_ml": (NUMBER, "The volume of R."),
        "candidate_volume_ml": (NUMBER, "The volume of C."),
        "lesion_coverage": (NUMBER, "The share of the lesion mask inside C, from 0 to 1."),
    },
}
PILOT: Columns = {"pilot": (YES_NO, "1 in every row: the study was a pilot, and was not blind.")}
