"""The layouts of datasets. A new one is a file with one `Dataset`, listed here."""

from typing import Annotated

from pydantic import Field

from pftools.encoding.datasets.bids import Bids
from pftools.encoding.datasets.lebel import Lebel
from pftools.encoding.datasets.manifest import Manifest

AnyDataset = Annotated[Lebel | Bids | Manifest, Field(discriminator="layout")]
