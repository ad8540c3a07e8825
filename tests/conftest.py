"""Configuration and fixtures shared by the whole test suite."""

import logging
import os
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from hypothesis import settings
from support.audit_builders import audit_table, make_confusion_table
from support.register_builders import DossierDirectory, audit_release, to_epoch_string

import square_ai
from square_ai import cli
from square_ai.demo import DEMO_SETTINGS_PATH

# `derandomize` seeds each property test from its own source, so every run generates the same examples.
# There is no deadline because the run time of an example depends on the load of the parallel workers.
settings.register_profile("deterministic", derandomize=True, database=None, max_examples=50, deadline=None)
settings.load_profile("deterministic")


@pytest.fixture
def dossier_directory(tmp_path):
    """An output directory with an audit of two risks, and its workbook."""
    dossier_directory = DossierDirectory(tmp_path / "dossier")
    dossier_directory.write_initial_audit(audit_release("unfair"))
    return dossier_directory


@pytest.fixture
def make_key_pair(tmp_path):
    def write_key_pair(name="key"):
        key, private, public = Ed25519PrivateKey.generate(), tmp_path / f"{name}.pem", tmp_path / f"{name}.pub"
        private.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        public.write_bytes(key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
        return private, public

    return write_key_pair


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Run the command in this process, and return its status and all that it printed, on one line."""
    monkeypatch.chdir(tmp_path)

    def run_cli(*arguments):
        monkeypatch.setattr("sys.argv", ["square-ai", *map(str, arguments)])
        with pytest.raises(SystemExit) as raised:
            cli.main()
        return raised.value.code, " ".join(" ".join(capsys.readouterr()).split())

    return run_cli


@pytest.fixture(scope="session")
def resave_in_libreoffice(tmp_path_factory):
    """Open a workbook in LibreOffice, and save it."""
    if not shutil.which("soffice") and not os.environ.get("CI"):
        pytest.skip("soffice is not on the PATH")
    home = tmp_path_factory.mktemp("libreoffice")

    def resave_workbook(path):
        options = [f"-env:UserInstallation={(home / 'profile').as_uri()}", "--headless", "--convert-to", "xlsx"]
        subprocess.run(["soffice", *options, "--outdir", home, path], check=True, capture_output=True)
        shutil.move(home / path.name, path)

    return resave_workbook


@pytest.fixture(scope="session")
def require_executable():
    """Find a program on the PATH. Only a developer's machine may lack one."""

    def find_executable(name):
        path = shutil.which(name)
        if not path and not os.environ.get("CI"):
            pytest.skip(f"{name} is not on the PATH")
        assert path, f"{name} is not on the PATH"
        return path

    return find_executable


@pytest.fixture(scope="session")
def render_with_layout(tmp_path_factory):
    """Write a whole dossier, keep the pages as WeasyPrint laid them out, and fail on any WeasyPrint warning."""

    import weasyprint

    def write_and_capture_layout(evaluation):
        documents, warnings = [], []
        write_pdf = weasyprint.Document.write_pdf

        def capture_document(document, *arguments, **options):
            documents.append(document)
            return write_pdf(document, *arguments, **options)

        handler = logging.Handler(logging.WARNING)
        handler.emit = lambda record: warnings.append(record.getMessage())
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(weasyprint.Document, "write_pdf", capture_document)
            patch.setattr(weasyprint.LOGGER, "handlers", [handler])
            files = square_ai.write_dossier(evaluation, tmp_path_factory.mktemp("dossier"))
        assert not warnings
        return SimpleNamespace(evaluation=evaluation, files=files, pages=documents[0].pages)

    return write_and_capture_layout


@pytest.fixture(scope="session")
def demo(render_with_layout):
    return render_with_layout(square_ai.evaluate(DEMO_SETTINGS_PATH))


@pytest.fixture(scope="session")
def small_evaluation():
    return audit_table(make_confusion_table(a=(400, 100, 100, 400), b=(480, 20, 300, 200)), favorable=1)


@pytest.fixture
def fixed_audit_date(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", to_epoch_string("2027-01-10"))
