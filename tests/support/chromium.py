import shutil


def launch(playwright):
    """The system's Chromium if there is one, else Playwright's own."""
    if shell := shutil.which("chromium-headless-shell"):
        return playwright.chromium.launch(executable_path=shell)
    # The whole browser loads two pages for each window's address bar, which takes a second.
    quiet = ["--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"]
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
