"""The renderers, one for each output format, and the Jinja environment of the HTML renderer."""
