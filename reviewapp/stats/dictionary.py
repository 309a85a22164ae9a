"""The exported tables' columns: each one's type and meaning."""

Columns = dict[str, tuple[str, str]]

TEXT, FREE_TEXT, INTEGER, NUMBER, YES_NO = "text", "free text", "integer", "number", "1 or 0"

_CASE: Columns = {"case": (TEXT, "The case’s study code.")}
_ROUND: Columns = {"round": (INTEGER, "The round’s number.")}
_SOURCE: Columns = {"source": (TEXT, "The arm that the mask came from.")}
_SHOWN: Columns = {
    "group": (TEXT, "The case’s group."),
    "slot": (TEXT, "The letter under which the source was shown."),
}
_READING: Columns = {
    "pins": (INTEGER, "The pins placed on this contour or on the whole case."),
    "reading_seconds": (NUMBER, "The active time spent on the reading."),
    "slices_seen": (INTEGER, "The axial slices that were on screen."),
    "version": (INTEGER, "1 for the first answers, then one more for each amendment."),
    "blind": (YES_NO, "0 if the study was a pilot."),
    "comment": (FREE_TEXT, "What was typed about the case."),
    "pin_comments": (FREE_TEXT, "Each pin’s slice, reason and text."),
    "unreadable_reason": (FREE_TEXT, "Why the case could not be read."),
    "drawn_by": (FREE_TEXT, "Who drew the contour, where that was given."),
}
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
        **_SHOWN,
        "source_role": (TEXT, "test or reference, for the two arms that the protocol compares."),
        "planned_margin": (NUMBER, "The protocol’s non-inferiority margin for usable cases."),
        "flagged_slices": (INTEGER, "The slices flagged as needing edits."),
        **_READING,
    },
    "panel": {
        **_CASE,
        **_ROUND,
        **_SOURCE,
        "verdict": (TEXT, "Ready for planning: yes, no, cannot_agree, missing or unreadable."),
        "unreadable": (YES_NO, "1 if the panel could not read the case."),
        "meeting": (TEXT, "The meeting that gave the verdict."),
        "specialties": (TEXT, "The specialty of each person at that meeting."),
        "written_by_coordinator": (YES_NO, "1 if a coordinator wrote for the panel."),
        **_SHOWN,
        **_READING,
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
        "accepted": (YES_NO, "0 if it was assigned but not accepted in time, and so is missing."),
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
            "What the mask (C) is scored against (R): reference, lesions, own (its correction), "
            "the corrections’ union or intersection, or correction, which compares two of them.",
        ),
        "other_source": (
            TEXT,
            "The arm that served as the reference, or that the other correction started from.",
        ),
        **_CORRECTOR,
        "border": (INTEGER, "The side in voxels of the cube that C was first eroded by, or 0."),
        "dice": (NUMBER, "2 |R ∩ C| / (|R| + |C|). Any metric is empty where it is undefined."),
        "jaccard": (NUMBER, "|R ∩ C| / |R ∪ C|."),
        "over_segmentation": (NUMBER, "2 |C − R| / (|R| + |C|)."),
        "under_segmentation": (NUMBER, "2 |R − C| / (|R| + |C|)."),
        "hd95_mm": (NUMBER, "The larger of the two directed 95th percentiles of surface distance."),
        "hausdorff_mm": (NUMBER, "The largest surface distance in either direction."),
        "mean_surface_distance_mm": (NUMBER, "The mean surface distance, both directions pooled."),
        "surface_dice": (NUMBER, "The share of both surfaces within the tolerance of the other."),
        "surface_dice_tolerance_mm": (NUMBER, "That tolerance."),
        "reference_volume_ml": (NUMBER, "The volume of R."),
        "candidate_volume_ml": (NUMBER, "The volume of C."),
        "lesion_coverage": (NUMBER, "The share of the lesion mask inside C, from 0 to 1."),
    },
}
PILOT: Columns = {"pilot": (YES_NO, "1 in every row: the study was a pilot, and was not blind.")}
