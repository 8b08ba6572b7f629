import huggingface_hub
import pytest


def require_model(name, revision=None):
    """Skip unless the model can be downloaded, or already was."""
    try:
        huggingface_hub.hf_hub_download(name, "config.json", revision=revision)
    except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")
