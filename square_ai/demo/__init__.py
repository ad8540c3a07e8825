"""The embedded example: a logistic regression on UCI Adult. NOTICE.md has the data's credit and licence."""

from pathlib import Path

DEMO_SETTINGS_PATH: Path = Path(__file__).with_name("audit.yaml")
