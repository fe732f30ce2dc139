"""Synthesise the demo's corpus: `prompts.csv`, spoken by four Piper voices.

    pip install piper-tts huggingface_hub soundfile
    python demo/make_speech.py

Piper draws random noise, so each run gives slightly different speech.
"""

import csv
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice

HERE = Path(__file__).parent
VOICES = ["en_US-ljspeech-medium", "en_GB-cori-high", "en_US-john-medium", "en_US-norman-medium"]
PAUSE_SECONDS = 0.15
PEAK = 0.7  # headroom for the codec's overshoot


def load_voice(voice: str) -> PiperVoice:
    stem = f"en/{voice.replace('-', '/')}/{voice}"
    model, config = (
        hf_hub_download("rhasspy/piper-voices", stem + suffix) for suffix in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config)


def main() -> None:
    with (HERE / "prompts.csv").open(encoding="utf-8", newline="") as file:
        prompts = list(csv.DictReader(file))
    for name in VOICES:
        voice = load_voice(name)
        rate = voice.config.sample_rate
        folder = HERE / "speech" / name.split("-")[1]
        folder.mkdir(parents=True, exist_ok=True)
        for prompt in prompts:
            speech = np.concatenate([c.audio_float_array for c in voice.synthesize(prompt["text"])])
            padded = np.pad(speech * PEAK / np.abs(speech).max(), round(PAUSE_SECONDS * rate))
            with soundfile.SoundFile(
                folder / f"{prompt['sentence']}.ogg", "w", rate, 1, compression_level=0.2
            ) as sound:
                sound.comment = f"Synthetic speech from the Piper voice {name}"
                sound.write(padded)


if __name__ == "__main__":
    main()
