"""The upstream files of the public corpora, pinned to a commit and a SHA-256."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hf_compslu.core.errors import CompSLUError

UPSTREAM = "https://raw.githubusercontent.com"


@dataclass(frozen=True, eq=False)
class Source:
    """A corpus. `folder` is `owner/repository/commit/path`; `restricted` ones may not be redistributed."""

    title: str
    folder: str
    hashes: Mapping[str, str]
    credit: str
    licence: str
    restricted: bool

    def fetch(self, part: str) -> Path:
        """The local path of a file, or of a folder of files, after each has been checked against its hash."""
        host = os.environ.get("COMPSLU_MIRROR") or UPSTREAM
        is_url = host.startswith(("http://", "https://"))
        local = (_cache() if is_url else Path(host.removeprefix("file://")).expanduser()) / self.folder
        for name, sha256 in self.hashes.items():
            if part not in (name, name.partition("/")[0]):
                continue
            origin = f"{host.rstrip('/')}/{self.folder}/{name}"
            try:
                _provide(local / name, sha256, origin if is_url else None)
            except (OSError, ValueError) as error:
                raise CompSLUError(
                    f"cannot get {origin}: {error}\n"
                    f"COMPSLU_MIRROR may name a folder or a URL that holds {self.folder}/{name}, in place of {UPSTREAM}"
                ) from None
        return local / part


def _cache() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "hf_compslu")


def _provide(path: Path, sha256: str, url: str | None) -> None:
    import pooch

    if url is not None:
        pooch.retrieve(url, known_hash=f"sha256:{sha256}", fname=path.name, path=path.parent)
    elif (found := pooch.file_hash(str(path))) != sha256:
        raise ValueError(f"its SHA-256 is {found}, not {sha256}")


_JOINT_BERT = "monologg/JointBERT/00324f60dda4a491b2913bc3065ae93966caea3f/data"

ATIS = Source(
    title="ATIS",
    folder=f"{_JOINT_BERT}/atis",
    hashes={
        "train/seq.in": "3a670980841b21ab39088b2595efc17d487cdc45769c075a3e5f9458bba28c7f",
        "train/seq.out": "14c7131bd66562f797dbd7189bc7358f0cf354c6afb0785a9ab973c35b58f34c",
        "train/label": "d0a771547665eecbdf9f96ea015ef07d1f6ee9f063e861020dafabb3c2a04377",
        "dev/seq.in": "c7435b96e7948393608c34819628e863c5338f11ca68e8f896d2cc041d8e17f8",
        "dev/seq.out": "83ccff3e36f83a993f8e5b5b82adf3256076f234abda4d784051381d7ac76922",
        "dev/label": "06957cfe6fdffac84f8280bc3a1f8ca85c85631b363817aa4543aac611f8addf",
        "test/seq.in": "4b2119fc59c37f9398c6605db435d4f467505009e6ee3e5af04fed09f39dc397",
        "test/seq.out": "a4690d6bceadc06876d1ff99bc401744aa981cb321e598ae12a3859d7be53254",
        "test/label": "ce4bfe6590d9498e1078f30b4137d3e8b3e94277b444b26360c0bf2e9e282761",
    },
    credit="Dahl et al. (1994), in the split of Hakkani-Tür et al. (2016)",
    licence="Material of the Linguistic Data Consortium, under a user agreement",
    restricted=True,
)

SNIPS = Source(
    title="SNIPS",
    folder=f"{_JOINT_BERT}/snips",
    hashes={
        "train/seq.in": "04ad1e3f2121d83c6478f9a4b17d2dbdc21d06d6127f73cb7af835ed733f9855",
        "train/seq.out": "fd5f2121d8055827e5d6b3d3bac30f3d7e94e82a5d437751960cbdd9e1b4f6d3",
        "train/label": "bfd7df6cf9dd76c5da5d8b61bc85f90386197bdd3d7510c1d324c051537b962f",
        "dev/seq.in": "64e0f6d8ad8aab3a3828164d7d53731a0993d3ca1aed437ceaca6d3d568d410e",
        "dev/seq.out": "712e6d34feb8d52d208b820a5f8bae6e6ff990f08374507dfde22de389088319",
        "dev/label": "9c1dd041216f647bcfca838aaf1a48eb5781e4404256d31ff07cd38a5436c52f",
        "test/seq.in": "c1e341173fcea2951a8ca371956a6f81c76de87b9583c62eb87edd6158fa3a7c",
        "test/seq.out": "58c07c9097d5e1f78889765c2a535a160f6455b90b3142055c8051847afcca47",
        "test/label": "37a26da3ad079bb41c42c85a3a8f827eb47efec4c5917ce5d08f4b2736e4f830",
    },
    credit="Crowdsourced for Snips (Coucke et al., 2018), in the split of Goo et al. (2018)",
    licence="CC0 1.0",
    restricted=False,
)

CONLL_2003 = Source(
    title="CoNLL-2003",
    folder="zliucr/CrossNER/2e7ba2a7798c961e3f29fbc51252c5a8d40224bf/ner_data/conll2003",
    hashes={
        "dev.txt": "c8869cec4f419e7b635843aae285990581bf4685b7193c81696d87e1939f0c63",
        "train.txt": "098791b165293cac55aa60ea5395b48ed441bc962c00278aa4789dce68624bf8",
    },
    credit="Labelled at the University of Antwerp (Tjong Kim Sang and De Meulder, 2003)",
    licence="The text is Reuters' copyright, for research under an agreement with NIST",
    restricted=True,
)

CBS_SCITECH = Source(
    title="CBS SciTech News",
    folder=(
        "jiachenwestlake/Cross-Domain_NER/bba1f9871ba67e20ce9a1a0614f24ad2feb0e457"
        "/unsupervised_domain_adaptation/data/news_tech"
    ),
    hashes={
        "tech_test": "b2cabcee80272b0d9f5c37766d8818f983b1d7c7f2a959ca681abde49b366096",
    },
    credit="Jia, Liang and Zhang (2019)",
    licence="None stated; the text is from CBS News",
    restricted=True,
)
