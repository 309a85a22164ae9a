"""DICOM made for tests with pydicom alone, so that it shares no code with what it tests.

slices = series(volume)                      # one dataset a slice; edit them freely
save(folder, [*slices, rtstruct(slices, {"Liver": boxes(volume, mask_box)})])
"""

import copy

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_SHARED = ("PatientName", "PatientID", "StudyInstanceUID", "SpecificCharacterSet")


def item(**attributes):
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def instance(sop_class, modality, like=None, **attributes):
    """Any object, in a series of its own; of the patient and study of `like` if that is given."""
    common = {
        "PatientName": "Test^Patient",
        "PatientID": "P1",
        "SpecificCharacterSet": "ISO_IR 192",
    }
    common |= {"StudyInstanceUID": uid.generate_uid(), "SeriesInstanceUID": uid.generate_uid()}
    common |= {keyword: like.get(keyword) for keyword in _SHARED if like}
    common |= {"SOPClassUID": sop_class, "SOPInstanceUID": uid.generate_uid(), "Modality": modality}
    dataset = item(**common | attributes)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return dataset


def decimals(values):
    return [f"{value:.9g}" for value in np.ravel(values)]


def series(volume, modality="CT", rescale=lambda k: (1, -1024), **attributes):
    """A volume of whole numbers as slices along its third axis. `attributes` go on every slice.

    The stated thickness and the instance numbers are wrong on purpose.
    """
    affine = LPS @ volume.affine
    spacing = np.linalg.norm(affine[:3, :2], axis=0)
    columns, rows, count = volume.array.shape
    common = {
        "StudyInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": uid.generate_uid(),
        "FrameOfReferenceUID": uid.generate_uid(),
        "SeriesNumber": 2,
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "Manufacturer": "Maker",
        "ManufacturerModelName": "Model",
        "PatientPosition": "HFS",
        "ImageOrientationPatient": decimals((affine[:3, :2] / spacing).T),
        "PixelSpacing": decimals(spacing[::-1]),
        "SliceThickness": 9,
        "Rows": rows,
        "Columns": columns,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
    } | ({"KVP": 120} if modality == "CT" else {"MagneticFieldStrength": 1.5})
    sop_class = uid.CTImageStorage if modality == "CT" else uid.MRImageStorage
    slices = []
    for k, number in enumerate(np.random.default_rng(0).permutation(count)):
        slope, intercept = rescale(k)
        stored = np.rint((volume.array[:, :, k].T - np.float64(intercept)) / slope).astype("<i2")
        own = {
            "InstanceNumber": int(number) + 1,
            "ImagePositionPatient": decimals((affine @ (0, 0, k, 1))[:3]),
            "RescaleSlope": slope,
            "RescaleIntercept": intercept,
            "PixelData": stored.tobytes(),
        }
        slices.append(instance(sop_class, modality, **common | own | attributes))
    return slices


def same_series(dataset):
    """Attributes for `series` that put its slices in the series of `dataset`."""
    keywords = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    return {keyword: dataset.get(keyword) for keyword in keywords}


def enhanced(slices):
    """The slices as the frames of one enhanced file, in the order given."""
    dataset = copy.deepcopy(slices[0])
    is_ct = dataset.Modality == "CT"
    dataset.SOPClassUID = uid.EnhancedCTImageStorage if is_ct else uid.EnhancedMRImageStorage
    dataset.NumberOfFrames = len(slices)
    dataset.SharedFunctionalGroupsSequence = [_shared_groups(dataset)]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=one.ImagePositionPatient)],
            PixelValueTransformationSequence=[
                item(RescaleSlope=one.RescaleSlope, RescaleIntercept=one.RescaleIntercept)
            ],
            MREchoSequence=[item(EffectiveEchoTime=float(one.get("EchoTime", 0)))],
        )
        for one in slices
    ]
    dataset.PixelData = b"".join(one.PixelData for one in slices)
    moved = "ImagePositionPatient ImageOrientationPatient PixelSpacing RescaleSlope"
    for keyword in [*moved.split(), "RescaleIntercept", "EchoTime"]:
        dataset.pop(keyword, None)
    return dataset


def square(volume, k, columns, rows):
    """The contour, in LPS, around the pixels `[columns[0]:columns[1], rows[0]:rows[1]]`."""
    (left, right), (top, bottom) = np.subtract([columns, rows], 0.5)
    corners = [(left, top, k, 1), (right, top, k, 1), (right, bottom, k, 1), (left, bottom, k, 1)]
    return (corners @ (LPS @ volume.affine).T)[:, :3]


def boxes(volume, box):
    """The contours of the voxels `volume.array[box]`, such as `np.s_[2:9, 3:8, 1:5]`."""
    columns, rows = ((side.start, side.stop) for side in box[:2])
    return [square(volume, k, columns, rows) for k in range(volume.array.shape[2])[box[2]]]


