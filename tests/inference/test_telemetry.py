import os
import subprocess
import sys


def test_the_model_libraries_report_to_nobody(tmp_path):
    """With its telemetry on, ONNX Runtime stores a device ID in the home folder."""
    code = """import inference.networks.onnx_models, huggingface_hub.constants as hub, os
assert hub.HF_HUB_DISABLE_TELEMETRY and os.environ["ORT_DISABLE_TELEMETRY"] == "1" """
    bare = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", code], env=bare, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))
