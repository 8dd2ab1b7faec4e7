# The slides, and where everything goes.

import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from snakemake.exceptions import WorkflowError

EXTENSIONS = {".svs", ".tif", ".tiff", ".btf", ".tf8", ".png", ".jpg", ".jpeg"}


def find_slides(folder: Path, skipped: set[str]) -> dict[str, Path]:
    """Give each slide's file by the name that `milscope extract` gives its bag."""
    slides: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        name = re.sub(r"(?i)\.ome$", "", path.stem)
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() not in EXTENSIONS or is_hidden or name in skipped:
            continue
        if "{" in str(path):
            raise WorkflowError(f"Snakemake takes braces for a wildcard; rename {path}.")
        if slides.setdefault(name, path) != path:
            raise WorkflowError(f"{slides[name]} and {path} have one name; rename one.")
    if not slides:
        raise WorkflowError(f"{folder} holds no slides; set `slides` to their folder.")
    return slides


def check_names_for_cluster() -> None:
    """Refuse what Snakemake fails to quote in the command of a cluster job."""
    for name, path in SLIDES.items():
        if "," in name or re.search(r"""\\|^(?=.*').*["$`]""", str(path)):
            raise WorkflowError(f"Snakemake cannot pass the name {path} to a job; rename it.")


def fetch_encoder() -> None:
    """Encode a few synthetic patches here, so that jobs find the encoder fetched and working.

    It is no rule, as Snakemake would encode every slide again whenever that rule had to run.
    """
    sample = Path(workflow.basedir, "synthetic.jpg")
    with TemporaryDirectory() as out:
        shell(
            "RAYON_NUM_THREADS=2 {MILSCOPE:q} extract {sample:q} --slide-mpp 0.5 --device cpu"
            " --encoder {config[encoder]:q} --out {out:q}"
        )


def options(key: str) -> list[str]:
    """Split a setting into arguments, as a shell would."""
    return shlex.split(config[key] or "")


SLIDES = find_slides(Path(config["slides"]), set(map(str, config["skip"])))
# Not a rule's parameter, or moving the program would have every slide encoded again.
MILSCOPE = config["milscope"]

OUT = Path(config["out"])
FEATURES = OUT / "features"
FOLD = OUT / "weights" / config["model"] / "fold-{fold}"
DATASET = [
    *("--root", str(FEATURES), "--labels", config["labels"], "--splits", config["labels"]),
    *("--weights-dir", str(OUT / "weights"), "--model-name", config["model"]),
]
