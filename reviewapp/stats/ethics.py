"""The protocol, as an ethics board reads it before a study opens."""

from reviewapp.stats.document import Document, Table, section
from reviewapp.stats.protocol import Protocol
from reviewapp.stats.sections import methods
from reviewapp.stats.wording import listed

_PILOT = "This is a pilot: anyone may read, so it is not blind, and its report will say so."
_KEPT = (
    (
        "Scans and masks",
        "The voxels and their geometry, written afresh. Of the header, only the scanner’s maker "
        "and model, kVp, field strength and use of contrast. No file name. An upload is deleted "
        "once it has been read.",
    ),
    (
        "Patients",
        "A study code, a group, and keyed hashes of the patient and series identifiers, never the "
        "identifiers themselves. The coordinator keeps the list that links codes to patients.",
    ),
    (
        "Clinicians",
        "Their name, user name and any email address; the name and specialty of those at a panel; "
        "who drew a contour, where that is given. Exports name readers by a code.",
    ),
    (
        "Their work",
        "Answers, comments and corrected masks; when each scan was seen, which slices and for how "
        "long. A draft that is not yet sent waits in the reader’s browser.",
    ),
    ("Audit log", "Who did what and when, without free text."),
)
_SEEN = (
    (
        "Readers and panels",
        "The scans assigned to them, under an alias, with contours under letters. Never a "
        "contour’s source, the masks’ metrics or another reader’s answers. Whoever corrects a "
        "contour can download that scan and mask, to work in another program.",
    ),
    (
        "Coordinators",
        "The files that they import, and progress. Results only on unblinding, or when a closed "
        "round is released. After unblinding they can open and export every scan, named mask and "
        "comment. Releases, unblinding and exports are logged. They cannot read these scans blind.",
    ),
    ("The server’s operator", "Everything that is stored, the allocation included."),
)
_PSEUDONYMISED = (
    "The data are pseudonymised, not anonymous: a scan shows a person’s anatomy, and may show text "
    "burned into the image. The applicant states the lawful basis, consent, the place of storage "
    "and how long the data are kept; this document does not."
)


def protocol_document(protocol: Protocol) -> Document:
    tasks = {(round.kind, task) for round in protocol.rounds for task in round.tasks}
    readers = ("individual", "rate") in tasks or protocol.primary_outcome == "preferred"
    timed = any(task == "correct" for _, task in tasks)
    questions = listed(f"“{question}”" for question in protocol.added_questions)
    return Document(
        title=protocol.name,
        subtitle="Protocol of a pilot, not blind" if protocol.pilot else "Study protocol",
        lead=methods.design(protocol),
        warnings=(_PILOT,) if protocol.pilot else (),
        sections=(
            *section(
                "Design",
                methods.procedure(protocol),
                questions and f"The study also asks: {questions}",
            ),
            *section(
                "Primary outcome", methods.primary_outcome(protocol, methods.arm_names(protocol))
            ),
            *section("Sample size", methods.sample_size(protocol)),
            *section("Analysis", methods.analysis_plan(readers, timed, len(protocol.arms))),
            *section(
                "Data protection",
                _PSEUDONYMISED,
                Table("What is kept", ("About", "Kept"), _KEPT),
                Table("Who sees what", ("Who", "Sees"), _SEEN),
            ),
        ),
        appendix=(),
    )


def protocol_pdf(protocol: Protocol) -> bytes:
    return protocol_document(protocol).to_pdf()
