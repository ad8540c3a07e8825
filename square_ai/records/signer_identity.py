"""The signer of an edition of the dossier."""

import datetime
import hashlib
from typing import Annotated

from pydantic import Field

from square_ai.settings import FrozenModel

_ED25519_DER_PREFIX = "302a300506032b6570032100"


class Signer(FrozenModel):
    name: str
    role: str | None
    date: datetime.date
    public_key: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    """The 32 bytes of an Ed25519 key."""

    @property
    def fingerprint(self) -> str:
        """The key's SHA-256, as `openssl pkey -pubout -outform DER | sha256sum` prints it."""
        return hashlib.sha256(bytes.fromhex(_ED25519_DER_PREFIX + self.public_key)).hexdigest()

    @property
    def display_name(self) -> str:
        """`name`, followed by `role` in parentheses if it is set."""
        return f"{self.name} ({self.role})" if self.role else self.name
