"""Time the project beside each peer that is installed, and print the tables of docs/performance.md.

    python benchmarks/run.py --data-dir DATA [--peers FOLDER] [PART ...]

pke (with en_core_web_sm), jieba and pytorch-crf are used if they can be imported. FOLDER may hold
checkouts of EMBEDDIA/tnt_kid and kenchan0226/keyphrase-generation-rl, and our first release, installed with
`pip install --no-deps --target FOLDER/keyphrase-bench-0.1.0`. Run it on a machine that is otherwise idle.
"""

import argparse
import compileall
import os
import platform
import tempfile
from pathlib import Path

import classical
import commands
import crf
import extraction
import languages
import scaling
import scoring
import spanrank
import tntkid
import zero_shot

PARTS = {
    "extraction": classical.extraction,
    "graph_rankers": classical.graph_rankers,
    "pipeline": classical.pipeline,
    "scoring": scoring.scoring,
    "tables": scoring.tables,
    "cores": extraction.cores,
    "memory": extraction.memory,
    "tntkid": tntkid.tntkid,
    "spanrank": spanrank.spanrank,
    "crf": crf.crf,
    "startup": commands.startup,
    "commands": commands.commands,
    "documents": scaling.documents,
    "sizes": scaling.sizes,
    "pretraining": scaling.pretraining,
    "languages": languages.languages,
    "zero_shot": zero_shot.zero_shot,  # Last, because it leaves torch with one thread.
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--peers", type=Path, default=Path())
    parser.add_argument("--device", default="cpu", help="for the part tntkid")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    options.peers = options.peers.absolute()
    os.environ["BENCH_DATA_DIR"] = str(options.data_dir.absolute())
    for package in ("bench", "systems"):  # As pip does for a wheel, and has done for the peers.
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](options, Path(folder))


if __name__ == "__main__":
    main()
