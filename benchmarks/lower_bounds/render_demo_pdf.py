"""Run only WeasyPrint, on the HTML that `square-ai demo` wrote to `demo/` beside TABLE.

Usage: python render_demo_pdf.py TABLE OUTPUT_DIRECTORY
"""

import sys
from pathlib import Path

from weasyprint import HTML

table_path, output_directory = map(Path, sys.argv[1:])
html_path = table_path.with_name("demo") / "dossier.html"
HTML(html_path).write_pdf(output_directory / "dossier.pdf", pdf_variant="pdf/a-3u")
