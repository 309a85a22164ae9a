"""Networks: the architecture, model folders and prediction."""

import os

# torch's threads spin while they wait for each other. When they share their cores, as with a web
# server, that makes a prediction several times slower. OpenMP reads this as torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Faulting in a layer's output in small pages takes as long as its convolution.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# Both libraries report their use to their makers unless told not to, as they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
