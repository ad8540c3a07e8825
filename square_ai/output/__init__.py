"""Writing, signing and verifying the output directory of an audit or a study."""

from square_ai.output.dossier_writer import WriteResult, prepare_output, write_dossier, write_edition

__all__ = ["WriteResult", "prepare_output", "write_dossier", "write_edition"]
