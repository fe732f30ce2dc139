"""P3's alignment schemes: their misalignment, and the MCD of the systems trained on them.

    python -m benchmarks.papers.alignment DATA

DATA holds `arctic/` and `vcc2016/`. Each system is `gmm-f`, as in P3, trained on 20 sentences and
scored on the last 20, all on the default alignment. Only slt has labels, so her partner is a
simulated speaker: her own sentences with a known time warp and a lower voice.
"""

import argparse
import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
from scipy.stats import ttest_rel

from conversion.analysis import check_files
from conversion.arrays import serial_blas
from conversion.cache import Cache
from conversion.corpus import find_sentences
from conversion.measures.distortion import mel_cepstral_distortion, scored_pairs
from conversion.settings import Scheme, SystemSettings
from conversion.training import Trainer
from tests.conversion.warping import FORM, write_warped_copy

SENTENCES = 20
PAIRS = ["arctic/bdl arctic/slt", "vcc2016/SF1 vcc2016/TM1", "vcc2016/SM1 vcc2016/TM1"]
SCHEMES = {
    "dtw (gmm2)": Scheme(),
    "labels (gmm1)": Scheme("labels"),
    "linear (gmm4)": Scheme("linear"),
    "linear, untrimmed": Scheme("linear", trim_silence=False),
    "no pairs dropped (gmm5)": Scheme(drop_pairs=False),
    "free end (gmm6)": Scheme(forced_ends=False),
    "untrimmed (gmm7)": Scheme(trim_silence=False),
    "untrimmed, free end": Scheme(trim_silence=False, forced_ends=False),
}


def both_ends(folder: Path) -> list[Path]:
    files = list(find_sentences(folder).values())
    return files[:SENTENCES] + files[-SENTENCES:]


def report(title: str, sources: list[Path], targets: list[Path]) -> None:
    recordings = check_files(sources + targets)
    pairs = [(recordings[s], recordings[t]) for s, t in zip(sources, targets, strict=True)]
    trainer = Trainer(pairs[:SENTENCES], FORM, Cache(None), None)
    tests = [
        (
            source,
            target,
            scored_pairs(trainer.alignment.aligner.path(source, target), source, target),
        )
        for source, target in map(trainer.analyse, pairs[SENTENCES:])
    ]
    print(f"\n{title:26}MCD dB  to dtw        p  mean ms  >20 %  >50 % >100 %")
    scores = {}
    for name, scheme in SCHEMES.items():
        missed = trainer.misalignment(scheme)
        if scheme.alignment == "labels" and not missed:
            continue
        keys = {"method": "gmm-f", "postfilter": "none", "aperiodicity": "copy", **scheme._asdict()}
        predict = trainer.system(SystemSettings.model_validate(keys)).spectrum.predict
        own = scores[scheme] = np.array(
            [mel_cepstral_distortion(predict(s)[p[:, 0]], t.mcep[p[:, 1]]) for s, t, p in tests]
        )
        gap = own - scores[Scheme()]
        p_value = ttest_rel(own, scores[Scheme()]).pvalue if gap.any() else 1
        misses = "".join(f"{value:7.1f}" for value in astuple(missed)[:4]) if missed else ""
        print(f"{name:26}{own.mean():6.2f}{gap.mean():+8.2f}{p_value:9.1g}  {misses}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with serial_blas(), tempfile.TemporaryDirectory() as scratch:
        slt = both_ends(data / "arctic" / "slt")
        copies = [write_warped_copy(file, Path(scratch), seed) for seed, file in enumerate(slt)]
        report("slt:simulated", slt, copies)
        for pair in PAIRS:
            source, target = (data / folder for folder in pair.split())
            report(f"{source.name}:{target.name}", both_ends(source), both_ends(target))


if __name__ == "__main__":
    main()
