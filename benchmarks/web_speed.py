"""The speed of tracking through the page of `skyfollow ui`, as a share of `skyfollow track`'s.

    python benchmarks/web_speed.py [--quick]

Both follow the demo's target through the same H.264 video, at 720p and at 1080p. The command's time leaves out its
start-up, which is measured by a run that ends at the first frame. The page's runs from the key press until the page
says that it is done. It includes saving the project, and showing pictures and results in headless Chromium, which has
no GPU and runs on the same machine. The two take turns, each time is the median of 3, and their tracks must be equal.
Needs Playwright and Debian's chromium.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from skyfollow.demo.scene import Scene
from skyfollow.demo.show import film

sys.path.append(str(Path(__file__).parents[1] / "tests" / "web"))

from web_driving import Page, Server, launch

TRACK = """() => new Promise((resolve) => {
  const [running, began] = [document.getElementById("running"), performance.now()];
  const isDone = (changes) => running.hidden && changes.some((change) => change.oldValue === null);
  const observer = new MutationObserver((changes) => isDone(changes) && resolve((performance.now() - began) / 1000));
  observer.observe(running, { attributeFilter: ["hidden"], attributeOldValue: true });
  document.querySelector('[data-action="forward"]').click();
})"""


def through_page(browser: Browser, video: Path, scene: Scene, folder: str) -> tuple[float, bytes, list[str]]:
    """Seconds, the exported tracks, and the equivalent command."""
    page, server = Page(browser, size=(1600, 900)), Server(video, "--projects", folder)
    try:
        page.open(server.url)
        page.draw(scene.truth(0))
        seconds = page.tab.evaluate(TRACK)
        path, command = page.export("csv", Path(folder, "page"))
        return seconds, path.read_bytes(), shlex.split(command)
    finally:
        page.tab.context.close()
        server.kill()


def seconds_of(command: list[str], folder: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", *command, "--force"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def compare(browser: Browser, scene: Scene, video: Path, runs: int) -> None:
    page_times, command_times = [], []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            seconds, tracks, command = through_page(browser, video, scene, folder)
            start_up = seconds_of([*command, "--end", "0"], folder)
            page_times.append(seconds)
            command_times.append(seconds_of(command, folder) - start_up)
            assert Path(folder, command[-1]).read_bytes() == tracks, "the page's tracks differ from the command's"
    page_rate, command_rate = (len(scene) / statistics.median(times) for times in (page_times, command_times))
    rates = f"page {page_rate:.0f}, command {command_rate:.0f} frames a second"
    print(f"{scene.size[1]}p, {len(scene)} frames: {rates}: {page_rate / command_rate:.0%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true", help="one short run at 720p")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch(playwright)
        for size in [(1280, 720), (1920, 1080)][: 1 if quick else 2]:
            scene, video = Scene(size, 900 if quick else 3600), Path(folder, f"{size[1]}p.mp4")
            film(scene, video)
            compare(browser, scene, video, 1 if quick else 3)


if __name__ == "__main__":
    main()
