"""The Jinja templates, styles and fonts of the dossier and of the study's report."""
