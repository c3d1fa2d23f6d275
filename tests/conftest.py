import os
from pathlib import Path

from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# On Windows, colouring its messages makes Numba swap sys.stdout under a test that captures it.
os.environ.setdefault("NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING", "1")
if os.name == "nt":
    # Offscreen, Qt finds no fonts by itself, and draws each letter as a box twice as wide.
    # Wine has none in the usual place, and sees those of its host.
    for fonts in (Path(os.environ["WINDIR"], "Fonts"), Path("/usr/share/fonts/truetype/dejavu")):
        if any(fonts.glob("*.ttf")):
            os.environ.setdefault("QT_QPA_FONTDIR", str(fonts.absolute()))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
