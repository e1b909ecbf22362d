from dataclasses import dataclass

from featrank.methods._base import register
from featrank.methods._ensemble import Ensemble


@register("auto")
@dataclass(frozen=True)
class Auto(Ensemble):
    """The default."""
