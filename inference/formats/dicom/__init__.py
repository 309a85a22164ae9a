"""DICOM: series, RTSTRUCT and SEG. Nothing imports this until a DICOM file is met."""
