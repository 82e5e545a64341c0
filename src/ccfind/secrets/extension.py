"""The seam of secrets: masking what is about to be printed."""

from typing import TYPE_CHECKING, TypeVar

from ccfind.local.extension import Extension

if TYPE_CHECKING:
    from ccfind.local.extension import ReadMessages

T = TypeVar("T")


class SecretsExtension(Extension):
    def mask(self, value: T, read: "ReadMessages", with_prompt: bool) -> T:
        from ccfind.secrets.results import masked_result

        copy: T = masked_result(value, read, with_prompt)
        return copy