def rtstruct(slices, structures, references=True, **attributes):
    """`structures` maps a name to contours, each of points in LPS. One point makes a marker."""
    first = slices[0]
    normal = np.cross(first.ImageOrientationPatient[:3], first.ImageOrientationPatient[3:])
    heights = np.array([one.ImagePositionPatient for one in slices], float) @ normal

    def contour(points):
        drawn = item(
            ContourGeometricType="POINT" if len(points) == 1 else "CLOSED_PLANAR",
            NumberOfContourPoints=len(points),
            ContourData=decimals(points),
        )
        if references:
            nearest = slices[np.abs(heights - points[0] @ normal).argmin()]
            drawn.ContourImageSequence = [_reference(nearest)]
        return drawn

    dataset = instance(uid.RTStructureSetStorage, "RTSTRUCT", first, StructureSetLabel="Test")
    frame = item(FrameOfReferenceUID=first.FrameOfReferenceUID)
    if references:
        images = [_reference(one) for one in slices]
        named = item(SeriesInstanceUID=first.SeriesInstanceUID, ContourImageSequence=images)
        frame.RTReferencedStudySequence = [item(RTReferencedSeriesSequence=[named])]
    dataset.ReferencedFrameOfReferenceSequence = [frame]
    dataset.StructureSetROISequence = [
        item(ROINumber=n, ROIName=name, ReferencedFrameOfReferenceUID=first.FrameOfReferenceUID)
        for n, name in enumerate(structures, 1)
    ]
    dataset.ROIContourSequence = [
        item(ReferencedROINumber=n, ContourSequence=[contour(np.asarray(c)) for c in contours])
        for n, contours in enumerate(structures.values(), 1)
    ][::-1]
    dataset.update(item(**attributes))
    return dataset


def seg(slices, segments, kind="BINARY", **attributes):
    """`segments` maps a name to an array on the slices' grid: booleans, or 0 to 255 if FRACTIONAL.

    Empty frames are left out, and the others are shuffled.
    """
    first = slices[0]
    frames = [
        (n, one, array[:, :, k].T)
        for n, array in enumerate(segments.values(), 1)
        for k, one in enumerate(slices)
        if array[:, :, k].any()
    ]
    frames = [frames[index] for index in np.random.default_rng(1).permutation(len(frames))]
    pixels = np.array([frame[2] for frame in frames], np.uint8)
    bits = 1 if kind == "BINARY" else 8
    dataset = instance(uid.SegmentationStorage, "SEG", first, SegmentationType=kind)
    for keyword in ("FrameOfReferenceUID", "Rows", "Columns", "PhotometricInterpretation"):
        dataset[keyword] = copy.copy(first[keyword])
    dataset.update(item(BitsAllocated=bits, BitsStored=bits, HighBit=bits - 1, SamplesPerPixel=1))
    dataset.update(item(PixelRepresentation=0, NumberOfFrames=len(frames)))
    if kind == "FRACTIONAL":
        dataset.MaximumFractionalValue = 255
    dataset.ReferencedSeriesSequence = [
        item(
            SeriesInstanceUID=first.SeriesInstanceUID,
            ReferencedInstanceSequence=[_reference(one) for one in slices],
        )
    ]
    dataset.SegmentSequence = [
        item(SegmentNumber=n, SegmentLabel=name) for n, name in enumerate(segments, 1)
    ]
    dataset.SharedFunctionalGroupsSequence = [_shared_groups(first)]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=one.ImagePositionPatient)],
            SegmentIdentificationSequence=[item(ReferencedSegmentNumber=n)],
        )
        for n, one, _ in frames
    ]
    dataset.PixelData = (np.packbits(pixels, bitorder="little") if bits == 1 else pixels).tobytes()
    dataset.update(item(**attributes))
    return dataset


def save(folder, datasets, name="{:04d}.dcm"):
    """Write them under names that say nothing of their order, and give the paths as they came."""
    folder.mkdir(parents=True, exist_ok=True)
    first = len(list(folder.iterdir()))
    numbers = np.random.default_rng(2).permutation(len(datasets)) + first
    paths = [folder / name.format(number) for number in numbers]
    for dataset, path in zip(datasets, paths, strict=True):
        dataset.save_as(path, enforce_file_format=True)
    return paths


def _reference(image):
    return item(
        ReferencedSOPClassUID=image.SOPClassUID, ReferencedSOPInstanceUID=image.SOPInstanceUID
    )


def _shared_groups(image):
    return item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=image.ImageOrientationPatient)],
        PixelMeasuresSequence=[item(PixelSpacing=image.PixelSpacing, SliceThickness=9)],
    )
